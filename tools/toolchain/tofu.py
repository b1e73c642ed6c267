"""OpenTofu with terraform-provider-aws, the simulator's outside witness."""

import json
from pathlib import Path

from toolchain import pins
from toolchain.bootstrap import BOOTSTRAP, conda
from toolchain.tool import Tool


def _fill(folder: Path) -> None:
    conda(folder, pins.TOFU, dependencies=False)
    mirror = next(folder.rglob("registry.terraform.io")).parent
    (folder / "tofurc").write_text(
        f"provider_installation {{\n  filesystem_mirror {{\n    path = {json.dumps(str(mirror))}\n  }}\n}}\n"
    )


TOFU = Tool(
    "tofu",
    pins.TOFU,
    _fill,
    needs=[BOOTSTRAP],
    variables=lambda folder: {"TF_CLI_CONFIG_FILE": str(folder / "tofurc")},
)
