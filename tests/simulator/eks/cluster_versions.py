"""Upgrades and rollbacks of a cluster, whether a user or EKS starts them."""

from datetime import timedelta

from simulator.eks import cluster_settings, clusters, lifecycle, releases
from simulator.eks.releases import minor
from simulator.eks.state import Cluster, invalid, ready_cluster_of
from simulator.operations import operation
from simulator.world import Call, Json, Scope

_ROLLBACK_WINDOW = timedelta(days=7)


def _move(scope: Scope, cluster: Cluster, version: str) -> None:
    cluster.upgraded_at = scope.now if minor(version) > minor(cluster.version) else None
    cluster.view.update(version=version, platformVersion="eks.1")
    clusters.maintain(scope, cluster)


@operation("eks")
def update_cluster_version(call: Call) -> Json:
    """`force` overrides readiness checks, of which the simulator has none that block."""
    cluster, version = ready_cluster_of(call), call.params["version"]
    lifecycle.require_idle(cluster)
    if version not in releases.SUPPORTED:
        raise invalid(f"unsupported Kubernetes version {version}")
    step = minor(version) - minor(cluster.version)
    # One minor version up, or back to the previous one within 7 days of an upgrade (EKS User Guide).
    can_go_back = cluster.upgraded_at is not None and call.now - cluster.upgraded_at <= _ROLLBACK_WINDOW
    if step != 1 and not (step == -1 and can_go_back):
        raise invalid(f"Unsupported Kubernetes minor version update from {cluster.version} to {version}")
    cluster_settings.check_support_type(version, cluster.view["upgradePolicy"]["supportType"])
    if not 120 <= call.params.get("rollbackConfig", {}).get("timeoutMinutes", 720) <= 10080:
        raise invalid("rollbackConfig.timeoutMinutes must be from 120 to 10080")
    # Kubelets may be three minor versions behind (EKS User Guide), and never ahead (Kubernetes' skew policy).
    for name, nodegroup in cluster.nodegroups.items():
        if (
            nodegroup.view["amiType"] != "CUSTOM"
            and not 0 <= minor(version) - minor(nodegroup.view["version"]) <= 3
        ):
            raise invalid(f"Nodegroup {name} must be updated to match cluster version {version} first")
    kind, params = (
        "VersionUpdate" if step == 1 else "VersionRollback",
        {"Version": version, "PlatformVersion": "eks.1"},
    )
    return lifecycle.start_update(call, cluster, kind, params, lambda: _move(call, cluster, version))


def _require_active(cluster: Cluster) -> None:
    lifecycle.require_idle(cluster)
    if cluster.deleting or cluster.status != "ACTIVE":
        raise ValueError(f"cluster {cluster.name} is not ACTIVE")


def patch_platform(scope: Scope, cluster: Cluster, seconds: float) -> str:
    """Starts an update of EKS's own, during which the status stays ACTIVE. Returns its ID."""
    _require_active(cluster)
    platform = f"eks.{minor(cluster.view['platformVersion']) + 1}"
    update = lifecycle.record_update(scope, cluster, "PlatformVersionUpdate", {"PlatformVersion": platform})

    def finish() -> None:
        update["status"] = "Successful"
        cluster.view["platformVersion"] = platform

    scope.account.clock.after(seconds, finish)
    return str(update["id"])


def auto_upgrade(scope: Scope, cluster: Cluster) -> str:
    """Moves the cluster up one version at once, as at the end of support. Returns the version."""
    _require_active(cluster)
    version = f"1.{minor(cluster.version) + 1}"
    if version not in releases.SUPPORTED:
        raise ValueError(f"cluster {cluster.name} already has the newest version")
    lifecycle.record_update(scope, cluster, "VersionUpdate", {"Version": version})["status"] = "Successful"
    _move(scope, cluster, version)
    return version
