"""Pod Identity associations, which take effect at once."""

import json
import re
import secrets

from simulator.eks import tags
from simulator.eks.roles import passed_role
from simulator.eks.state import Cluster, Resource, child, cluster_of, in_use, invalid, ready_cluster_of
from simulator.operations import operation
from simulator.world import Call, Json, Scope

_SETTINGS = ("roleArn", "targetRoleArn", "disableSessionTags", "policy", "workloadIdentityConfig")
_SUMMARY = ("clusterName", "namespace", "serviceAccount", "associationArn", "associationId", "ownerArn")


def check_role(scope: Scope, arn: str) -> None:
    role = passed_role(scope, arn, "Role provided in the request does not exist.")
    # EKS User Guide, the trust policy for Pod Identity.
    if not all(role.trusts("pods.eks.amazonaws.com", f"sts:{name}") for name in ("AssumeRole", "TagSession")):
        raise invalid("Trust policy of the role provided is invalid.")


def check_free(cluster: Cluster, namespace: str, service_account: str, owner_arn: str | None = None) -> None:
    for association_id, association in cluster.pod_identities.items():
        view = association.view
        same = (view["namespace"], view["serviceAccount"]) == (namespace, service_account)
        if same and not (owner_arn and view.get("ownerArn") == owner_arn):
            raise in_use(f"Association already exists: {association_id}")


def add(scope: Scope, cluster: Cluster, settings: Json) -> Resource:
    association_id = f"a-{secrets.token_hex(9)[:17]}"
    arn = scope.arn("eks", f"podidentityassociation/{cluster.name}/{association_id}")
    parts = scope.region, scope.account.id, cluster.name, settings["namespace"], settings["serviceAccount"]
    view = {
        "clusterName": cluster.name,
        "associationId": association_id,
        "associationArn": arn,
        "createdAt": scope.now,
        "modifiedAt": scope.now,
        "disableSessionTags": False,
        "externalId": "/".join(parts),
        "tags": {},
    }
    association = Resource(arn=arn, view=view | settings, made_by_eks="ownerArn" in settings)
    cluster.pod_identities[association_id] = association
    return association


def _checked(call: Call, old: Json) -> Json:
    """An empty string clears the target role or the policy (unverified)."""
    new: Json = old | {name: None if value == "" else value for name, value in call.pick(*_SETTINGS).items()}
    if "roleArn" in call.params:
        check_role(call, call.params["roleArn"])
    target = new.get("targetRoleArn")
    if target and not re.fullmatch(rf"arn:{call.partition}:iam::\d{{12}}:role/.+", target):
        raise invalid("targetRoleArn is not a valid IAM role ARN")
    if new.get("policy"):
        if not new.get("disableSessionTags"):
            raise invalid("When policy is specified, disableSessionTags must be set to true")
        try:
            json.loads(new["policy"])
        except ValueError:
            raise invalid("The policy is not valid JSON") from None
    if (identity := call.params.get("workloadIdentityConfig")) is not None:
        new["workloadIdentityConfig"] = old.get("workloadIdentityConfig", {}) | identity
        if "enabled" not in new["workloadIdentityConfig"]:
            raise invalid("workloadIdentityConfig needs enabled")
        if ("templateArn" in identity) != ("providerArn" in identity):
            raise invalid("templateArn and providerArn must be given together")
    return new


def _association(call: Call) -> Resource:
    return child(cluster_of(call).pod_identities, "association", call.params["associationId"])


def _own_association(call: Call) -> Resource:
    association = _association(call)
    # The refusal is unverified.
    if association.made_by_eks:
        raise invalid(f"The association is owned by {association.view['ownerArn']}; change it there")
    return association


@operation("eks")
def create_pod_identity_association(call: Call) -> Json:
    cluster = ready_cluster_of(call)
    for member, name in call.pick("namespace", "serviceAccount").items():
        if not re.fullmatch(r"[a-z0-9]([-.a-z0-9]*[a-z0-9])?", name):
            raise invalid(f"The parameter {member} contains invalid characters")
    check_free(cluster, call.params["namespace"], call.params["serviceAccount"])
    settings = _checked(call, call.pick("namespace", "serviceAccount")) | {"tags": tags.initial(call)}
    return {"association": add(call, cluster, settings).view}


@operation("eks")
def describe_pod_identity_association(call: Call) -> Json:
    return {"association": _association(call).view}


@operation("eks")
def list_pod_identity_associations(call: Call) -> Json:
    wanted = call.pick("namespace", "serviceAccount").items()
    views = [a.view for a in cluster_of(call).pod_identities.values() if wanted <= a.view.items()]
    return {"associations": [{member: view.get(member) for member in _SUMMARY} for view in views]}


@operation("eks")
def update_pod_identity_association(call: Call) -> Json:
    association = _own_association(call)
    view = _checked(call, association.view)
    if all(view.get(member) == association.view.get(member) for member in _SETTINGS):
        raise invalid("The request must change at least one property of the association")
    association.view = view | {"modifiedAt": call.now}
    return {"association": association.view}


@operation("eks")
def delete_pod_identity_association(call: Call) -> Json:
    view = _own_association(call).view
    del cluster_of(call).pod_identities[view["associationId"]]
    return {"association": view}
