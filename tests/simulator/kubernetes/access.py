"""The answers to an API server's two questions: who is this, and may they? (EKS User Guide)"""

from fnmatch import fnmatchcase

from simulator.eks.state import AccessEntry
from simulator.iam.state import visible_role
from simulator.kubernetes import aws_auth
from simulator.kubernetes.fleet import Lease
from simulator.world import Caller, Json

_CREATOR = {"username": "kubernetes-admin", "groups": ["system:masters"]}


def user_of(lease: Lease, caller: Caller) -> Json:
    """An access entry comes first, and hides a mapping in aws-auth. Raises ValueError if there is neither."""
    cluster, principal = (
        lease.cluster,
        f"arn:{lease.scope.partition}:iam::{caller.account}:{caller.principal}",
    )
    mapping: Json | None = None
    if entry := _entry(lease, principal):
        mapping = {"username": entry.view["username"], "groups": entry.view["kubernetesGroups"]}
    elif not cluster.has_access_entries and _is_same(principal, cluster.creator_arn):
        mapping = _CREATOR
    elif aws_auth.heeds(cluster):
        mapping = aws_auth.mapping_for(lease.plane, principal)
    if mapping is None:
        raise ValueError(f"{principal} has no access entry and no mapping")

    session = (caller.session or "").rpartition("/")[2]
    placeholders = {"SessionName": session, "EC2PrivateDNSName": session, "AccountID": caller.account}

    def filled(name: str) -> str:
        for placeholder, value in placeholders.items():
            name = name.replace(f"{{{{{placeholder}}}}}", value)
        return name

    return {
        "username": filled(mapping.get("username") or principal),
        "groups": [filled(group) for group in mapping.get("groups") or ()],
        "extra": {"canonicalArn": [aws_auth.without_path(principal)]},
    }


def may(lease: Lease, review: Json) -> bool:
    """Whether an access policy allows what RBAC has not."""
    [principal] = review.get("extra", {}).get("canonicalArn", [""])
    entry, request = _entry(lease, principal), review.get("resourceAttributes", {})
    for arn, association in entry.policies.items() if entry else ():
        scope, namespace = association["accessScope"], request.get("namespace", "")
        is_listed = namespace and any(fnmatchcase(namespace, pattern) for pattern in scope["namespaces"])
        if (scope["type"] == "cluster" or is_listed) and _allows(arn.rpartition("/")[2], request):
            return True
    return False


def _allows(policy: str, request: Json) -> bool:
    """Coarser than EKS, which lists the resources of each policy one by one."""
    reads, is_namespaced = request.get("verb") in ("get", "list", "watch"), bool(request.get("namespace"))
    is_rbac = request.get("group") == "rbac.authorization.k8s.io"
    return {
        "AmazonEKSClusterAdminPolicy": True,
        "AmazonEKSAdminViewPolicy": reads,
        "AmazonEKSAdminPolicy": is_namespaced,
        "AmazonEKSEditPolicy": is_namespaced and not is_rbac,
        "AmazonEKSViewPolicy": is_namespaced
        and not is_rbac
        and reads
        and request.get("resource") != "secrets",
    }.get(policy, False)


def _entry(lease: Lease, principal: str) -> AccessEntry | None:
    for arn, entry in lease.cluster.access_entries.items():
        if _is_same(arn, principal):
            # An entry is bound to the role that it was made for, not to its name.
            role = visible_role(lease.scope, arn)
            return entry if entry.role_id in (None, role and role.view["RoleId"]) else None
    return None


def _is_same(one: str, other: str) -> bool:
    return aws_auth.without_path(one) == aws_auth.without_path(other)
