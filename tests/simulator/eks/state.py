"""Clusters, what they contain, and how a request finds them."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from simulator.autoscaling.state import Group
from simulator.errors import AwsError
from simulator.world import Call, Json, Scope

# For the create-fails scenario: each resource's enum of health issues, and the issue to report by default.
FAILURE_CODES = {
    "cluster": ("ClusterIssueCode", "InternalFailure"),
    "nodegroup": ("NodegroupIssueCode", "NodeCreationFailure"),
    "addon": ("AddonIssueCode", "ConfigurationConflict"),
    "fargate-profile": ("FargateProfileIssueCode", "InternalFailure"),
    "capability": ("CapabilityIssueCode", "AccessDenied"),
}


@dataclass(eq=False, kw_only=True)
class Resource:
    arn: str
    # As its Describe call returns it.
    view: Json
    updates: dict[str, Json] = field(default_factory=dict)
    made_by_eks: bool = False

    @property
    def status(self) -> str:
        return str(self.view["status"])


@dataclass(eq=False, kw_only=True)
class Nodegroup(Resource):
    # The name of the launch template and of the instance profile that EKS makes for it.
    internal_name: str
    template_id: str
    group: Group | None = None


@dataclass(eq=False, kw_only=True)
class AccessEntry(Resource):
    policies: dict[str, Json] = field(default_factory=dict)
    built_in_policies: set[str] = field(default_factory=set)
    # The unique ID of the role that the entry was made for, which a new role of the same name lacks.
    role_id: str | None = None


@dataclass(eq=False, kw_only=True)
class Cluster(Resource):
    creator_arn: str
    creator_is_admin: bool
    # The add-ons that run in the cluster without EKS managing them.
    self_managed: set[str]
    deleting: bool = False
    upgraded_at: datetime | None = None
    nodegroups: dict[str, Nodegroup] = field(default_factory=dict)
    addons: dict[str, Resource] = field(default_factory=dict)
    fargate_profiles: dict[str, Resource] = field(default_factory=dict)
    access_entries: dict[str, AccessEntry] = field(default_factory=dict)
    pod_identities: dict[str, Resource] = field(default_factory=dict)
    identity_providers: dict[str, Resource] = field(default_factory=dict)
    capabilities: dict[str, Resource] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return str(self.view["name"])

    @property
    def version(self) -> str:
        return str(self.view["version"])

    @property
    def network(self) -> Json:
        network: Json = self.view["resourcesVpcConfig"]
        return network

    @property
    def auto_mode(self) -> bool:
        return bool(self.view.get("computeConfig", {}).get("enabled"))

    @property
    def has_access_entries(self) -> bool:
        return bool(self.view["accessConfig"]["authenticationMode"] != "CONFIG_MAP")

    def children(self) -> dict[str, Mapping[str, Resource]]:
        return {
            "nodegroup": self.nodegroups,
            "addon": self.addons,
            "fargate-profile": self.fargate_profiles,
            "access-entry": self.access_entries,
            "pod-identity-association": self.pod_identities,
            "identity-provider-config": self.identity_providers,
            "capability": self.capabilities,
        }

    def child_arn(self, scope: Scope, kind: str, name: str) -> str:
        return scope.arn("eks", f"{kind}/{self.name}/{name}/{uuid.uuid4()}")


@dataclass
class Eks:
    clusters: dict[str, Cluster] = field(default_factory=dict)


def invalid(message: str) -> AwsError:
    return AwsError("InvalidParameterException", message)


def refused(message: str) -> AwsError:
    return AwsError("InvalidRequestException", message)


def in_use(message: str) -> AwsError:
    return AwsError("ResourceInUseException", message, 409)


def not_found(message: str) -> AwsError:
    return AwsError("ResourceNotFoundException", message, 404)


def over_limit(message: str) -> AwsError:
    return AwsError("ResourceLimitExceededException", message)


def cluster_of(call: Call) -> Cluster:
    name = call.params.get("clusterName") or call.params["name"]
    cluster = call.regional(Eks).clusters.get(name)
    if cluster is None:
        raise not_found(f"No cluster found for name: {name}.")
    return cluster


def ready_cluster_of(call: Call) -> Cluster:
    """The cluster, for a call that adds to it or changes it. The error is from field reports."""
    cluster = cluster_of(call)
    if cluster.deleting or cluster.status not in ("ACTIVE", "UPDATING"):
        raise refused(f"Cluster '{cluster.name}' is not in ACTIVE status")
    return cluster


def child[Child: Resource](children: Mapping[str, Child], noun: str, name: str) -> Child:
    if name not in children:
        raise not_found(f"No {noun} found for name: {name}.")
    return children[name]
