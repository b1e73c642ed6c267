"""The aws-auth ConfigMap, as EKS reads and writes it (EKS User Guide)."""

import json

import yaml

from simulator.eks.state import Cluster
from simulator.kubernetes.control_plane import ControlPlane
from simulator.world import Json

_CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps"
_NODES = ["system:bootstrappers", "system:nodes"]
_FARGATE = "system:node-proxier"


def without_path(principal: str) -> str:
    start, is_role, name = principal.partition(":role/")
    return f"{start}:role/{name.rpartition('/')[2]}" if is_role else principal


def heeds(cluster: Cluster) -> bool:
    return bool(cluster.view["accessConfig"]["authenticationMode"] != "API")


def mapping_for(plane: ControlPlane, principal: str) -> Json | None:
    """Case does not count, a role's path is never matched, and the last of several wins.

    That is how aws-iam-authenticator reads it (its issues 220, 268 and 271).
    """
    key, arn_key = ("mapRoles", "rolearn") if ":role/" in principal else ("mapUsers", "userarn")
    entries = ({name.lower(): value for name, value in entry.items()} for entry in _entries(_get(plane), key))
    by_arn = {str(entry.get(arn_key)).lower(): entry for entry in entries}
    return by_arn.get(without_path(principal).lower())


def roles_of_eks(cluster: Cluster) -> dict[str, list[str]]:
    """The groups of each role of managed nodes and Fargate profiles."""
    roles = {
        profile.view["podExecutionRoleArn"]: [*_NODES, _FARGATE]
        for profile in cluster.fargate_profiles.values()
    }
    for group in cluster.nodegroups.values():
        is_windows = group.view["amiType"].startswith("WINDOWS")
        roles[group.view["nodeRole"]] = _NODES + ["eks:kube-proxy-windows"] * is_windows
    return {without_path(role): groups for role, groups in roles.items()}


def follow(
    cluster: Cluster, plane: ControlPlane, before: dict[str, list[str]], now: dict[str, list[str]]
) -> None:
    """A role is mapped for its first group, and loses its mapping with its last, whoever wrote that.

    That EKS goes on doing so in API_AND_CONFIG_MAP mode is unverified.
    """
    status = 409
    while status == 409 and heeds(cluster):
        found = _get(plane)
        entries = [
            entry for entry in _entries(found, "mapRoles") if entry.get("rolearn") not in before.keys() - now
        ]
        for role in now.keys() - before.keys() - {entry.get("rolearn") for entry in entries}:
            node = "{{SessionName}}" if _FARGATE in now[role] else "{{EC2PrivateDNSName}}"
            entries.append({"rolearn": role, "username": f"system:node:{node}", "groups": list(now[role])})
        edited = {"metadata": {"name": "aws-auth"}} | found
        edited["data"] = found.get("data", {}) | {"mapRoles": yaml.safe_dump(entries)}
        status, reply = plane.request(
            *(("PUT", f"{_CONFIG_MAPS}/aws-auth") if found else ("POST", _CONFIG_MAPS)), edited
        )
        assert status in (200, 201, 409), reply


def _get(plane: ControlPlane) -> Json:
    status, reply = plane.request("GET", f"{_CONFIG_MAPS}/aws-auth")
    assert status in (200, 404), reply
    return dict(json.loads(reply)) if status == 200 else {}


def _entries(config_map: Json, key: str) -> list[Json]:
    """A list with any fault in it, such as a group that YAML 1.1 reads as a boolean, lets nobody in."""
    try:
        entries = list(yaml.safe_load(config_map.get("data", {}).get(key, "")) or [])
        names = [
            name for entry in entries for name in (entry.get("username", ""), *(entry.get("groups") or ()))
        ]
    except (yaml.YAMLError, TypeError, AttributeError):
        return []
    return entries if all(isinstance(name, str) for name in names) else []
