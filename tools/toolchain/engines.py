"""The Pulumi CLIs that the tests run, each in a `bin` folder with only its language hosts beside it."""

from pathlib import Path

from toolchain import pins
from toolchain.bootstrap import BOOTSTRAP, conda
from toolchain.tool import Tool


def _fill_3_125(folder: Path) -> None:
    # The host's package depends on a Python, which would hide the sandbox's own on PATH.
    conda(folder, pins.PULUMI_3_125, dependencies=False)


PULUMI_3_125 = Tool("pulumi-3.125", pins.PULUMI_3_125, _fill_3_125, needs=[BOOTSTRAP])

ENGINES = {"3.125": PULUMI_3_125}
