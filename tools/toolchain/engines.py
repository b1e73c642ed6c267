"""The Pulumi CLIs that the tests run, each in a `bin` folder with only its language hosts beside it."""

import shutil
from pathlib import Path

from toolchain import pins
from toolchain.bootstrap import BOOTSTRAP, conda
from toolchain.go import GO, go
from toolchain.tool import ROOT, Tool

CLI_MODULE = ROOT / "tools/pulumi-cli"
HOSTS_MODULE = ROOT / "sdk-gen"
"""Its `tool` lines name the Java and YAML hosts."""


def _fill_3_125(folder: Path) -> None:
    # The host's package depends on a Python, which would hide the sandbox's own on PATH.
    conda(folder, pins.PULUMI_3_125, dependencies=False)


def _fill_latest(folder: Path) -> None:
    version = go("list", "-m", "-f", "{{.Version}}", "github.com/pulumi/pulumi/pkg/v3", module=CLI_MODULE)
    stamp = f"-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version={version.strip()}"
    go("build", "-o", f"{folder}/bin/", f"-ldflags=-s -w {stamp}", "tool", module=CLI_MODULE)
    go("build", "-o", f"{folder}/bin/", "-ldflags=-s -w", "tool", module=HOSTS_MODULE)
    # The Python host of that release is in no module or package that can be installed, so 3.125's serves.
    for host in PULUMI_3_125.bin.glob("pulumi-*"):
        shutil.copy(host, folder / "bin")


PULUMI_3_125 = Tool("pulumi-3.125", pins.PULUMI_3_125, _fill_3_125, needs=[BOOTSTRAP])
PULUMI_LATEST = Tool(
    "pulumi-latest", [CLI_MODULE / "go.mod", HOSTS_MODULE / "go.mod"], _fill_latest, needs=[GO, PULUMI_3_125]
)

ENGINES = {"3.125": PULUMI_3_125, "latest": PULUMI_LATEST}
