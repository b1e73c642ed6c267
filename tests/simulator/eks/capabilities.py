"""Capabilities: ACK, kro and Argo CD, run by EKS."""

import re
import secrets

from simulator.eks import access_entries, lifecycle, tags
from simulator.eks.roles import passed_role
from simulator.eks.state import (
    Cluster,
    Resource,
    child,
    cluster_of,
    in_use,
    invalid,
    ready_cluster_of,
    refused,
)
from simulator.operations import operation
from simulator.world import Call, Json

# Each type's block of the configuration, and the access policy that its role gets (unverified).
_TYPES = {
    "ACK": ("ack", "AmazonEKSACKPolicy"),
    "KRO": (None, "AmazonEKSKROPolicy"),
    "ARGOCD": ("argoCd", "AmazonEKSArgoCDPolicy"),
}
_SUMMARY = ("capabilityName", "arn", "type", "status", "version", "createdAt", "modifiedAt")
# This message is unverified.
_BAD_ROLE = "The trust policy for the provided role is invalid: it must trust capabilities.eks.amazonaws.com"


def _capability(call: Call) -> Resource:
    return child(cluster_of(call).capabilities, "capability", call.params["capabilityName"])


def _check_request(call: Call, kind: str) -> None:
    if "roleArn" in call.params:
        role = passed_role(call, call.params["roleArn"], _BAD_ROLE)
        if not all(
            role.trusts("capabilities.eks.amazonaws.com", f"sts:{a}") for a in ("AssumeRole", "TagSession")
        ):
            raise invalid(_BAD_ROLE)
    if foreign := call.params.get("configuration", {}).keys() - {_TYPES[kind][0]}:
        raise invalid(f"The configuration {min(foreign)} is not valid for a capability of type {kind}")


def _grant_access(call: Call, cluster: Cluster, view: Json) -> None:
    access_entries.ensure(call, cluster, view["roleArn"], "STANDARD", _TYPES[view["type"]][1])


def _configuration(call: Call) -> Json:
    """The server fills in Argo CD's, and returns an empty one for the rest (terraform-provider-aws)."""
    configuration: Json = call.params.get("configuration", {})
    if call.params["type"] != "ARGOCD":
        return configuration
    if "argoCd" not in configuration:
        raise invalid("A capability of type ARGOCD needs configuration.argoCd")
    argo = configuration["argoCd"]
    application = f"arn:{call.partition}:sso::{call.account.id}:application/apl-{secrets.token_hex(8)}"
    host = argo.get("endpointPrefix") or secrets.token_hex(16)
    filled = {
        "awsIdc": {"idcRegion": call.region, "idcManagedApplicationArn": application} | argo["awsIdc"],
        "serverUrl": f"https://{host}.eks-capabilities.{call.region}.{call.dns_suffix}",
    }
    return {"argoCd": {"namespace": "argocd"} | argo | filled}


def _role_mappings(old: list[Json], edits: Json) -> list[Json] | None:
    """An update replaces a role's identities, and a removal takes away those that it names (unverified)."""
    identities = {mapping["role"]: mapping["identities"] for mapping in old}
    for mapping in edits.get("removeRoleMappings", []):
        kept = [i for i in identities.get(mapping["role"], []) if i not in mapping["identities"]]
        identities[mapping["role"]] = kept
    identities |= {m["role"]: m["identities"] for m in edits.get("addOrUpdateRoleMappings", [])}
    return [{"role": role, "identities": members} for role, members in identities.items() if members] or None


@operation("eks")
def create_capability(call: Call) -> Json:
    cluster, name, kind = ready_cluster_of(call), call.params["capabilityName"], call.params["type"]
    if not re.fullmatch(r"[A-Za-z0-9\-_]{1,100}", name):
        raise invalid("The capability name must have 1 to 100 letters, digits, hyphens and underscores")
    if name in cluster.capabilities or any(c.view["type"] == kind for c in cluster.capabilities.values()):
        raise in_use(f"A capability named {name} or of type {kind} already exists in cluster {cluster.name}")
    # A capability reaches the cluster through an access entry. The error is unverified.
    if not cluster.has_access_entries:
        raise refused("The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP]")
    _check_request(call, kind)
    arn = cluster.child_arn(call, "capability", f"{kind.lower()}/{name}")
    view = call.pick("capabilityName", "clusterName", "type", "roleArn", "deletePropagationPolicy") | {
        "arn": arn,
        "status": "CREATING",
        "version": "1.0.0-eks-1",
        "configuration": _configuration(call),
        "health": {"issues": []},
        "createdAt": call.now,
        "modifiedAt": call.now,
        "tags": tags.initial(call),
    }
    capability = cluster.capabilities[name] = Resource(arn=arn, view=view)
    _grant_access(call, cluster, view)
    lifecycle.start_create(call, capability, "capability", name)
    return {"capability": view}


@operation("eks")
def describe_capability(call: Call) -> Json:
    return {"capability": _capability(call).view}


@operation("eks")
def list_capabilities(call: Call) -> Json:
    return {
        "capabilities": [{m: c.view[m] for m in _SUMMARY} for c in cluster_of(call).capabilities.values()]
    }


@operation("eks")
def update_capability(call: Call) -> Json:
    cluster, capability = cluster_of(call), _capability(call)
    view = capability.view
    lifecycle.require_updatable(capability)
    _check_request(call, view["type"])

    def apply() -> None:
        view.update(call.pick("roleArn", "deletePropagationPolicy"))
        for block, edits in call.params.get("configuration", {}).items():
            old = view["configuration"].get(block, {})
            view["configuration"][block] = new = old | edits
            if "rbacRoleMappings" in edits:
                new["rbacRoleMappings"] = _role_mappings(
                    old.get("rbacRoleMappings") or [], edits["rbacRoleMappings"]
                )
        _grant_access(call, cluster, view)

    return lifecycle.start_update(
        call, capability, "CapabilityUpdate", {"RoleArn": call.params.get("roleArn")}, apply
    )


@operation("eks")
def delete_capability(call: Call) -> Json:
    capability = _capability(call)
    lifecycle.start_delete(call, cluster_of(call).capabilities, call.params["capabilityName"])
    return {"capability": capability.view}
