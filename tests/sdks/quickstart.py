"""The quickstart's templates, and what their programs must deploy."""

import json
import shutil
from string import Template

from toolchain.tool import ROOT


def filled_in(language, scratch):
    """In place of `pulumi new`, which needs the language's host."""
    folder = shutil.copytree(ROOT / "templates" / language, scratch / "new" / language)
    for file in folder.iterdir():
        file.write_text(
            Template(file.read_text()).substitute(PROJECT=f"quickstart-{language}", DESCRIPTION="New")
        )
    return folder


def assert_deploys(project):
    assert set(project.preview()) == {"create"}

    project.up()

    eks = project.aws("eks")
    [name] = eks.list_clusters()["clusters"]
    kubeconfig = json.loads(project.pulumi("stack", "output", "kubeconfig", "--show-secrets"))
    endpoint = eks.describe_cluster(name=name)["cluster"]["endpoint"]
    assert kubeconfig["clusters"][0]["cluster"]["server"] == endpoint
    [group] = eks.list_nodegroups(clusterName=name)["nodegroups"]
    nodes = eks.describe_nodegroup(clusterName=name, nodegroupName=group)["nodegroup"]
    assert (nodes["status"], nodes["amiType"]) == ("ACTIVE", "AL2023_ARM_64_STANDARD")
    assert set(project.preview()) == {"same"}
