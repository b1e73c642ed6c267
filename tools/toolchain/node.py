"""Node.js with the packages of tools/node."""

import os
import shutil
from pathlib import Path

from toolchain import pins
from toolchain.bootstrap import BOOTSTRAP, conda
from toolchain.tool import CACHE, ROOT, Tool, environment_with, run

MANIFESTS = [ROOT / "tools/node/package.json", ROOT / "tools/node/package-lock.json"]
VARIABLES = {"npm_config_cache": str(CACHE / "npm"), "npm_config_update_notifier": "false"}

RUNTIME = Tool("node-runtime", pins.NODE, lambda folder: conda(folder, pins.NODE), needs=[BOOTSTRAP])


def _fill(folder: Path) -> None:
    for manifest in MANIFESTS:
        shutil.copy(manifest, folder)
    environment = environment_with([RUNTIME], os.environ | VARIABLES)
    run("npm", "ci", "--ignore-scripts", "--no-audit", cwd=folder, env=environment)
    (folder / "bin").mkdir()
    for name in ("node", "npm"):
        (folder / "bin" / name).symlink_to(RUNTIME.bin / name)
    for name in ("eslint", "tsc"):
        (folder / "bin" / name).symlink_to(folder / "node_modules/.bin" / name)


def _variables(folder: Path) -> dict[str, str]:
    return VARIABLES | {"EKS_NATIVE_NODE_MODULES": str(folder / "node_modules")}


NODE = Tool("node", MANIFESTS, _fill, needs=[RUNTIME], variables=_variables)
