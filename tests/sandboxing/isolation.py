"""An environment from which no real AWS account, cluster or Pulumi backend can be reached by accident."""

from collections.abc import Mapping
from pathlib import Path

REMOVED_PREFIXES = ("AWS_", "AMAZON_", "BOTO_", "EKS_NATIVE_ENGINE_", "PULUMI_", "TF_")
REMOVED = {"ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "PYTHONHOME", "VIRTUAL_ENV"}
KEPT = {"PULUMI_DEBUG_GRPC", "PULUMI_DEBUG_PROVIDERS", "TF_LOG"}
"""These only help with debugging."""

CREDENTIAL_FILES = (
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "BOTO_CONFIG",
    "KUBECONFIG",
)
"""Unset, each of these means a file in the home folder, so each is pointed at an empty one."""


def isolate(ambient: Mapping[str, str], scratch: Path) -> dict[str, str]:
    """`ambient` with dummies in place of credentials, and all of Pulumi's state under `scratch`."""
    environment = {name: value for name, value in ambient.items() if not _is_removed(name.upper())}
    for name in CREDENTIAL_FILES:
        empty = scratch / name.lower()
        empty.touch()
        environment[name] = str(empty)
    home, state = scratch / "pulumi", scratch / "state"
    home.mkdir()
    state.mkdir()
    return environment | {
        "AWS_ACCESS_KEY_ID": "sandbox",
        "AWS_SECRET_ACCESS_KEY": "sandbox",
        "AWS_REGION": "us-west-2",
        "AWS_DEFAULT_REGION": "us-west-2",
        "AWS_EC2_METADATA_DISABLED": "true",
        "KUBECACHEDIR": str(scratch / "kubectl"),
        "PULUMI_HOME": str(home),
        "PULUMI_BACKEND_URL": f"file://{state}",
        "PULUMI_CONFIG_PASSPHRASE": "sandbox",
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
        "PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS": "true",
        "PULUMI_SKIP_UPDATE_CHECK": "true",
    }


def _is_removed(name: str) -> bool:
    return name not in KEPT and (name in REMOVED or name.startswith(REMOVED_PREFIXES))
