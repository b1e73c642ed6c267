"""Finds the built plugin and puts it where the engine looks."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from toolchain.tool import ROOT, run

NAME = "pulumi-resource-eks-native"


@dataclass(frozen=True)
class Plugin:
    path: Path
    schema: str

    @staticmethod
    def find() -> "Plugin | None":
        """The binary that EKS_NATIVE_PLUGIN names, or else the one of `make build` if that has run."""
        chosen = os.environ.get("EKS_NATIVE_PLUGIN")
        path = Path(chosen).absolute() if chosen else ROOT / "bin" / NAME
        return Plugin(path, run(path, "schema")) if chosen or path.exists() else None

    def link_into(self, pulumi_home: Path) -> None:
        """Install it as the provider and the converter. One that is only on PATH draws a warning."""
        for kind in ("resource", "converter"):
            folder = pulumi_home / "plugins" / f"{kind}-eks-native-v{json.loads(self.schema)['version']}"
            folder.mkdir(parents=True)
            (folder / f"pulumi-{kind}-eks-native").symlink_to(self.path)
