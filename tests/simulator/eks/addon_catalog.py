"""The add-ons on offer, and their versions. The numbers are invented, in the real form."""

import json
from dataclasses import dataclass

from simulator.eks import releases
from simulator.eks.addon_schemas import SCHEMAS
from simulator.eks.state import invalid
from simulator.operations import operation
from simulator.world import Account, Call, Json, Scope


@dataclass(frozen=True)
class Offer:
    type: str
    # The minor version that goes with Kubernetes 1.30. Each later Kubernetes version gets the next.
    first_minor: int
    major: int = 1
    # How many Kubernetes versions on either side of its own a release supports.
    reach: int = 1
    # A Deployment is DEGRADED until there are nodes, and a DaemonSet is not (eksctl).
    needs_compute: bool = False
    service_account: str | None = None
    policy: str | None = None


OFFERS = {
    "vpc-cni": Offer("networking", 16, reach=2, service_account="aws-node", policy="AmazonEKS_CNI_Policy"),
    "coredns": Offer("networking", 8, needs_compute=True),
    "kube-proxy": Offer("networking", 30),
    "eks-pod-identity-agent": Offer("security", 0, reach=5),
    "aws-ebs-csi-driver": Offer(
        "storage",
        48,
        reach=5,
        needs_compute=True,
        service_account="ebs-csi-controller-sa",
        policy="service-role/AmazonEBSCSIDriverPolicy",
    ),
    "aws-efs-csi-driver": Offer(
        "storage",
        0,
        major=2,
        reach=5,
        needs_compute=True,
        service_account="efs-csi-controller-sa",
        policy="service-role/AmazonEFSCSIDriverPolicy",
    ),
    "metrics-server": Offer("observability", 3, major=0, reach=2, needs_compute=True),
}


_FIRST_BUILDS = 2


@dataclass
class _Published:
    builds: int = _FIRST_BUILDS


def publish(account: Account) -> None:
    """Releases a newer build of every version, which moves the defaults too."""
    account.everywhere(_Published).builds += 1


def _name(offer: Offer, kubernetes: str, build: int) -> str:
    return f"v{offer.major}.{offer.first_minor + releases.SUPPORTED.index(kubernetes)}.0-eksbuild.{build}"


def default_version(scope: Scope, name: str, kubernetes: str) -> str:
    """As in EKS, it is not the newest."""
    return _name(OFFERS[name], kubernetes, scope.account.everywhere(_Published).builds - 1)


def versions(scope: Scope, name: str) -> dict[str, list[str]]:
    """Newest first, each with the Kubernetes versions that it supports."""
    offer = OFFERS[name]
    # kube-proxy must not be newer than the control plane (Kubernetes' skew policy).
    least = 0 if name == "kube-proxy" else -offer.reach
    return {
        _name(offer, own, build): [
            v for v in releases.SUPPORTED if least <= releases.minor(v) - releases.minor(own) <= offer.reach
        ]
        for own in reversed(releases.SUPPORTED)
        for build in range(scope.account.everywhere(_Published).builds, 0, -1)
    }


def _describe(call: Call, name: str) -> Json:
    wanted, described = call.params.get("kubernetesVersion"), []
    for version, supported in versions(call, name).items():
        compatibilities = [
            {
                "clusterVersion": v,
                "platformVersions": ["*"],
                "defaultVersion": version == default_version(call, name, v),
            }
            for v in reversed(supported)
            if wanted in (None, v)
        ]
        if compatibilities:
            described.append(
                {
                    "addonVersion": version,
                    "architecture": ["amd64", "arm64"],
                    "computeTypes": ["ec2"],
                    "compatibilities": compatibilities,
                    "requiresConfiguration": False,
                    "requiresIamPermissions": OFFERS[name].policy is not None,
                }
            )
    origin = {"publisher": "eks", "owner": "community" if name == "metrics-server" else "aws"}
    return origin | {
        "addonName": name,
        "type": OFFERS[name].type,
        "addonVersions": described,
        "defaultNamespace": "kube-system",
    }


@operation("eks")
def describe_addon_versions(call: Call) -> Json:
    addons = [_describe(call, name) for name in OFFERS if call.params.get("addonName", name) == name]
    for member in ("type", "publisher", "owner"):
        addons = [
            addon for addon in addons if addon[member] in call.params.get(f"{member}s", [addon[member]])
        ]
    return {"addons": [addon for addon in addons if addon["addonVersions"]]}


@operation("eks")
def describe_addon_configuration(call: Call) -> Json:
    name = call.params["addonName"]
    if name not in OFFERS or call.params["addonVersion"] not in versions(call, name):
        raise invalid("Addon or addon version specified is not supported")
    offer = OFFERS[name]
    # EKS gives its recommendation for each version. Here, builds that a test publishes need one more policy.
    is_later = int(call.params["addonVersion"].rpartition(".")[2]) > _FIRST_BUILDS
    wanted = [offer.policy, "AmazonEC2ReadOnlyAccess"] if is_later else [offer.policy]
    policies = [f"arn:{call.partition}:iam::aws:policy/{policy}" for policy in wanted]
    identity = {"serviceAccount": offer.service_account, "recommendedManagedPolicies": policies}
    return call.pick("addonName", "addonVersion") | {
        "configurationSchema": json.dumps(SCHEMAS[name]),
        "podIdentityConfiguration": [identity] if offer.policy else [],
    }
