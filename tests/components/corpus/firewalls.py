"""Programs about security groups."""

from components.corpus.deployed import Deployed
from components.corpus.row import Row, Step
from harness.account import pages, tag_map
from harness.values import Json

EXTRA_GROUPS = """
    role = node_role("nodes")
    cluster = Cluster("main", **NO_NODES, instance_roles=[role])
    custom, other = (ec2.SecurityGroup(name, vpc_id=cluster.core.vpc_id) for name in ("custom", "other"))
    ssh = {"type": "ingress", "protocol": "tcp", "from_port": 22, "to_port": 22}
    ec2.SecurityGroupRule("office", security_group_id=custom.id, cidr_blocks=["203.0.113.0/24"], **ssh)
    ec2.SecurityGroupRule(
        "bastion", security_group_id=cluster.node_security_group_id, source_security_group_id=custom.id, **ssh
    )
    NodeGroupV2(
        "workers",
        cluster=cluster,
        instance_profile=iam.InstanceProfile("nodes", role=role.name),
        node_security_group=cluster.node_security_group,
        cluster_ingress_rule=cluster.eks_cluster_ingress_rule,
        extra_node_security_groups=[custom, as_output(other)],
    )
"""


def the_nodes_are_in_all_three_groups(deployed: Deployed) -> None:
    nodes, custom, other = map(deployed.security_group, ("main-nodeSecurityGroup", "custom", "other"))
    assert sorted(deployed.self_managed("workers").interface["Groups"]) == sorted([nodes, custom, other])
    assert deployed.rules(custom) == {("in", 22, "203.0.113.0/24")}
    control_plane = deployed.security_group("main-eksClusterSecurityGroup")
    assert deployed.rules(nodes) == {
        ("in", 22, custom),
        ("in", -1, nodes),
        ("in", -1, group_of_eks(deployed)),
        ("in", 443, control_plane),
        ("in", 1025, control_plane),
        ("out", -1, "0.0.0.0/0"),
    }


def group_of_eks(deployed: Deployed) -> str:
    return deployed.cluster()["resourcesVpcConfig"]["clusterSecurityGroupId"]


def what_eks_made(deployed: Deployed) -> Json:
    """The group, and the IDs of the two rules with which it began."""
    ec2, id = deployed.aws.ec2, group_of_eks(deployed)
    [group] = ec2.describe_security_groups(GroupIds=[id])["SecurityGroups"]
    of_group = [{"Name": "group-id", "Values": [id]}]
    rules = pages(ec2, "describe_security_group_rules", "SecurityGroupRules", Filters=of_group)
    [inward] = (
        rule for rule in rules if not rule["IsEgress"] and rule["ReferencedGroupInfo"]["GroupId"] == id
    )
    [outward] = (rule for rule in rules if rule["IsEgress"] and "CidrIpv4" in rule)
    tags = {key: value for key, value in tag_map(group["Tags"]).items() if not key.startswith("aws:")}
    return {
        "GROUP_ID": id,
        "GROUP": {"name": group["GroupName"], "description": group["Description"], "tags": tags},
        "INWARD": inward["SecurityGroupRuleId"],
        "OUTWARD": outward["SecurityGroupRuleId"],
    }


DEFAULT_CLUSTER = """
    Cluster("main")
"""
# EKS deletes the group with the cluster.
ITS_GROUP = """
    ec2.SecurityGroup("made", **GROUP, opts=pulumi.ResourceOptions(import_=GROUP_ID, retain_on_delete=True))
"""
ITS_RULES = """
    every = {"security_group_id": GROUP_ID, "protocol": "-1", "from_port": 0, "to_port": 0}
    inward, outward = (pulumi.ResourceOptions(import_=id) for id in (INWARD, OUTWARD))
    ec2.SecurityGroupRule("in", type="ingress", self=True, **every, opts=inward)
    ec2.SecurityGroupRule("out", type="egress", cidr_blocks=["0.0.0.0/0"], **every, opts=outward)
"""


def it_has_the_rules_of_eks(deployed: Deployed) -> None:
    group = group_of_eks(deployed)
    assert deployed.rules(group) > {("in", -1, group), ("out", -1, "0.0.0.0/0")}


def importing_changes_nothing(deployed: Deployed) -> None:
    assert (deployed.security_group("made"), deployed.writes) == (group_of_eks(deployed), [])


def only_the_rule_for_self_managed_nodes_is_left(deployed: Deployed) -> None:
    assert deployed.rules(group_of_eks(deployed)) == {
        ("in", -1, deployed.security_group("main-nodeSecurityGroup"))
    }


NO_GROUPS = """
    cluster = Cluster("main", **NO_NODES, authentication_mode="API", skip_default_security_groups=True)
    ManagedNodeGroup("nodes", cluster=cluster)
    made = [cluster.cluster_security_group, cluster.node_security_group, cluster.eks_cluster_ingress_rule]
    pulumi.export("absent", [output.apply(lambda resource: resource is None) for output in made])
"""


def there_is_only_the_group_of_eks(deployed: Deployed) -> None:
    assert deployed.all_of("ec2:security-group") == deployed.all_of("ec2:security-group-rule") == []
    assert deployed.cluster()["resourcesVpcConfig"]["securityGroupIds"] == []
    assert deployed.managed("nodes").managed["status"] == "ACTIVE"
    assert deployed.stack.outputs()["absent"] == [True, True, True]


ROWS = [
    Row("extra-sg extra-sg-go", Step(EXTRA_GROUPS, the_nodes_are_in_all_three_groups)),
    Row(
        "modify-default-eks-sg",
        Step(DEFAULT_CLUSTER, it_has_the_rules_of_eks),
        Step(DEFAULT_CLUSTER + ITS_GROUP + ITS_RULES, importing_changes_nothing, given=what_eks_made),
        Step(DEFAULT_CLUSTER + ITS_GROUP, only_the_rule_for_self_managed_nodes_is_left),
    ),
    Row("skip-default-security-groups", Step(NO_GROUPS, there_is_only_the_group_of_eks)),
]
