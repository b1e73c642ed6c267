"""The two installers that fetch everything else: uv for PyPI and py-rattler for conda-forge."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from toolchain import pins
from toolchain.tool import CACHE, Tool, run


def _fill(folder: Path) -> None:
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/python", "-m", "pip", "install", "--no-deps", "--no-cache-dir", *pins.BOOTSTRAP)


def _variables(_: Path) -> dict[str, str]:
    return {"UV_CACHE_DIR": str(CACHE / "uv"), "UV_PYTHON_DOWNLOADS": "never"}


BOOTSTRAP = Tool("bootstrap", pins.BOOTSTRAP, _fill, variables=_variables)


def uv(*arguments: str | Path) -> None:
    run(BOOTSTRAP.bin / "uv", *arguments, env={**os.environ, **_variables(BOOTSTRAP.folder)})


def conda(folder: Path, packages: Sequence[str], *, dependencies: bool = True) -> None:
    """Install conda-forge packages into `folder`."""
    script = Path(__file__).parents[1] / "conda_install.py"
    options = [] if dependencies else ["--no-dependencies"]
    run(BOOTSTRAP.bin / "python", script, "--cache", CACHE / "conda", "--prefix", folder, *options, *packages)
