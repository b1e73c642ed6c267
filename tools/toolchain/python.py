"""A pinned Python with the simulator's, the tests' and the linters' libraries."""

from pathlib import Path

from toolchain import pins
from toolchain.bootstrap import BOOTSTRAP, conda, uv
from toolchain.tool import ROOT, Tool

REQUIREMENTS = ROOT / "tools/requirements.txt"


def site_packages(environment: Path) -> Path:
    return next(environment.glob("lib/python*/site-packages"))


def pip_install(environment: Path, *arguments: str | Path) -> None:
    """Install exactly what is named, with bytecode, so that no later run pays for compiling it."""
    uv(
        "pip",
        "install",
        "--python",
        environment / "bin/python",
        "--no-deps",
        "--compile-bytecode",
        *arguments,
    )


def create_environment(folder: Path) -> None:
    uv("venv", "--no-project", "--allow-existing", "--python", INTERPRETER.bin / "python", folder)


def _fill(folder: Path) -> None:
    create_environment(folder)
    pip_install(folder, "--requirements", REQUIREMENTS)


INTERPRETER = Tool("interpreter", pins.PYTHON, lambda folder: conda(folder, pins.PYTHON), needs=[BOOTSTRAP])
PYTHON = Tool("python", [REQUIREMENTS], _fill, needs=[INTERPRETER])


def _fill_pulumi_aws(folder: Path) -> None:
    uv("pip", "install", "--python", PYTHON.bin / "python", "--no-deps", "--target", folder, pins.PULUMI_AWS)


# Apart from the rest, because Pulumi asks for the plugin of every SDK that a program's Python has.
PULUMI_AWS = Tool("pulumi-aws", [pins.PULUMI_AWS], _fill_pulumi_aws, needs=[PYTHON])
