"""Security group rules, one peer each. The limits are from the EC2 API model."""

import ipaddress

from simulator import moto_bridge
from simulator.ec2 import security_groups, tags
from simulator.ec2.filters import filtered
from simulator.ec2.security_groups import PEERS, TEXT, Group
from simulator.errors import AwsError
from simulator.operations import operation
from simulator.world import Call, Json, Scope, new_id

# That these numbers read back as names is unverified.
_PROTOCOL_NAMES = {"1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6", "all": "-1"}
_BY_NAME = ("SourceSecurityGroupName", "SourceSecurityGroupOwnerId")
# The default quota, for each direction and IP version (Amazon VPC User Guide).
_MAX_RULES = 60


def _invalid(message: str) -> AwsError:
    return AwsError("InvalidParameterValue", message)


def _traffic(source: Json) -> Json:
    protocol = source.get("IpProtocol", "").lower()
    protocol = _PROTOCOL_NAMES.get(protocol, protocol)
    low, high = source.get("FromPort"), source.get("ToPort")
    if protocol in ("tcp", "udp"):
        if low is None or high is None:
            raise _invalid("Invalid value for portRange. Must specify both from and to ports with TCP/UDP.")
        if not 0 <= low <= high <= 65535:
            raise _invalid(f"Invalid TCP/UDP port range({low}:{high})")
    elif protocol in ("icmp", "icmpv6"):
        low, high = (-1 if port is None else port for port in (low, high))
        if not (-1 <= low <= 255 and -1 <= high <= 255):
            raise _invalid(f"ICMP type ({low}) or code ({high}) out of range")
    elif protocol == "-1" or (protocol.isdecimal() and int(protocol) <= 255):
        low = high = -1
    else:
        raise _invalid(f"Invalid value '{protocol}' for IP protocol. Unknown protocol.")
    return {"IpProtocol": protocol, "FromPort": low, "ToPort": high}


def _peer(scope: Scope, group: Group, member: str, value: str) -> str:
    if member == "ReferencedGroupId":
        if security_groups.find(scope, value).vpc_id != group.vpc_id:
            raise AwsError(
                "InvalidGroup.NotFound", "You have specified two resources that belong to different networks."
            )
        return value
    if member == "PrefixListId":
        if value not in moto_bridge.ec2_backend(scope).managed_prefix_lists:
            raise AwsError("InvalidPrefixListID.NotFound", f"The prefix list ID '{value}' does not exist")
        return value
    try:
        # EC2 clears the host bits.
        network = ipaddress.ip_network(value, strict=False)
    except ValueError:
        network = None
    if network is None or "/" not in value or member != f"CidrIpv{network.version}":
        raise _invalid(f"CIDR block {value} is malformed")
    return str(network)


def _rule(scope: Scope, group: Group, source: Json, egress: bool) -> Json:
    """The stored form of a SecurityGroupRuleRequest."""
    peers = [member for member, _, _ in PEERS if member in source]
    if len(peers) != 1:
        raise _invalid("A rule needs exactly one of CidrIpv4, CidrIpv6, PrefixListId and ReferencedGroupId.")
    if not TEXT.fullmatch(source.get("Description", "")):
        raise _invalid(f"Invalid rule description. It must match {TEXT.pattern}")
    peer = {peers[0]: _peer(scope, group, peers[0], source[peers[0]])}
    return _traffic(source) | peer | {"IsEgress": egress, "Description": source.get("Description") or None}


def _requested(call: Call, group: Group, egress: bool) -> list[Json]:
    permissions = list(call.params.get("IpPermissions", []))
    if "IpProtocol" in call.params:
        ranges = [call.pick("CidrIp")] if "CidrIp" in call.params else []
        permissions.append(call.pick("IpProtocol", "FromPort", "ToPort") | {"IpRanges": ranges})
    rules = []
    for permission in permissions:
        for member, listing, name in PEERS:
            for peer in permission.get(listing, []):
                if name not in peer and "GroupName" in peer:
                    peer[name] = security_groups.find_by_name(call, peer["GroupName"]).id
                rules.append(_rule(call, group, permission | peer | {member: peer.get(name, "")}, egress))
    if not rules:
        raise AwsError("MissingParameter", "The request must contain at least one permission with a peer")
    return rules


def _identity(rule: Json) -> frozenset[tuple[str, object]]:
    return frozenset((name, value) for name, value in rule.items() if name != "Description")


def _store(group: Group, changed: dict[str, Json]) -> None:
    rules = group.rules | changed
    if len({_identity(rule) for rule in rules.values()}) < len(rules):
        raise AwsError("InvalidPermission.Duplicate", f"the specified rule already exists in {group.id}")
    for egress in (False, True):
        for other_version in ("CidrIpv4", "CidrIpv6"):
            if sum(r["IsEgress"] == egress and other_version not in r for r in rules.values()) > _MAX_RULES:
                message = "The maximum number of rules per security group has been reached."
                raise AwsError("RulesPerSecurityGroupLimitExceeded", message)
    group.rules = rules


