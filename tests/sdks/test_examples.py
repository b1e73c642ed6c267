"""Each language's example runs on its published SDK through the real engine."""

import json
import shutil
from pathlib import Path

import pytest

from sdks.commands import succeed
from sdks.packages import GO_WORKSPACE
from sdks.project import RESOURCES, InlineProject, JavaProject, Project

INLINE = Path(__file__).parent / "inline"


def assert_deploys(project):
    assert project.preview() == {"create": RESOURCES}
    assert project.account.writes() == []

    project.up()

    outputs = json.loads(project.pulumi("stack", "output", "--json"))
    eks = project.aws("eks")
    cluster = eks.describe_cluster(name=outputs["clusterName"])["cluster"]
    assert outputs["endpoint"] == cluster["endpoint"]
    assert cluster["accessConfig"]["authenticationMode"] == "API"
    assert sorted(cluster["resourcesVpcConfig"]["subnetIds"]) == sorted(project.subnets)

    role = project.aws("iam").get_role(RoleName=cluster["roleArn"].rpartition("/")[2])["Role"]
    assert role["AssumeRolePolicyDocument"]["Statement"][0]["Principal"] == {"Service": "eks.amazonaws.com"}

    (name,) = eks.list_nodegroups(clusterName=cluster["name"])["nodegroups"]
    nodes = eks.describe_nodegroup(clusterName=cluster["name"], nodegroupName=name)["nodegroup"]
    assert nodes["scalingConfig"] == {"minSize": 1, "maxSize": 3, "desiredSize": 2}
    assert nodes["launchTemplate"]["version"] == "1"

    assert project.preview() == {"same": RESOURCES}


@pytest.mark.parametrize("engine", ["3.125", "latest"])
def test_python(packages, tmp_path, engine):
    project = Project("python", tmp_path, engine)
    project.environment["PYTHONPATH"] = packages.python()
    in_use = project.run("python", "-c", "import pulumi_eks_native as sdk; print(sdk.__file__)")
    assert in_use.startswith(str(packages.python()))

    assert_deploys(project)


def test_typescript(packages, tmp_path):
    project = InlineProject("typescript", tmp_path, "latest")
    (project.folder / "node_modules").symlink_to(packages.node_modules())
    shutil.copy(INLINE / "driver.ts", project.folder)
    project.run("tsc")
    project.driver = ["node", "driver.js"]

    assert_deploys(project)


def test_go(sdk, tmp_path):
    project = InlineProject("go", tmp_path, "latest")
    project.driver = [tmp_path / "driver"]
    build = ["go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", *project.driver]
    succeed(*build, cwd=INLINE / "go", env=GO_WORKSPACE)

    assert_deploys(project)


def test_java(packages, tmp_path):
    project = JavaProject("java", tmp_path, "latest")
    project.build(packages.java_classpath())

    assert_deploys(project)


def test_yaml(sdk, tmp_path):
    assert_deploys(Project("yaml", tmp_path, "latest"))
