"""The `discover` command."""

import json
import os
import subprocess
from dataclasses import dataclass

import pytest


@dataclass(frozen=True)
class Listing:
    text: str
    said: str

    @property
    def names(self):
        """From each name to its type, without the package, and its ID."""
        listed = json.loads(self.text)["resources"]
        return {it["name"]: (it["type"].removeprefix("eks-native:"), it["id"]) for it in listed}

    def ids(self, token):
        return {id for kind, id in self.names.values() if kind == token}


@pytest.fixture
def discover(aws):
    def run(*arguments, fails=False, environment=None, folder=None):
        command = [os.environ["EKS_NATIVE_PLUGIN"], "discover", *arguments]
        done = subprocess.run(
            command, env=environment or aws.environment(), cwd=folder, capture_output=True, text=True
        )
        assert bool(done.returncode) == fails, done.stderr
        return Listing(done.stdout, done.stderr)

    return run
