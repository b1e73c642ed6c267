"""Packs the SDKs that `make sdks` has generated, with the pinned tools and no network."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toolchain.node import NODE
from toolchain.python import PYTHON
from toolchain.tool import ROOT, environment_with, run


def build_wheel(out: Path) -> None:
    PYTHON.install()
    with _copy_of("python") as source:
        offline = ("--no-deps", "--no-index", "--no-build-isolation")
        run(PYTHON.bin / "python", "-m", "pip", "wheel", *offline, "--wheel-dir", out, source)


def build_npm_tarball(out: Path) -> None:
    NODE.install()
    with _copy_of("nodejs") as source:
        (source / "node_modules").symlink_to(NODE.folder / "node_modules")
        run("npm", "run", "build", cwd=source, env=environment_with([NODE]))
        shutil.copy(source / "LICENSE", source / "bin")
        run("npm", "pack", source / "bin", cwd=out, env=environment_with([NODE]))


@contextmanager
def _copy_of(language: str) -> Iterator[Path]:
    """A build leaves files beside its source, and must not pick up those of an earlier one."""
    with tempfile.TemporaryDirectory() as scratch:
        built = shutil.ignore_patterns("node_modules", "bin", "build", "*.egg-info")
        source = Path(shutil.copytree(ROOT / "sdk" / language, Path(scratch, language), ignore=built))
        shutil.copy(ROOT / "LICENSE", source)
        yield source
