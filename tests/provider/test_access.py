"""Access entries and their policies: who owns them, and what must survive a change."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.account import pages
from harness.plugin import Refused
from harness.resource import Resource
from harness.values import UNKNOWN
from harness.waiting import until

POLICIES = "arn:aws:eks::aws:cluster-access-policy"
ADMIN = f"{POLICIES}/AmazonEKSClusterAdminPolicy"
EVERYWHERE = {"type": "cluster", "namespaces": []}
# More than a page of them.
GRANTS = {
    f"{POLICIES}/AmazonEKSViewPolicy": EVERYWHERE,
    f"{POLICIES}/AmazonEKSEditPolicy": {"type": "namespace", "namespaces": ["shop", "team-*"]},
    f"{POLICIES}/AmazonEKSAutoNodePolicy": EVERYWHERE,
}


@pytest.fixture
def entry(resource):
    return resource("eks:AccessEntry")


@pytest.fixture
def who(aws):
    return {"clusterName": aws.cluster, "principalArn": aws.role}


@pytest.fixture
def granted(aws, entry, who):
    """An entry of type STANDARD with GRANTS."""
    entry.up(who | {"kubernetesGroups": ["viewers"], "tags": {"team": "platform"}})
    for policy, scope in GRANTS.items():
        aws.eks.associate_access_policy(**who, policyArn=policy, accessScope=scope)
    return entry


def grants(aws, who):
    found = pages(aws.eks, "list_associated_access_policies", "associatedAccessPolicies", **who)
    return {item["policyArn"]: item["accessScope"] for item in found}


def live(aws, who):
    return aws.eks.describe_access_entry(**who)["accessEntry"]


def cluster_program(aws, **access):
    access_config = {"authenticationMode": "API"} | access
    return {"roleArn": aws.role, "vpcConfig": {"subnetIds": aws.vpc.private}, "accessConfig": access_config}


def test_a_change_of_type_is_an_update_that_keeps_the_policies(aws, granted, who):
    for_nodes = who | {"type": "EC2", "tags": {"team": "nodes"}}

    previewed = granted.preview(for_nodes)
    granted.up(for_nodes)

    assert previewed.op == "update"
    assert "no access for a few seconds" in previewed.warnings
    assert (live(aws, who)["type"], live(aws, who)["tags"]) == ("EC2", {"team": "nodes"})
    assert grants(aws, who) == GRANTS
    assert granted.refresh().op == granted.preview(for_nodes).op == "same"


def test_policies_that_could_not_be_restored_come_back_with_the_next_up(aws, start_plugin, granted, who):
    aws.control.arm("error", operation="AssociateAccessPolicy", code="InvalidRequestException", message="No")
    with pytest.raises(Refused, match="The next `pulumi up` restores"):
        granted.up(who | {"type": "EC2"})
    assert grants(aws, who) == {}
    assert "tags" not in granted.outputs

    granted.plugin = start_plugin()
    granted.up(who | {"type": "EC2"})

    assert grants(aws, who) == GRANTS
    assert live(aws, who)["tags"] == {}


def test_a_cancellation_between_the_delete_and_the_create_loses_nothing(
    aws, plugin, start_plugin, granted, who
):
    aws.control.arm("slow", operation="DeleteAccessEntry", seconds=2)
    with ThreadPoolExecutor() as pool:
        changing = pool.submit(granted.up, who | {"type": "EC2"})
        until(
            lambda: (
                who["principalArn"]
                not in pages(aws.eks, "list_access_entries", "accessEntries", clusterName=aws.cluster)
            )
        )
        plugin.call("Cancel")
    assert isinstance(changing.exception(), Refused)

    granted.plugin = start_plugin()
    granted.up(who | {"type": "EC2"})

    assert (live(aws, who)["type"], grants(aws, who)) == ("EC2", GRANTS)


def test_an_entry_whose_new_type_is_refused_is_put_back(aws, granted, who):
    aws.control.arm("error", operation="CreateAccessEntry", code="InvalidParameterException", message="No")

    with pytest.raises(Refused, match="put back as it was"):
        granted.up(who | {"type": "EC2"})

    found = live(aws, who)
    assert (found["type"], found["kubernetesGroups"]) == ("STANDARD", ["viewers"])
    assert (found["tags"], grants(aws, who)) == ({"team": "platform"}, GRANTS)


def test_a_type_that_would_drop_the_policies_is_refused_before_any_write(aws, granted, who):
    writes = len(aws.writes())

    with pytest.raises(Refused, match="EC2_LINUX takes no policies"):
        granted.up(who | {"type": "EC2_LINUX"})

    assert aws.writes(writes) == []


def test_generated_names_are_outputs_and_are_never_sent_back(aws, entry, who):
    entry.up(who | {"type": "EC2_LINUX"})
    assert entry.outputs["userName"] == "system:node:{{EC2PrivateDNSName}}"
    assert entry.outputs["kubernetesGroups"] == ["system:nodes"]

    entry.up(who | {"type": "EC2_WINDOWS"})
    entry.up(who)
    entry.up(who | {"kubernetesGroups": ["viewers"]})

    calls = aws.control.calls("CreateAccessEntry") + aws.control.calls("UpdateAccessEntry")
    assert [call["params"].get("username") for call in calls if not call["error"]] == [None] * 4
    assert entry.outputs["userName"].endswith("/{{SessionName}}")


def test_an_unknown_principal_is_a_possible_replacement_and_then_nothing(aws, entry, who):
    entry.up(who)
    writes = len(aws.writes())

    assert entry.preview(who | {"principalArn": UNKNOWN}).op == "replace"
    assert (entry.up(who).op, aws.writes(writes)) == ("same", [])


@pytest.mark.parametrize("as_role", [False, True], ids=["user", "role"])
def test_the_creators_access_is_taken_over_once_in_the_run_that_creates_the_cluster(
    aws, start_plugin, as_role
):
    creator = aws.new_role() if as_role else f"arn:aws:iam::{aws.id}:user/simulator"
    plugin = start_plugin({"assumeRoles": [{"roleArn": creator}]} if as_role else {})
    cluster, entry = Resource(plugin, "eks:Cluster"), Resource(plugin, "eks:AccessEntry")
    cluster.up(cluster_program(aws))
    who = {"clusterName": cluster.id, "principalArn": creator}
    admin = who | {"policyArn": ADMIN, "accessScope": {"type": "cluster"}}

    step = entry.up(who | {"kubernetesGroups": ["deployers"]})
    Resource(plugin, "eks:AccessPolicyAssociation").up(admin)

    assert "takes over the entry that EKS has just made" in step.warnings
    assert (live(aws, who)["kubernetesGroups"], grants(aws, who)) == (["deployers"], {ADMIN: EVERYWHERE})
    for token, inputs in (("eks:AccessEntry", who), ("eks:AccessPolicyAssociation", admin)):
        with pytest.raises(Refused, match="pulumi import"):
            Resource(plugin, token, "second").up(inputs)


def test_the_creators_entry_in_an_earlier_cluster_must_be_imported(aws, entry):
    creator = f"arn:aws:iam::{aws.id}:user/simulator"

    with pytest.raises(Refused) as refusal:
        entry.up({"clusterName": aws.cluster, "principalArn": creator})

    assert f"pulumi import eks-native:eks:AccessEntry 'subject' '{aws.cluster}:{creator}'" in str(
        refusal.value
    )
    assert entry.state is None


def test_an_entry_for_the_creator_that_eks_did_not_make_must_be_imported(aws, resource, entry):
    cluster = resource("eks:Cluster")
    cluster.up(cluster_program(aws, bootstrapClusterCreatorAdminPermissions=False))
    who = {"clusterName": cluster.id, "principalArn": f"arn:aws:iam::{aws.id}:user/simulator"}
    aws.eks.create_access_entry(**who)

    with pytest.raises(Refused, match="pulumi import"):
        entry.up(who)


def test_what_must_come_first_is_named(aws, resource, entry):
    cluster = aws.new_cluster(accessConfig={"authenticationMode": "CONFIG_MAP"})
    with pytest.raises(Refused, match="authenticationMode to API_AND_CONFIG_MAP"):
        entry.up({"clusterName": cluster, "principalArn": aws.role})

    grant = {"principalArn": aws.role, "policyArn": ADMIN, "accessScope": {"type": "cluster"}}
    with pytest.raises(Refused, match="needs an AccessEntry first"):
        resource("eks:AccessPolicyAssociation").up(grant | {"clusterName": aws.cluster})
