"""UpdateClusterConfig and AssociateEncryptionConfig."""

from collections.abc import Callable
from typing import Any

from simulator.eks import access_entries, cluster_network, cluster_settings, clusters, lifecycle
from simulator.eks.state import Cluster, invalid, ready_cluster_of, refused
from simulator.operations import operation
from simulator.world import Call, Json

_MODES = ("CONFIG_MAP", "API_AND_CONFIG_MAP", "API")
# eksctl#4043. For the types that have no message of their own below, this one is unverified.
_UNCHANGED = "Cluster is already at the desired configuration"
_UNCHANGED_BY_TYPE = {
    "LoggingUpdate": "No changes needed for the logging config provided",
    "RemoteNetworkConfigUpdate": "No changes detected for remoteNetworkConfig",
}
_NO_TYPE = "The type for cluster update was not provided."


def _endpoint(call: Call, cluster: Cluster) -> Json:
    family = cluster.view["kubernetesNetworkConfig"]["ipFamily"]
    access = cluster_network.endpoint_access(cluster.network, call.params["resourcesVpcConfig"], family)
    return {"resourcesVpcConfig": cluster.network | access}


def _vpc(call: Call, cluster: Cluster) -> Json:
    network = cluster.network | call.params["resourcesVpcConfig"]
    subnets = cluster_network.control_plane_subnets(call, network["subnetIds"])
    if subnets[0].vpc_id != network["vpcId"]:
        raise invalid(f"Provided subnets must belong to the VPC {network['vpcId']} of the cluster")
    zones = {subnet.zone for subnet in cluster_network.existing_subnets(call, cluster.network["subnetIds"])}
    # EKS User Guide, subnet requirements.
    if {subnet.zone for subnet in subnets} != zones:
        raise invalid(
            f"Provided subnets should belong to the exact set of AZs {sorted(zones)} in which subnets "
            "were provided during cluster creation."
        )
    cluster_network.check_control_plane_groups(call, network["securityGroupIds"], network["vpcId"])
    return {"resourcesVpcConfig": network}


def _egress(call: Call, cluster: Cluster) -> Json:
    network = cluster.network | call.params["resourcesVpcConfig"]
    if cluster.network["controlPlaneEgressMode"] != "AWS_MANAGED" == network["controlPlaneEgressMode"]:
        raise invalid("controlPlaneEgressMode cannot be changed back to AWS_MANAGED")
    return {"resourcesVpcConfig": network}


def _logging(call: Call, cluster: Cluster) -> Json:
    return {"logging": cluster_settings.logging(cluster.view["logging"], call.params["logging"])}


def _access(call: Call, cluster: Cluster) -> Json:
    old = cluster.view["accessConfig"]["authenticationMode"]
    new = call.params["accessConfig"].get("authenticationMode", old)
    # One step forward at a time (EKS User Guide).
    if _MODES.index(new) - _MODES.index(old) not in (0, 1):
        raise invalid(f"Unsupported authentication mode update from {old} to {new}")
    return {"accessConfig": {"authenticationMode": new}}


def _auto_mode(call: Call, cluster: Cluster) -> Json:
    switches = cluster_settings.auto_mode_switches(call.params)
    # All three travel together (terraform-provider-aws#40582).
    if None in switches:
        raise invalid(_NO_TYPE)
    for member in ("ipFamily", "serviceIpv4Cidr"):
        current = cluster.view["kubernetesNetworkConfig"].get(member)
        if call.params["kubernetesNetworkConfig"].get(member, current) != current:
            raise invalid(f"{member} cannot be changed after the cluster is created")
    # eks-controller#3046.
    if not any(switches) and not cluster.auto_mode:
        raise refused("Cannot modify EKS Auto Mode configuration. Auto Mode is not enabled on this cluster.")
    return cluster_settings.auto_mode(call, cluster.view, call.params)


def _remote_networks(call: Call, cluster: Cluster) -> Json:
    return {
        "remoteNetworkConfig": cluster_network.remote_networks(
            call, cluster.view, call.params["remoteNetworkConfig"]
        )
    }


def _upgrade_policy(call: Call, cluster: Cluster) -> Json:
    policy = cluster.view["upgradePolicy"] | call.params["upgradePolicy"]
    cluster_settings.check_support_type(cluster.version, policy["supportType"])
    return {"upgradePolicy": policy}


def _zonal_shift(call: Call, cluster: Cluster) -> Json:
    return {"zonalShiftConfig": cluster.view.get("zonalShiftConfig", {}) | call.params["zonalShiftConfig"]}


