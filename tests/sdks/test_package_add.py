"""The way in for a user who has only the binary."""

import os

import pytest
import yaml

from sdks import from_binary
from sdks.packages import java_libraries
from sdks.project import RESOURCES, JavaProject, Project
from sdks.quickstart import assert_deploys

pytestmark = pytest.mark.usefixtures("sdk")


@pytest.fixture
def binary():
    return os.environ["EKS_NATIVE_PLUGIN"]


def test_a_yaml_program_runs_after_plugin_install_and_package_add(binary, schema, tmp_path):
    project = Project("yaml", tmp_path, "latest")
    project.environment["PULUMI_HOME"] = tmp_path / "no-plugins"
    project.pulumi("stack", "select", "test")

    project.pulumi("plugin", "install", "resource", "eks-native", schema["version"], "--file", binary)
    project.pulumi("package", "add", binary)

    assert "eks-native" in yaml.safe_load((project.folder / "Pulumi.yaml").read_text())["packages"]
    assert project.preview() == {"create": RESOURCES}


@pytest.mark.full
def test_a_java_program_runs_on_the_sdk_that_package_add_generates(binary, tmp_path):
    project = JavaProject("java", tmp_path, "latest")

    project.pulumi("package", "add", binary)
    project.build(java_libraries())

    assert project.preview() == {"create": RESOURCES}


@pytest.mark.parametrize(
    "language",
    [
        from_binary.typescript,
        *(pytest.param(it, marks=pytest.mark.full) for it in (from_binary.python, from_binary.go)),
    ],
)
def test_the_sdk_that_package_add_generates_type_checks_and_deploys_the_quickstart(
    binary, language, tmp_path
):
    assert_deploys(language(binary, tmp_path))
