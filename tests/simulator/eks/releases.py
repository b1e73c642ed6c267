"""The Kubernetes versions on offer. They are fixed, so that no test depends on the date."""

from datetime import timedelta

from simulator.operations import operation
from simulator.world import Call, Json

SUPPORTED = ("1.30", "1.31", "1.32", "1.33", "1.34", "1.35")
DEFAULT = "1.34"
_OLDEST_STANDARD = 33
_RETIRED = ("1.28", "1.29")
_MONTH = timedelta(days=30)


def minor(version: str) -> int:
    return int(version.partition(".")[2])


def support(version: str) -> str:
    if version not in SUPPORTED:
        return "UNSUPPORTED"
    return "STANDARD_SUPPORT" if minor(version) >= _OLDEST_STANDARD else "EXTENDED_SUPPORT"


def _describe(call: Call, version: str) -> Json:
    # Support lasts 14 months and then 12 more (EKS User Guide). The dates follow today's.
    today = call.now.replace(hour=0, minute=0, second=0, microsecond=0)
    standard_ends = today + (2 + 4 * (minor(version) - _OLDEST_STANDARD)) * _MONTH
    return {
        "clusterVersion": version,
        "clusterType": "eks",
        "defaultPlatformVersion": "eks.1",
        "defaultVersion": version == DEFAULT,
        "releaseDate": standard_ends - 14 * _MONTH,
        "endOfStandardSupportDate": standard_ends,
        "endOfExtendedSupportDate": standard_ends + 12 * _MONTH,
        "status": support(version).lower().replace("_", "-"),
        "versionStatus": support(version),
        "kubernetesPatchVersion": f"{version}.2",
    }


@operation("eks")
def describe_cluster_versions(call: Call) -> Json:
    named, exact = call.params.get("clusterVersions"), call.pick("clusterType", "status", "versionStatus")
    everything = call.params.get("includeAll") or named or call.pick("status", "versionStatus")
    versions = [
        v for v in (*_RETIRED, *SUPPORTED) if (everything or v in SUPPORTED) and (not named or v in named)
    ]
    if call.params.get("defaultOnly"):
        exact["defaultVersion"] = True
    views = [_describe(call, version) for version in reversed(versions)]
    return {"clusterVersions": [view for view in views if exact.items() <= view.items()]}
