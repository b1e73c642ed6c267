"""A security group and each of its rules manage themselves, and never touch what another resource added."""

import pytest

from harness.account import pages
from harness.plugin import Refused
from harness.values import edited

EVERYTHING = {"protocol": "-1", "fromPort": 0, "toPort": 0, "cidrBlocks": ["0.0.0.0/0"]}


@pytest.fixture
def group(resource, vpc):
    group = resource("ec2:SecurityGroup", "group")
    group.up({"vpcId": vpc.id})
    return group


@pytest.fixture
def rule(resource):
    return resource("ec2:SecurityGroupRule")


@pytest.fixture
def https(group):
    traffic = {"protocol": "tcp", "fromPort": 443, "toPort": 443}
    return {"securityGroupId": group.id, "type": "ingress", "cidrBlocks": ["10.0.0.0/16"], **traffic}


def rules(aws, group_id):
    in_group = [{"Name": "group-id", "Values": [group_id]}]
    found = pages(aws.ec2, "describe_security_group_rules", "SecurityGroupRules", Filters=in_group)
    return {rule["SecurityGroupRuleId"]: rule for rule in found}


def admit(aws, group_id, peer):
    permission = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": peer}]}
    made = aws.ec2.authorize_security_group_ingress(GroupId=group_id, IpPermissions=[permission])
    return made["SecurityGroupRules"][0]["SecurityGroupRuleId"]


def test_a_new_group_has_no_rules_even_where_it_is_born_with_two(aws, resource):
    vpc = aws.ec2.create_vpc(CidrBlock="10.1.0.0/16", AmazonProvidedIpv6CidrBlock=True)["Vpc"]["VpcId"]
    group = resource("ec2:SecurityGroup")
    aws.control.arm(
        "error", operation="RevokeSecurityGroupEgress", code="UnauthorizedOperation", message="No"
    )
    with pytest.raises(Refused, match="UnauthorizedOperation"):
        group.up({"vpcId": vpc})
    assert len(rules(aws, group.id)) == 2

    group.up({"vpcId": vpc})

    assert rules(aws, group.id) == {}


def test_rules_of_other_owners_survive_refresh_and_up(aws, vpc, group, rule, resource, https):
    outbound = resource("ec2:SecurityGroupRule", "outbound")
    outbound.up({"securityGroupId": group.id, "type": "egress", **EVERYTHING})
    rule.up(https)
    foreign = admit(aws, group.id, group.id)

    assert group.refresh().op == rule.refresh().op == "same"
    group.up({"vpcId": vpc.id, "tags": {"team": "platform"}})
    rule.destroy()

    assert rules(aws, group.id).keys() == {outbound.id, foreign}


def test_an_imported_group_keeps_its_outbound_rule(aws, resource):
    group = resource("ec2:SecurityGroup")
    program = group.adopt(aws.new_security_group())

    assert group.up(program | {"tags": {"team": "platform"}}).op == "update"

    assert [rule["CidrIpv4"] for rule in rules(aws, group.id).values()] == ["0.0.0.0/0"]


def test_a_name_that_is_taken_in_any_case_prints_the_import_command(aws, resource):
    taken = aws.ec2.create_security_group(GroupName="Nodes", Description="Theirs")["GroupId"]

    with pytest.raises(Refused, match=f"pulumi import eks-native:ec2:SecurityGroup 'subject' '{taken}'"):
        resource("ec2:SecurityGroup").up({"name": "nodes"})


def test_a_rule_that_exists_is_never_adopted_or_removed(aws, group, rule, resource, https):
    for port in (80, 81, 82):
        resource("ec2:SecurityGroupRule", f"port{port}").up(https | {"fromPort": port})
    rule.up(https | {"description": "Theirs"})
    twin = resource("ec2:SecurityGroupRule", "twin")

    with pytest.raises(Refused, match=f"pulumi import eks-native:ec2:SecurityGroupRule 'twin' '{rule.id}'"):
        twin.up(https | {"protocol": "6"})
    twin.up(https | {"toPort": 444})
    with pytest.raises(Refused, match=f"has the rule {rule.id} for this traffic and peer already"):
        twin.up(https)
    twin.destroy()

    assert rules(aws, group.id)[rule.id]["Description"] == "Theirs"


def test_another_peer_of_the_same_kind_keeps_the_rule_and_another_kind_comes_first(aws, group, rule, https):
    rule.up(https)
    id = rule.id

    rule.up(https | {"cidrBlocks": ["10.9.0.0/16"]})
    assert rules(aws, group.id)[id]["CidrIpv4"] == "10.9.0.0/16"

    writes = len(aws.writes())
    rule.up(edited(https, {"cidrBlocks": None, "self": True}))
    assert aws.writes(writes) == ["AuthorizeSecurityGroupIngress", "RevokeSecurityGroupIngress"]
    assert list(rules(aws, group.id)) == [rule.id]


def test_spellings_of_one_rule_are_no_diff(aws, group, rule):
    base = {"securityGroupId": group.id, "type": "ingress"}
    rule.up(base | {"protocol": "all", "self": True})

    for spelling in (
        {"protocol": "-1", "fromPort": 0, "toPort": 0, "self": True},
        {"protocol": -1, "fromPort": -1, "toPort": -1, "sourceSecurityGroupId": group.id},
        {"protocol": "ALL", "sourceSecurityGroupId": f"{aws.id}/{group.id}", "self": False},
    ):
        assert rule.up(base | spelling).op == rule.refresh().op == "same", spelling


def test_ports_with_a_protocol_that_has_none_warn_that_all_are_open(rule, https):
    assert "the rule covers every port" in rule.preview(https | {"protocol": "-1"}).warnings
    assert rule.preview(https | EVERYTHING).warnings == ""


MISTAKES = [
    ({"cidrBlocks": None}, "needs exactly one of cidrBlocks"),
    ({"self": True}, "needs exactly one of cidrBlocks"),
    ({"cidrBlocks": ["10.0.0.0/16", "10.1.0.0/16"]}, "cidrBlocks: a rule has one peer, not 2"),
    ({"cidrBlocks": ["10.0.0.0"]}, r"cidrBlocks\[0\]: expected an IPv4 CIDR block"),
    ({"protocol": "https"}, "protocol: expected tcp, udp"),
    ({"fromPort": None}, "fromPort: this protocol needs a number from 0 to 65535"),
    ({"toPort": 80}, "toPort: must not be less than fromPort"),
    ({"description": "It's <here>"}, "description: expected letters, digits"),
]


def test_a_mistake_is_named_before_anything_is_written(aws, rule, https):
    writes = len(aws.writes())
    for mistake, expected in MISTAKES:
        with pytest.raises(Refused, match=expected) as refusal:
            rule.up(edited(https, mistake))
        assert len(refusal.value.failures) == 1
    assert aws.writes(writes) == []


def test_a_rule_of_another_group_is_named_and_revoked_only_on_request(aws, vpc, group):
    other = aws.new_security_group()
    blocker, bystander = admit(aws, other, group.id), admit(aws, other, other)
    group.timeout = 2
    with pytest.raises(Refused, match=f"the rule {blocker} of {other}"):
        group.destroy()

    group.timeout = 0
    group.up({"vpcId": vpc.id, "revokeRulesOnDelete": True})
    group.destroy()

    assert rules(aws, other).keys() & {blocker, bystander} == {bystander}
