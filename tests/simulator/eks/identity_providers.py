"""OIDC identity provider configurations. Adding or removing one is an update of the cluster."""

from simulator.eks import lifecycle, tags
from simulator.eks.state import Resource, child, cluster_of, in_use, invalid, ready_cluster_of, refused
from simulator.operations import operation
from simulator.world import Call, Json


def _name(call: Call) -> str:
    if call.params["identityProviderConfig"]["type"] != "oidc":
        raise invalid("The only identity provider type is oidc")
    return str(call.params["identityProviderConfig"]["name"])


@operation("eks")
def associate_identity_provider_config(call: Call) -> Json:
    cluster, oidc = ready_cluster_of(call), call.params["oidc"]
    name = oidc["identityProviderConfigName"]
    lifecycle.require_idle(cluster)
    if name in cluster.identity_providers:
        raise in_use(f"Identity provider config {name} already exists")
    # EKS User Guide. The error is unverified, and the limit may have been raised (containers-roadmap#2300).
    if cluster.identity_providers:
        raise invalid("Only one OIDC identity provider can be associated with a cluster")
    if not oidc["issuerUrl"].startswith("https://"):
        raise invalid("The issuerUrl must begin with https://")
    if any("system:" in oidc.get(member, "") for member in ("usernamePrefix", "groupsPrefix")):
        raise invalid("usernamePrefix and groupsPrefix cannot contain system:")
    arn = cluster.child_arn(call, "identityproviderconfig", f"oidc/{name}")
    view = oidc | {"identityProviderConfigArn": arn, "clusterName": cluster.name, "status": "CREATING"}
    view["tags"] = tags.initial(call)
    cluster.identity_providers[name] = Resource(arn=arn, view=view)
    summary = {"IdentityProviderConfig": [{"type": "oidc", "name": name}]}
    reply = lifecycle.start_update(
        call, cluster, call.operation, summary, lambda: view.update(status="ACTIVE")
    )
    return reply | {"tags": view["tags"]}


@operation("eks")
def describe_identity_provider_config(call: Call) -> Json:
    config = child(cluster_of(call).identity_providers, "identity provider config", _name(call))
    return {"identityProviderConfig": {"oidc": config.view}}


@operation("eks")
def list_identity_provider_configs(call: Call) -> Json:
    return {
        "identityProviderConfigs": [{"type": "oidc", "name": n} for n in cluster_of(call).identity_providers]
    }


@operation("eks")
def disassociate_identity_provider_config(call: Call) -> Json:
    cluster, name = ready_cluster_of(call), _name(call)
    # terraform-provider-aws reads this error as gone.
    if name not in cluster.identity_providers:
        raise refused(f"Identity provider config is not associated with cluster {cluster.name}")
    lifecycle.require_idle(cluster)
    cluster.identity_providers[name].view["status"] = "DELETING"

    def apply() -> None:
        del cluster.identity_providers[name]

    summary = {"IdentityProviderConfig": [{"type": "oidc", "name": name}]}
    return lifecycle.start_update(call, cluster, call.operation, summary, apply)
