"""The sandbox's `python`: the shared libraries, and an SDK generated from this checkout's plugin.

The generator is the one inside CLI 3.125, so that a first run does not have to build Go code.
"""

import os
import shlex
import shutil
import time
from pathlib import Path

from toolchain.engines import PULUMI_3_125
from toolchain.python import PYTHON, create_environment, pip_install, site_packages
from toolchain.tool import ROOT, Tool, run, write_script

ENVIRONMENTS = ROOT / ".build"
KEEP_SECONDS = 24 * 60 * 60
"""How long an environment for an earlier schema is kept, since a sandbox may still be using it."""

PACKAGE_QUERY = "-m pip list -v --format json"
"""What Pulumi's Python host asks before every run. pip takes about a second to answer."""


def python_with_sdk(schema: str) -> Tool:
    tool = Tool(
        "python-sdk",
        [schema, Path(__file__), str(ROOT)],
        lambda folder: _fill(folder, schema),
        needs=[PYTHON, PULUMI_3_125],
        variables=lambda folder: {"PULUMI_PYTHON_CMD": str(folder / "bin/python-for-pulumi")},
        parent=ENVIRONMENTS,
    )
    tool.install()
    os.utime(tool.folder)
    return tool


def _fill(folder: Path, schema: str) -> None:
    _remove_unused()
    create_environment(folder)
    (site_packages(folder) / "shared.pth").write_text(f"{site_packages(PYTHON.folder)}\n")
    pip_install(folder, "--offline", "--no-build-isolation", "--no-cache", _generate(folder, schema))

    python = shlex.quote(str(folder / "bin/python"))
    for module in ("mypy", "pip", "pytest"):
        write_script(folder / "bin" / module, f'#!/bin/sh\nexec {python} -P -m {module} "$@"\n')

    packages = folder / "packages.json"
    packages.write_text(run(folder / "bin/python", "-I", *PACKAGE_QUERY.split()))
    write_script(
        folder / "bin/python-for-pulumi",
        f'#!/bin/sh\n[ "$*" = "{PACKAGE_QUERY}" ] && exec cat {shlex.quote(str(packages))}\n'
        f'exec {python} "$@"\n',
    )


def _generate(folder: Path, schema: str) -> Path:
    (folder / "schema.json").write_text(schema)
    run(
        PULUMI_3_125.bin / "pulumi",
        *("package", "gen-sdk", "schema.json", "--language", "python", "--out", "source"),
        cwd=folder,
        env={**os.environ, "PULUMI_HOME": str(folder / "pulumi"), "PULUMI_SKIP_UPDATE_CHECK": "true"},
    )
    return folder / "source/python"


def _remove_unused() -> None:
    for folder in ENVIRONMENTS.glob("python-sdk-*"):
        if time.time() - folder.stat().st_mtime > KEEP_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
