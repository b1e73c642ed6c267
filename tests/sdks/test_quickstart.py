"""The quickstart's components deploy in each language: from its template for `pulumi new`, if it has one."""

import shutil
from pathlib import Path

import pytest

from sdks.commands import succeed
from sdks.packages import GO_WORKSPACE
from sdks.project import InlineProject, JavaProject, Project
from sdks.quickstart import assert_deploys, filled_in
from toolchain.tool import ROOT

HERE = Path(__file__).parent


@pytest.mark.full
def test_python(tmp_path):
    """The sandbox's Python has the SDK, so the project does without an environment of its own."""
    settings = tmp_path / "new/python/Pulumi.yaml"
    succeed(
        "pulumi", "new", ROOT / "templates/python", "--generate-only", "--yes", f"--dir={settings.parent}"
    )
    settings.write_text(settings.read_text().replace("virtualenv: venv", ""))

    assert_deploys(Project(settings.parent, tmp_path, "latest"))


@pytest.mark.full
def test_typescript(packages, tmp_path):
    project = InlineProject(filled_in("typescript", tmp_path), tmp_path, "latest")
    (project.folder / "node_modules").symlink_to(packages.node_modules())
    shutil.copy(HERE / "inline/driver.ts", project.folder)
    project.run("tsc")
    project.driver = ["node", "driver.js"]

    assert_deploys(project)


@pytest.mark.full
def test_go(sdk, tmp_path):
    project = InlineProject(filled_in("go", tmp_path), tmp_path, "latest")
    project.driver = [tmp_path / "driver"]
    build = ["go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", *project.driver]
    succeed(*build, cwd=HERE / "inline/go/template", env=GO_WORKSPACE)

    assert_deploys(project)


@pytest.mark.full
def test_java(packages, tmp_path):
    project = JavaProject(HERE / "components/java", tmp_path, "latest")
    project.build(packages.java_classpath())

    assert_deploys(project)


def test_yaml(sdk, tmp_path):
    assert_deploys(Project(HERE / "components/yaml", tmp_path, "latest"))
