"""Go, with its caches in the project's cache folder."""

import os
from pathlib import Path

from toolchain import pins
from toolchain.bootstrap import BOOTSTRAP, conda
from toolchain.tool import CACHE, ROOT, Tool, run

VARIABLES = {
    "CGO_ENABLED": "0",
    "GOCACHE": str(CACHE / "go/build"),
    "GOMODCACHE": str(CACHE / "go/modules"),
    # Every build has the same flags, so a package compiles once. None needs debug information.
    "GOFLAGS": "-buildvcs=false -modcacherw -trimpath -gcflags=all=-dwarf=false",
    "GOROOT": "",
    "GOTOOLCHAIN": "local",
    "GOWORK": "off",
}


def _fill(folder: Path) -> None:
    older = folder / "bootstrap"
    conda(older, pins.GO_BOOTSTRAP)
    environment = {**os.environ, **VARIABLES, "GOTOOLCHAIN": pins.GO}
    root = Path(run(older / "bin/go", "env", "GOROOT", cwd=folder, env=environment).strip())
    (folder / "bin").symlink_to(root / "bin")


GO = Tool("go", [*pins.GO_BOOTSTRAP, pins.GO], _fill, needs=[BOOTSTRAP], variables=lambda _: VARIABLES)


def go(*arguments: str | Path, module: Path) -> str:
    return run(GO.bin / "go", *arguments, cwd=module, env={**os.environ, **VARIABLES})


# Fetched beforehand, so that the tests need no network.
GO_LIBRARIES = Tool(
    "go-libraries",
    [ROOT / "sdk-gen/go.mod"],
    lambda _: go("mod", "download", module=ROOT / "sdk-gen"),
    needs=[GO],
)