def _protection(call: Call, _: Cluster) -> Json:
    return call.pick("deletionProtection")


def _scaling(call: Call, cluster: Cluster) -> Json:
    return {
        "controlPlaneScalingConfig": cluster.view["controlPlaneScalingConfig"]
        | call.params["controlPlaneScalingConfig"]
    }


def _components(call: Call, cluster: Cluster) -> Json:
    return cluster_settings.components(cluster.view, call.params)


# Each update type: what it makes of the cluster, and its request members with their names in an Update.
_TYPES: dict[str, tuple[Callable[[Call, Cluster], Json], dict[str, str]]] = {
    "EndpointAccessUpdate": (
        _endpoint,
        {
            "endpointPublicAccess": "EndpointPublicAccess",
            "endpointPrivateAccess": "EndpointPrivateAccess",
            "publicAccessCidrs": "PublicAccessCidrs",
        },
    ),
    "VpcConfigUpdate": (_vpc, {"subnetIds": "Subnets", "securityGroupIds": "SecurityGroups"}),
    "ControlPlaneEgressUpdate": (_egress, {"controlPlaneEgressMode": "ControlPlaneEgressMode"}),
    "LoggingUpdate": (_logging, {"logging": "ClusterLogging"}),
    "AccessConfigUpdate": (_access, {"accessConfig": "AuthenticationMode"}),
    "AutoModeUpdate": (
        _auto_mode,
        {
            "computeConfig": "ComputeConfig",
            "storageConfig": "StorageConfig",
            "kubernetesNetworkConfig": "KubernetesNetworkConfig",
        },
    ),
    "RemoteNetworkConfigUpdate": (_remote_networks, {"remoteNetworkConfig": "RemoteNetworkConfig"}),
    "UpgradePolicyUpdate": (_upgrade_policy, {"upgradePolicy": "UpgradePolicy"}),
    "ZonalShiftConfigUpdate": (_zonal_shift, {"zonalShiftConfig": "ZonalShiftConfig"}),
    "DeletionProtectionUpdate": (_protection, {"deletionProtection": "DeletionProtection"}),
    "ControlPlaneScalingConfigUpdate": (_scaling, {"controlPlaneScalingConfig": "UpdatedTier"}),
    "ControlPlaneComponentConfigUpdate": (
        _components,
        {name: name[0].upper() + name[1:] for name in cluster_settings.COMPONENT_DEFAULTS},
    ),
}


def _meaning(value: Any) -> Any:
    """Lists are sets, and whatever is off or empty is absent."""
    if isinstance(value, dict):
        return {name: meant for name, item in value.items() if (meant := _meaning(item))} or None
    if isinstance(value, list):
        return sorted(repr(_meaning(item)) for item in value) or None
    return value or None


@operation("eks")
def update_cluster_config(call: Call) -> Json:
    cluster = ready_cluster_of(call)
    sent = call.params | call.params.get("resourcesVpcConfig", {})
    # A member counts when it is present, even unchanged (aws-cdk#21439).
    kinds = [kind for kind, (_, members) in _TYPES.items() if members.keys() & sent.keys()]
    if len(kinds) != 1:
        raise invalid("Only one type of update can be allowed." if kinds else _NO_TYPE)
    lifecycle.require_idle(cluster)
    plan, members = _TYPES[kinds[0]]
    changes = plan(call, cluster)
    if all(_meaning(value) == _meaning(cluster.view.get(name)) for name, value in changes.items()):
        raise invalid(_UNCHANGED_BY_TYPE.get(kinds[0], _UNCHANGED))

    def apply() -> None:
        had_entries = cluster.has_access_entries
        cluster.view |= changes
        if not had_entries:
            access_entries.bootstrap(call, cluster)
        clusters.maintain(call, cluster)

    params = {name: sent.get(member) for member, name in members.items()}
    return lifecycle.start_update(call, cluster, kinds[0], params, apply)


@operation("eks")
def associate_encryption_config(call: Call) -> Json:
    cluster = ready_cluster_of(call)
    lifecycle.require_idle(cluster)
    # A key can be added once, and never changed or removed (EKS User Guide).
    if cluster.view.get("encryptionConfig"):
        raise invalid("Encryption is already enabled on the cluster, and cannot be changed")
    if not call.params["encryptionConfig"]:
        raise invalid("encryptionConfig must have one entry")
    config = cluster_settings.encryption(call, call.params["encryptionConfig"])
    return lifecycle.start_update(
        call,
        cluster,
        "AssociateEncryptionConfig",
        {"EncryptionConfig": config},
        lambda: cluster.view.update(encryptionConfig=config),
    )
