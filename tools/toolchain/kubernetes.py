"""A Kubernetes API server with its etcd, and the two programs that a kubeconfig takes: kubectl and aws."""

from pathlib import Path

from toolchain import pins
from toolchain.bootstrap import BOOTSTRAP, conda
from toolchain.tool import Tool


def _fill(folder: Path) -> None:
    conda(folder, pins.KUBERNETES, dependencies=False)
    # The CLI brings a Python, which would hide the sandbox's own on PATH.
    conda(folder / "aws-cli", pins.AWS_CLI)
    (folder / "bin/aws").symlink_to(folder / "aws-cli/bin/aws")


KUBERNETES = Tool("kubernetes", [*pins.KUBERNETES, *pins.AWS_CLI], _fill, needs=[BOOTSTRAP])
