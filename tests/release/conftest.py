"""A new user: an empty folder outside the checkout, no plugin, and a Python without the SDK."""

import os
import shutil

import pytest

from harness.schema import ROOT, SCHEMA
from harness.stack import ENGINES, Stack
from sdks.commands import succeed
from toolchain.python import INTERPRETER


@pytest.fixture(scope="session")
def dist():
    folder = ROOT / "dist"
    assert folder.is_dir(), "run `make dist`"
    return folder


@pytest.fixture(scope="session")
def python(dist, tmp_path_factory):
    """The programs of a new virtual environment, into which pip has put the wheel and what that asks for."""
    folder = tmp_path_factory.mktemp("venv")
    succeed(INTERPRETER.bin / "python", "-m", "venv", folder)
    succeed(folder / "bin/pip", "install", dist / f"pulumi_eks_native-{SCHEMA['version']}-py3-none-any.whl")
    return folder / "bin"


class User:
    def __init__(self, aws, python, folder, engine):
        self.aws, self.folder, self.engine = aws, folder, engine
        self.environment = aws.environment() | {
            "PATH": f"{python}{os.pathsep}{os.defpath}",
            "PULUMI_HOME": str(folder / "home"),
            "PULUMI_PYTHON_CMD": str(python / "python"),
        }
        self.stack = Stack(folder / "quickstart", self.environment, engine)
        shutil.copy(ROOT / "examples/quickstart/__main__.py", self.stack.folder)

    def install(self, kind, file):
        self.stack.pulumi("plugin", "install", kind, "eks-native", SCHEMA["version"], f"--file={file}")

    def assert_deploys_imports_and_refreshes(self):
        assert set(self.stack.up().changes.values()) == {"create"}
        (name,) = self.aws.eks.list_clusters()["clusters"]
        cluster = self.aws.describe_cluster(name)
        assert cluster["status"] == "ACTIVE"

        adopter = Stack(self.folder / "adopter", self.environment, self.engine)
        adopter.pulumi("import", "--from", "eks-native", name, "--yes", "--skip-preview", "--out=__main__.py")
        adopted = {resource["type"] for resource in adopter.resources().values()}
        assert {"eks-native:eks:Cluster", "eks-native:eks:NodeGroup"} <= adopted
        assert adopter.preview("--expect-no-changes").changes == {}

        self.aws.eks.tag_resource(resourceArn=cluster["arn"], tags={"team": "somebody-else"})
        assert list(self.stack.refresh().changes.values()) == ["update"]
        assert "somebody-else" in self.stack.checkpoint()


@pytest.fixture(params=ENGINES)
def user(request, aws, python, tmp_path):
    return User(aws, python, tmp_path, request.param)
