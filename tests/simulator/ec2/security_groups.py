"""Security groups. moto keeps each group's identity, for its VPCs and interfaces; the rules are ours.

The limits are from the EC2 API model, and the error codes from terraform-provider-aws.
"""

import re
from dataclasses import dataclass, field

from simulator import moto_bridge
from simulator.ec2 import tags
from simulator.ec2.filters import filtered
from simulator.ec2.network import Holds
from simulator.errors import AwsError
from simulator.operations import operation
from simulator.world import Call, Json, Scope, new_id

TEXT = re.compile(r"[a-zA-Z0-9 ._\-:/()#,@\[\]+=&;{}!$*]{0,255}")
ALL_TRAFFIC: Json = {"IpProtocol": "-1", "FromPort": -1, "ToPort": -1}

# Each kind of peer: its member in a rule, and its list and member in an IpPermission.
PEERS = (
    ("CidrIpv4", "IpRanges", "CidrIp"),
    ("CidrIpv6", "Ipv6Ranges", "CidrIpv6"),
    ("PrefixListId", "PrefixListIds", "PrefixListId"),
    ("ReferencedGroupId", "UserIdGroupPairs", "GroupId"),
)


@dataclass
class Group:
    id: str
    name: str
    description: str
    vpc_id: str
    # By ID. A rule has the members of a SecurityGroupRuleRequest, and IsEgress.
    rules: dict[str, Json] = field(default_factory=dict)
    built_in_rules: set[str] = field(default_factory=set)
    made_by_eks: bool = False

    def add_built_in_rule(self, rule: Json) -> None:
        rule_id = new_id("sgr")
        self.rules[rule_id] = rule
        self.built_in_rules.add(rule_id)

    def allow_itself(self) -> None:
        rule = ALL_TRAFFIC | {"IsEgress": False, "ReferencedGroupId": self.id}
        if not any(rule.items() <= existing.items() for existing in self.rules.values()):
            self.add_built_in_rule(rule)


@dataclass
class _Groups:
    by_id: dict[str, Group] = field(default_factory=dict)


def all_groups(scope: Scope) -> list[Group]:
    """Follows moto, which makes and deletes a default group with each VPC."""
    ec2, known = moto_bridge.ec2_backend(scope), scope.regional(_Groups).by_id
    live = ec2.describe_security_groups()
    for source in live:
        if source.id not in known:
            group = known[source.id] = Group(source.id, source.name, source.description, source.vpc_id)
            group.add_built_in_rule(ALL_TRAFFIC | {"IsEgress": True, "CidrIpv4": "0.0.0.0/0"})
            if ec2.vpcs[group.vpc_id].get_cidr_block_association_set(ipv6=True):
                group.add_built_in_rule(ALL_TRAFFIC | {"IsEgress": True, "CidrIpv6": "::/0"})
            if group.name == "default":
                group.allow_itself()
    return [known[source.id] for source in live]


def lookup(scope: Scope, group_id: str) -> Group | None:
    return next((group for group in all_groups(scope) if group.id == group_id), None)


def find(scope: Scope, group_id: str) -> Group:
    if not group_id.startswith("sg-"):
        raise AwsError("InvalidGroupId.Malformed", f'Invalid id: "{group_id}" (expecting "sg-...")')
    if group := lookup(scope, group_id):
        return group
    raise AwsError("InvalidGroup.NotFound", f"The security group '{group_id}' does not exist")


def find_by_name(scope: Scope, name: str) -> Group:
    """A name alone means a group of the default VPC."""
    vpc_id = moto_bridge.ec2_backend(scope).default_vpc.id
    for group in all_groups(scope):
        if (group.name, group.vpc_id) == (name, vpc_id):
            return group
    raise AwsError(
        "InvalidGroup.NotFound", f"The security group '{name}' does not exist in default VPC '{vpc_id}'"
    )


def named(call: Call) -> Group:
    if "GroupId" in call.params:
        return find(call, call.params["GroupId"])
    if "GroupName" in call.params:
        return find_by_name(call, call.params["GroupName"])
    raise AwsError("MissingParameter", "The request must contain the parameter groupName or groupId")


def owner_of_rule(scope: Scope, rule_id: str) -> Group:
    for group in all_groups(scope):
        if rule_id in group.rules:
            return group
    raise rule_not_found(rule_id)


def rule_not_found(rule_id: str) -> AwsError:
    return AwsError(
        "InvalidSecurityGroupRuleId.NotFound", f"The security group rule ID '{rule_id}' does not exist"
    )


def add_group(scope: Scope, name: str, description: str, vpc_id: str) -> Group:
    made = moto_bridge.ec2_backend(scope).create_security_group(name, description, vpc_id, force=True)
    return find(scope, made.id)


def is_in_use(scope: Scope, group: Group) -> bool:
    """A network interface holds a group, and so does a rule of another group."""
    ec2 = moto_bridge.ec2_backend(scope)
    rules = [rule for other in all_groups(scope) if other is not group for rule in other.rules.values()]
    return (
        scope.regional(Holds).holds(group.id)
        or any(rule.get("ReferencedGroupId") == group.id for rule in rules)
        or any(held.id == group.id for interface in ec2.enis.values() for held in interface.group_set)
    )


