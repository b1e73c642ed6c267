"""`pulumi import --from eks-native` takes a cluster whole, and the program that it writes changes nothing."""

import base64
from collections import Counter

import pytest

from adoption import first_edits, foreign
from harness.account import pages
from harness.stack import ENGINES
from harness.waiting import until
from witness.terraform import EVERYTHING, Terraform


def adopt(stack, cluster, *flags):
    command = ("import", "--yes", "--skip-preview", "--from=eks-native", "--generate-code=false")
    return stack.pulumi(*command, cluster, "--", "--program=__main__.py", *flags)


def kinds(stack):
    types = (state["type"] for state in stack.resources().values())
    return Counter(kind.removeprefix("eks-native:") for kind in types if kind.startswith("eks-native:"))


def assert_at_rest(aws, stack, writes):
    previewed = stack.preview("--expect-no-changes")
    assert (previewed.changes, previewed.said("warning")) == ({}, "")
    assert stack.refresh("--expect-no-changes").changes == {}
    assert aws.writes(writes) == []


def assert_an_edit_is_one_update(aws, stack, cluster):
    program, writes = stack.folder / "__main__.py", len(aws.writes())
    declared = f'eks.Cluster("{cluster}-cluster",'
    assert program.read_text().count(declared) == 1
    program.write_text(
        program.read_text().replace(declared, f"{declared} deletion_protection=not {cluster == 'witness'},")
    )

    assert stack.up().changes == {f"{cluster}-cluster": "update"}
    assert aws.writes(writes) == ["UpdateClusterConfig"]


@pytest.mark.full
@pytest.mark.parametrize("engine", ENGINES)
def test_a_cluster_as_eksctl_leaves_it(aws, stack):
    cluster = foreign.as_eksctl(aws)
    writes = len(aws.writes())

    said = adopt(stack, cluster)

    assert kinds(stack) == {
        **{
            "eks:Cluster": 1,
            "eks:NodeGroup": 1,
            "eks:Addon": 1,
            "autoscaling:Group": 1,
            "ec2:LaunchTemplate": 2,
        },
        **{"iam:Role": 3, "iam:InstanceProfile": 1, "iam:OpenIdConnectProvider": 1},
        **{"ec2:SecurityGroup": 2, "ec2:SecurityGroupRule": 6},
    }
    assert (
        "deleting the stack eksctl-shop-cluster still deletes them" in said
        and "aws-auth ConfigMap is not looked at" in said
    )
    program = (stack.folder / "__main__.py").read_text()
    assert [
        word
        for word in ("aws:cloudformation", "desired_", "max_session", "instance_refresh", "support_type")
        if word in program
    ] == []
    assert_at_rest(aws, stack, writes)
    assert_an_edit_is_one_update(aws, stack, cluster)


def test_user_data_survives_the_generated_program_byte_for_byte(aws, stack):
    adopt(stack, foreign.as_eksctl(aws))
    program = stack.folder / "__main__.py"

    program.write_text(
        program.read_text().replace("metadata_options=", "description='Edited', metadata_options=")
    )
    stack.up()

    for name, content in (("web", foreign.MIME), ("batch", foreign.GZIPPED)):
        named = {"LaunchTemplateName": f"eksctl-shop-nodegroup-{name}", "Versions": ["2"]}
        [version] = aws.ec2.describe_launch_template_versions(**named)["LaunchTemplateVersions"]
        assert base64.b64decode(version["LaunchTemplateData"]["UserData"]) == content


def test_the_program_that_pulumi_writes_changes_nothing_either(aws, stack):
    cluster = first_edits.running_cluster(aws)

    said = stack.pulumi(
        "import", "--yes", "--skip-preview", "--out=__main__.py", "--from", "eks-native", cluster
    )

    assert "nodes and add-ons do not follow their cluster or template" in said
    assert stack.preview("--expect-no-changes").changes == {}


@pytest.mark.full
def test_a_cluster_with_auto_mode(aws, stack):
    cluster = foreign.with_auto_mode(aws)
    writes = len(aws.writes())

    adopt(stack, cluster)

    assert kinds(stack) == {
        "eks:Cluster": 1,
        "eks:Addon": 1,
        "iam:Role": 2,
        "eks:AccessEntry": 1,
        "eks:AccessPolicyAssociation": 2,
    }
    assert_at_rest(aws, stack, writes)
    assert_an_edit_is_one_update(aws, stack, cluster)