def _describe(scope: Scope, group: Group, rule_id: str) -> Json:
    rule = dict(group.rules[rule_id])
    if referenced := rule.pop("ReferencedGroupId", None):
        rule["ReferencedGroupInfo"] = {"GroupId": referenced, "UserId": scope.account.id}
    return rule | {
        "SecurityGroupRuleId": rule_id,
        "SecurityGroupRuleArn": scope.arn("ec2", f"security-group-rule/{rule_id}"),
        "GroupId": group.id,
        "GroupOwnerId": scope.account.id,
        "Tags": tags.listed(scope, rule_id),
    }


def _require(group: Group, rule_id: str, egress: bool | None = None) -> Json:
    if rule_id not in group.rules or egress not in (None, group.rules[rule_id]["IsEgress"]):
        raise security_groups.rule_not_found(rule_id)
    return group.rules[rule_id]


def _matching(group: Group, rule: Json) -> str | None:
    return next((rule_id for rule_id, r in group.rules.items() if _identity(r) == _identity(rule)), None)


def _no_such_permission() -> AwsError:
    return AwsError("InvalidPermission.NotFound", "The specified rule does not exist in this security group.")


def _authorize(call: Call, egress: bool) -> Json:
    group, initial_tags = security_groups.named(call), tags.specified(call, "security-group-rule")
    added = {new_id("sgr"): rule for rule in _requested(call, group, egress)}
    _store(group, added)
    for rule_id in added:
        tags.of(call, rule_id).update(initial_tags)
    return {"Return": True, "SecurityGroupRules": [_describe(call, group, rule_id) for rule_id in added]}


def _revoke(call: Call, egress: bool) -> Json:
    group = security_groups.named(call)
    found: list[str | None] = call.params.get("SecurityGroupRuleIds") or [
        _matching(group, rule) for rule in _requested(call, group, egress)
    ]
    # In a default VPC a rule that does not match is no error (EC2 API model).
    if None in found and group.vpc_id != moto_bridge.ec2_backend(call).default_vpc.id:
        raise _no_such_permission()
    revoked = {rule_id: _require(group, rule_id, egress) for rule_id in found if rule_id}
    for rule_id in revoked:
        del group.rules[rule_id]
        tags.forget(call, rule_id)
    return {
        "Return": True,
        "UnknownIpPermissions": call.params.get("IpPermissions") if None in found else None,
        "RevokedSecurityGroupRules": [
            r | {"SecurityGroupRuleId": i, "GroupId": group.id} for i, r in revoked.items()
        ],
    }


def _update_descriptions(call: Call, egress: bool) -> Json:
    group, changed = security_groups.named(call), {}
    for item in call.params.get("SecurityGroupRuleDescriptions", []):
        rule = _require(group, item.get("SecurityGroupRuleId", ""), egress)
        described = rule | {"Description": item.get("Description", "")}
        changed[item["SecurityGroupRuleId"]] = _rule(call, group, described, egress)
    for rule in [] if changed else _requested(call, group, egress):
        if not (rule_id := _matching(group, rule)):
            raise _no_such_permission()
        changed[rule_id] = rule
    _store(group, changed)
    return {"Return": True}


@operation("ec2", without=_BY_NAME)
def authorize_security_group_ingress(call: Call) -> Json:
    return _authorize(call, egress=False)


@operation("ec2", without=_BY_NAME)
def authorize_security_group_egress(call: Call) -> Json:
    return _authorize(call, egress=True)


@operation("ec2", without=_BY_NAME)
def revoke_security_group_ingress(call: Call) -> Json:
    return _revoke(call, egress=False)


@operation("ec2", without=_BY_NAME)
def revoke_security_group_egress(call: Call) -> Json:
    return _revoke(call, egress=True)


@operation("ec2")
def update_security_group_rule_descriptions_ingress(call: Call) -> Json:
    return _update_descriptions(call, egress=False)


@operation("ec2")
def update_security_group_rule_descriptions_egress(call: Call) -> Json:
    return _update_descriptions(call, egress=True)


@operation("ec2")
def modify_security_group_rules(call: Call) -> Json:
    """The request replaces the whole rule, description included, but cannot change the kind of peer."""
    group, changed = security_groups.named(call), {}
    for update in call.params["SecurityGroupRules"]:
        old = _require(group, update["SecurityGroupRuleId"])
        new = _rule(call, group, update.get("SecurityGroupRule", {}), old["IsEgress"])
        if any((member in old) != (member in new) for member, _, _ in PEERS):
            raise _invalid("You may not change the kind of peer of an existing rule.")
        changed[update["SecurityGroupRuleId"]] = new
    _store(group, changed)
    return {"Return": True}


@operation("ec2")
def describe_security_group_rules(call: Call) -> Json:
    wanted = [
        (security_groups.owner_of_rule(call, i), i) for i in call.params.get("SecurityGroupRuleIds", [])
    ]
    wanted = wanted or [(group, i) for group in security_groups.all_groups(call) for i in group.rules]
    views = [_describe(call, group, rule_id) for group, rule_id in wanted]
    return {
        "SecurityGroupRules": filtered(
            call, views, {"group-id": "GroupId", "security-group-rule-id": "SecurityGroupRuleId"}
        )
    }
