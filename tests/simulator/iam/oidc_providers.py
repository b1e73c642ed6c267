"""IAM OpenID Connect providers. The rules are from the IAM API model."""

import hashlib

from simulator.errors import AwsError
from simulator.iam import tags
from simulator.iam.state import Iam, Provider, no_such_entity
from simulator.operations import operation
from simulator.world import Call, Json

_REMOVED_BY = {
    "ContextProvider": "RemoveContextProvider",
    "IdentityCenterInstanceArn": "RemoveIdentityCenterInstance",
}


def _provider(call: Call) -> Provider:
    arn = call.params["OpenIDConnectProviderArn"]
    provider = call.partition_wide(Iam).providers.get(arn)
    if provider is None:
        raise no_such_entity(f"OpenIDConnect Provider not found for arn {arn}")
    return provider


def _client_ids(client_ids: list[str]) -> list[str]:
    if len(set(client_ids)) > 100:
        raise AwsError("LimitExceeded", "Cannot exceed quota for ClientIdsPerOpenIdConnectProvider: 100", 409)
    return list(dict.fromkeys(client_ids))


def _thumbprints(thumbprints: list[str]) -> list[str]:
    # An empty list is refused: terraform-provider-aws#29963.
    if not 1 <= len(thumbprints) <= 5:
        raise AwsError("InvalidInput", "Thumbprint list must contain at least one entry and at most 5.")
    return thumbprints


def _with_propagation(view: Json, params: Json) -> Json:
    changed = view | {key: params[key] for key in _REMOVED_BY if key in params}
    changed = {key: value for key, value in changed.items() if not params.get(_REMOVED_BY.get(key, ""))}
    if "IdentityCenterInstanceArn" in changed and "ContextProvider" not in changed:
        raise AwsError("InvalidInput", "An IAM Identity Center instance needs a context provider.")
    if {"SubjectTypeValue", "SubjectTypeSourceKey"} <= changed.get("ContextProvider", {}).keys():
        raise AwsError("InvalidInput", "Give SubjectTypeValue or SubjectTypeSourceKey, not both.")
    return changed


@operation("iam")
def create_open_id_connect_provider(call: Call) -> Json:
    url = call.params["Url"]
    if not url.startswith("https://") or "?" in url:
        raise AwsError("InvalidInput", "The provider URL must begin with https:// and have no query.")
    address = url.removeprefix("https://")
    arn, providers = call.arn("iam", f"oidc-provider/{address}"), call.partition_wide(Iam).providers
    if arn in providers:
        raise AwsError("EntityAlreadyExists", f"Provider with url {url} already exists.", 409)
    # IAM fetches an omitted thumbprint from the host. This one stands in for it.
    fetched = hashlib.sha256(address.partition("/")[0].encode()).hexdigest()[:40]
    view = {
        "Url": address,
        "ClientIDList": _client_ids(call.params.get("ClientIDList", [])),
        "ThumbprintList": _thumbprints(call.params.get("ThumbprintList", [fetched])),
        "CreateDate": call.now,
    }
    providers[arn] = Provider(
        _with_propagation(view, call.params), tags.merged({}, call.params.get("Tags", []))
    )
    return {"OpenIDConnectProviderArn": arn, "Tags": tags.listed(providers[arn].tags)}


@operation("iam")
def get_open_id_connect_provider(call: Call) -> Json:
    return _provider(call).view | {"Tags": tags.listed(_provider(call).tags)}


@operation("iam")
def list_open_id_connect_providers(call: Call) -> Json:
    return {"OpenIDConnectProviderList": [{"Arn": arn} for arn in call.partition_wide(Iam).providers]}


@operation("iam")
def add_client_id_to_open_id_connect_provider(call: Call) -> None:
    view = _provider(call).view
    view["ClientIDList"] = _client_ids([*view["ClientIDList"], call.params["ClientID"]])


@operation("iam")
def remove_client_id_from_open_id_connect_provider(call: Call) -> None:
    view = _provider(call).view
    view["ClientIDList"] = [client for client in view["ClientIDList"] if client != call.params["ClientID"]]


@operation("iam")
def update_open_id_connect_provider_thumbprint(call: Call) -> None:
    _provider(call).view["ThumbprintList"] = _thumbprints(call.params["ThumbprintList"])


@operation("iam")
def update_open_id_connect_provider(call: Call) -> None:
    if sum(bool(call.params.get(key)) for pair in _REMOVED_BY.items() for key in pair) != 1:
        raise AwsError("InvalidInput", "A request sets or removes exactly one configuration.")
    _provider(call).view = _with_propagation(_provider(call).view, call.params)


@operation("iam")
def delete_open_id_connect_provider(call: Call) -> None:
    _provider(call)
    del call.partition_wide(Iam).providers[call.params["OpenIDConnectProviderArn"]]


@operation("iam")
def tag_open_id_connect_provider(call: Call) -> None:
    _provider(call).tags = tags.merged(_provider(call).tags, call.params["Tags"])


@operation("iam")
def untag_open_id_connect_provider(call: Call) -> None:
    _provider(call).tags = tags.without(_provider(call).tags, call.params["TagKeys"])


@operation("iam")
def list_open_id_connect_provider_tags(call: Call) -> Json:
    return {"Tags": tags.listed(_provider(call).tags)}
