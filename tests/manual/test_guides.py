"""The programs that the guides show are those that work."""

import re

import pytest

from harness.account import pages
from harness.schema import ROOT
from migration import practice


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    ("page", "language", "file"),
    [
        ("README.md", "typescript", "templates/typescript/index.ts"),
        ("docs/first-cluster.md", "python", "templates/python/__main__.py"),
    ],
)
def test_a_first_program_is_its_template(page, language, file):
    assert blocks(page, language)[0] == (ROOT / file).read_text()


@pytest.mark.full
def test_giving_a_workload_a_role(aws, vpc, stack):
    stack.program(f"private_subnet_ids = {vpc.private}", *blocks("docs/workloads.md", "python"))

    assert stack.up(preview=True).said("warning") == ""

    [name] = aws.eks.list_clusters()["clusters"]
    found = pages(aws.eks, "list_pod_identity_associations", "associations", clusterName=name)
    accounts = {"gallery", "external-dns", "ebs-csi-controller-sa", "karpenter"}
    assert {it["serviceAccount"] for it in found} == accounts


@pytest.mark.full
def test_upgrading(aws, stack):
    [program] = blocks("docs/upgrades.md", "python")
    stack.program(program)
    stack.up()

    stack.program(program.replace('"1.32"', '"1.33"'))
    changed = stack.up(preview=True).changes

    assert {"main-eksCluster", "main-kube-proxy", "main-coredns", "nodes"} <= changed.keys()
    assert aws.describe_node_group(stack.resources()["nodes"]["id"])["version"] == "1.33"


@pytest.mark.full
def test_migrating_by_changing_only_the_import_line(aws, stack):
    practice.deploy(aws, stack)
    writes, program = len(aws.writes()), stack.folder / "__main__.py"
    before, after = (line[1:] for line in blocks("docs/migrating.md", "diff")[0].splitlines())

    stack.provider_command("migrate", "--yes")
    program.write_text(program.read_text().replace(before, after))

    assert stack.up("--refresh", preview=True).changes == {}
    assert aws.writes(writes) == []


@pytest.mark.full
def test_running_in_ci(aws, stack, tmp_path):
    stack.program(blocks("docs/first-cluster.md", "python")[0])
    (tmp_path / "token").write_text("a-token-from-the-pipeline")
    for key in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        del stack.environment[key]
    role = f"arn:aws:iam::{aws.id}:role/deploy"
    stack.environment |= {"AWS_ROLE_ARN": role, "AWS_WEB_IDENTITY_TOKEN_FILE": str(tmp_path / "token")}
    script = blocks("docs/ci.md", "sh")[0]
    preview, up, nightly = (found.split() for found in re.findall(r"^pulumi ([^#\n]*)", script, re.MULTILINE))

    for command in (preview, up, nightly):
        stack.pulumi(*command)

    [name] = aws.eks.list_clusters()["clusters"]
    aws.eks.tag_resource(resourceArn=aws.describe_cluster(name)["arn"], tags={"by": "hand"})
    stack.pulumi(*nightly, fails=True)
