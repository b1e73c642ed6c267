"""Placement groups. The rules are from the EC2 API model and User Guide."""

from dataclasses import dataclass, field

from simulator.ec2 import tags
from simulator.ec2.filters import filtered
from simulator.ec2.network import Holds
from simulator.errors import AwsError
from simulator.operations import operation
from simulator.world import Call, Json, Scope, new_id


@dataclass
class PlacementGroups:
    by_name: dict[str, Json] = field(default_factory=dict)


def find(scope: Scope, member: str, value: str) -> Json:
    for group in scope.regional(PlacementGroups).by_name.values():
        if group[member] == value:
            return group
    raise AwsError("InvalidPlacementGroup.Unknown", f"The Placement Group '{value}' is unknown.")


def _describe(scope: Scope, group: Json) -> Json:
    return group | {"Tags": tags.listed(scope, group["GroupId"])}


@operation("ec2", without=("LinkedGroupId", "ParentGroupId", "Operator"))
def create_placement_group(call: Call) -> Json:
    groups, initial_tags = call.regional(PlacementGroups).by_name, tags.specified(call, "placement-group")
    name, strategy = call.params.get("GroupName"), call.params.get("Strategy")
    if not name or not strategy:
        raise AwsError("MissingParameter", "The request must contain the parameters groupName and strategy")
    if name in groups:
        raise AwsError("InvalidPlacementGroup.Duplicate", f"The placement group '{name}' already exists.")
    for member, needed in (("PartitionCount", "partition"), ("SpreadLevel", "spread")):
        if member in call.params and strategy != needed:
            raise AwsError("InvalidParameterCombination", f"{member} needs the {needed} strategy.")
    if not 1 <= call.params.get("PartitionCount", 2) <= 7:
        raise AwsError("InvalidParameterValue", "The partition count must be from 1 to 7.")
    group: Json = {
        "GroupId": new_id("pg"),
        "GroupArn": call.arn("ec2", f"placement-group/{name}"),
        "State": "available",
        "PartitionCount": 2 if strategy == "partition" else None,
        "SpreadLevel": "rack" if strategy == "spread" else None,
    } | call.pick("GroupName", "Strategy", "PartitionCount", "SpreadLevel")
    groups[name] = group
    tags.of(call, group["GroupId"]).update(initial_tags)
    return {"PlacementGroup": _describe(call, group)}


@operation("ec2")
def describe_placement_groups(call: Call) -> Json:
    named = [
        find(call, key, value) for key in ("GroupId", "GroupName") for value in call.params.get(f"{key}s", [])
    ]
    views = [_describe(call, group) for group in named or call.regional(PlacementGroups).by_name.values()]
    return {
        "PlacementGroups": filtered(
            call,
            views,
            {"group-name": "GroupName", "group-arn": "GroupArn", "state": "State", "strategy": "Strategy"},
        )
    }


@operation("ec2")
def delete_placement_group(call: Call) -> None:
    name = call.params["GroupName"]
    group = find(call, "GroupName", name)
    if call.regional(Holds).holds(group["GroupId"]):
        raise AwsError("InvalidPlacementGroup.InUse", f"The placement group '{name}' is in use.")
    del call.regional(PlacementGroups).by_name[name]
    tags.forget(call, group["GroupId"])
