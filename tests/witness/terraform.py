"""Drives OpenTofu and terraform-provider-aws against one account of the simulator."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from simulator.control import Control

EVERYTHING = Path(__file__).parent / "everything"
"""A configuration with one of every kind of resource that the provider manages."""
_TIMEOUT_SECONDS = 600


class Terraform:
    """A working copy of a folder of .tf files, with its own state."""

    def __init__(
        self, configuration: Path, folder: Path, control: Control, region: str = "us-west-2"
    ) -> None:
        if "TF_CLI_CONFIG_FILE" not in os.environ or not shutil.which("tofu"):
            raise RuntimeError("OpenTofu is not ready: run this through tests/sandbox, after `make tools`")
        self._folder = shutil.copytree(configuration, folder, dirs_exist_ok=True)
        self._environment = (
            os.environ | control.environment() | {"AWS_REGION": region, "TF_IN_AUTOMATION": "1"}
        )
        self._variables: dict[str, str] = {}
        self._run("init", "-input=false")

    def apply(self, **variables: object) -> None:
        """The variables hold for later plans and for the destroy too."""
        self._variables = {
            f"TF_VAR_{name}": value if isinstance(value, str) else json.dumps(value)
            for name, value in variables.items()
        }
        self._run("apply", "-input=false", "-auto-approve", "-parallelism=30")

    def planned_changes(self) -> dict[str, list[str]]:
        """The actions that a plan wants, by address, with the attributes that it would change."""
        self._run("plan", "-input=false", "-parallelism=30", "-out=plan")
        planned = {}
        for resource in json.loads(self._run("show", "-json", "plan")).get("resource_changes", []):
            change = resource["change"]
            if change["actions"] != ["no-op"]:
                before, after = change["before"] or {}, change["after"] or {}
                differences = [f"{k}: {before.get(k)} -> {v}" for k, v in after.items() if before.get(k) != v]
                planned[resource["address"]] = change["actions"] + differences
        return planned

    def resources(self) -> dict[str, dict[str, Any]]:
        """The attributes of each managed resource in the state, by type and name."""
        state = json.loads((self._folder / "terraform.tfstate").read_text())
        return {
            f"{resource['type']}.{resource['name']}" + (f"[{i['index_key']}]" if "index_key" in i else ""): i[
                "attributes"
            ]
            for resource in state["resources"]
            if resource["mode"] == "managed"
            for i in resource["instances"]
        }

    def destroy(self) -> None:
        self._run("destroy", "-input=false", "-auto-approve", "-parallelism=30")

    def _run(self, command: str, *arguments: str) -> str:
        result = subprocess.run(
            ["tofu", command, "-no-color", *arguments],
            cwd=self._folder,
            env=self._environment | self._variables,
            capture_output=True,
            text=True,
            timeout=_TIMEOUT_SECONDS,
        )
        if result.returncode:
            raise RuntimeError(f"tofu {command} failed:\n{result.stdout[-2000:]}\n{result.stderr}")
        return result.stdout