def remove_group(scope: Scope, group: Group) -> None:
    moto_bridge.ec2_backend(scope).delete_security_group(group_id=group.id)
    for resource_id in (group.id, *group.rules):
        tags.forget(scope, resource_id)


def release(scope: Scope, group_id: str) -> None:
    """EKS deletes a group that it made. One that is still in use stays behind (field reports)."""
    if group := lookup(scope, group_id):
        group.made_by_eks = False
        if not is_in_use(scope, group):
            remove_group(scope, group)


def _permissions(scope: Scope, group: Group, egress: bool) -> list[Json]:
    merged: dict[tuple[str, int, int], Json] = {}
    for rule in group.rules.values():
        if rule["IsEgress"] != egress:
            continue
        key = rule["IpProtocol"], rule["FromPort"], rule["ToPort"]
        ports = {"FromPort": key[1], "ToPort": key[2]} if key[0] in ("tcp", "udp", "icmp", "icmpv6") else {}
        permission = merged.setdefault(key, {"IpProtocol": key[0]} | ports | {p[1]: [] for p in PEERS})
        for member, listing, name in PEERS:
            if member in rule:
                owner = {"UserId": scope.account.id} if name == "GroupId" else {}
                permission[listing].append(
                    {name: rule[member], "Description": rule.get("Description")} | owner
                )
    return list(merged.values())


def _describe(scope: Scope, group: Group) -> Json:
    return {
        "GroupId": group.id,
        "GroupName": group.name,
        "Description": group.description,
        "VpcId": group.vpc_id,
        "OwnerId": scope.account.id,
        "SecurityGroupArn": scope.arn("ec2", f"security-group/{group.id}"),
        "IpPermissions": _permissions(scope, group, egress=False),
        "IpPermissionsEgress": _permissions(scope, group, egress=True),
        "Tags": tags.listed(scope, group.id) or None,
    }


@operation("ec2", without=("MaxRules",))
def create_security_group(call: Call) -> Json:
    ec2, initial_tags = moto_bridge.ec2_backend(call), tags.specified(call, "security-group")
    name, description = call.params["GroupName"], call.params["Description"]
    vpc_id = call.params.get("VpcId", ec2.default_vpc.id)
    for member, text in (("name", name), ("description", description)):
        if not text or not TEXT.fullmatch(text):
            message = f"Invalid security group {member}. It must match {TEXT.pattern} and not be empty."
            raise AwsError("InvalidParameterValue", message)
    if name.startswith("sg-") or name == "default":
        raise AwsError("InvalidParameterValue", "Group names may not be 'default' or in the format sg-*.")
    if vpc_id not in ec2.vpcs:
        raise AwsError("InvalidVpcID.NotFound", f"The vpc ID '{vpc_id}' does not exist")
    if any((group.name.lower(), group.vpc_id) == (name.lower(), vpc_id) for group in all_groups(call)):
        raise AwsError(
            "InvalidGroup.Duplicate", f"The security group '{name}' already exists for VPC '{vpc_id}'"
        )
    group = add_group(call, name, description, vpc_id)
    tags.of(call, group.id).update(initial_tags)
    view = _describe(call, group)
    return {member: view[member] for member in ("GroupId", "SecurityGroupArn", "Tags")}


@operation("ec2")
def describe_security_groups(call: Call) -> Json:
    def referenced(permissions: list[Json]) -> list[str]:
        return [pair["GroupId"] for permission in permissions for pair in permission["UserIdGroupPairs"]]

    wanted = [find(call, group_id) for group_id in call.params.get("GroupIds", [])]
    wanted += [find_by_name(call, name) for name in call.params.get("GroupNames", [])]
    views = filtered(
        call,
        [_describe(call, group) for group in wanted or all_groups(call)],
        {
            "group-id": "GroupId",
            "group-name": "GroupName",
            "description": "Description",
            "vpc-id": "VpcId",
            "owner-id": "OwnerId",
            "ip-permission.group-id": lambda view: referenced(view["IpPermissions"]),
            "egress.ip-permission.group-id": lambda view: referenced(view["IpPermissionsEgress"]),
        },
    )
    return {"SecurityGroups": views}


@operation("ec2")
def delete_security_group(call: Call) -> Json:
    group = named(call)
    if group.name == "default":
        raise AwsError(
            "CannotDelete", f'the specified group: "{group.id}" name: "default" cannot be deleted by a user'
        )
    if is_in_use(call, group):
        raise AwsError("DependencyViolation", f"resource {group.id} has a dependent object")
    remove_group(call, group)
    return {"Return": True, "GroupId": group.id}


@operation("ec2")
def delete_vpc(call: Call) -> Json:
    vpc_id = call.params["VpcId"]
    if any(group.vpc_id == vpc_id and group.name != "default" for group in all_groups(call)):
        raise AwsError("DependencyViolation", f"The vpc '{vpc_id}' has dependencies and cannot be deleted.")
    return moto_bridge.forward(call)