@pytest.mark.full
def test_a_cluster_that_terraform_made(aws, stack, tmp_path):
    Terraform(EVERYTHING, tmp_path / "terraform", aws.control).apply(edited=False)
    writes = len(aws.writes())

    said = adopt(stack, "witness")

    assert kinds(stack) == {
        **{
            "eks:Cluster": 1,
            "eks:NodeGroup": 2,
            "eks:Addon": 2,
            "eks:FargateProfile": 2,
            "eks:Capability": 1,
        },
        **{"eks:AccessEntry": 2, "eks:AccessPolicyAssociation": 1, "eks:PodIdentityAssociation": 1},
        **{"eks:IdentityProviderConfig": 1, "autoscaling:Group": 1, "ec2:LaunchTemplate": 2},
        **{"iam:Role": 7, "iam:InstanceProfile": 1, "iam:OpenIdConnectProvider": 1},
        **{"ec2:SecurityGroup": 1, "ec2:SecurityGroupRule": 2},
    }
    assert "iam:Role witness-cluster is shared with the cluster witness-auto-off and" in said
    assert_at_rest(aws, stack, writes)
    program = stack.folder / "__main__.py"
    program.write_text(program.read_text().replace("deletion_protection=True,", ""))
    assert_an_edit_is_one_update(aws, stack, "witness")


@pytest.mark.parametrize(("groups", "entries"), [(3, 7), pytest.param(30, 300, marks=pytest.mark.full)])
def test_a_large_cluster_is_adopted_whole(aws, stack, groups, entries):
    cluster = aws.new_cluster(name="large")
    for number in range(groups):
        foreign.node_group(aws, cluster, f"pool{number}", aws.role, wait=False)
    for number in range(entries):
        foreign.entry(aws, cluster, f"arn:aws:iam::210987654321:role/team{number}", "View")
    names = pages(aws.eks, "list_nodegroups", "nodegroups", clusterName=cluster)
    until(lambda: all(aws.describe_node_group(f"{cluster}:{name}")["status"] == "ACTIVE" for name in names))
    writes = len(aws.writes())

    adopt(stack, cluster)

    counts = {"eks:NodeGroup": groups, "eks:AccessEntry": entries, "eks:AccessPolicyAssociation": entries}
    assert kinds(stack) == {"eks:Cluster": 1, "iam:Role": 1} | counts
    assert stack.preview("--expect-no-changes").changes == {}
    assert aws.writes(writes) == []


def test_discovery_connects_as_the_stack_says(aws, stack):
    cluster, elsewhere = aws.cluster, "ACCOUNT111122223333"
    stack.environment |= {
        "AWS_REGION": "eu-west-1",
        "AWS_DEFAULT_REGION": "eu-west-1",
        "AWS_ACCESS_KEY_ID": elsewhere,
    }
    stack.configure({"eks-native:region": aws.region, "eks-native:accessKey": aws.control.access_key})
    stack.pulumi("config", "set", "--secret", "eks-native:secretKey", "simulated")

    adopt(stack, cluster, "--exclude", "iam")

    assert kinds(stack) == {"eks:Cluster": 1}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((), "<CLUSTER>"),
        (("absent",), "there is no cluster absent in account"),
        (("absent", "--", "--region=eu-west-1"), "the stack does not connect to account"),
    ],
)
def test_a_mistake_is_named_and_imports_nothing(aws, stack, arguments, expected):
    stack.configure({"eks-native:region": aws.region})

    said = stack.pulumi("import", "--yes", "--from", "eks-native", *arguments, fails=True)

    assert expected in said
    assert "eks-native:eks" not in stack.checkpoint()


def test_a_region_that_is_set_only_for_pulumi_aws_stops_discovery(aws, stack):
    stack.configure({"aws:region": "eu-west-1"})

    said = stack.pulumi("import", "--yes", "--from", "eks-native", aws.cluster, fails=True)

    assert "pulumi config set eks-native:region eu-west-1" in said


def test_the_file_of_discover_imports_the_same(aws, stack, discover):
    cluster = foreign.with_auto_mode(aws)
    discover(
        cluster, "--out", "import.json", "--stack=test", environment=stack.environment, folder=stack.folder
    )

    stack.pulumi("import", "--yes", "--skip-preview", "--file=import.json", "--out=__main__.py")

    imported = {
        name: state["id"]
        for name, state in stack.resources().items()
        if state["type"].startswith("eks-native:")
    }
    assert imported == {name: id for name, (_, id) in discover(cluster).names.items()}
    assert stack.preview("--expect-no-changes").changes == {}
