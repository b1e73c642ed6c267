"""Tags of Auto Scaling groups."""

from simulator.autoscaling.state import AutoScaling, Group, group_named, invalid
from simulator.ec2.filters import filtered
from simulator.errors import AwsError
from simulator.operations import operation
from simulator.world import Call, Json


def merged(group: Group, added: list[Json]) -> dict[str, Json]:
    owner = {"ResourceId": group.name, "ResourceType": "auto-scaling-group"}
    if any(tag["Key"].startswith("aws:") for tag in added):
        raise invalid("Tag keys starting with 'aws:' are reserved for internal use")
    result = group.tags | {
        tag["Key"]: {"Value": "", "PropagateAtLaunch": True} | tag | owner for tag in added
    }
    # The limit is from the Auto Scaling User Guide.
    if len(result) > 50:
        raise AwsError("LimitExceeded", "The number of tags for a group cannot exceed 50.")
    return result


def _owner(call: Call, tag: Json) -> Group:
    if tag.get("ResourceType") != "auto-scaling-group":
        raise invalid("The only supported ResourceType is auto-scaling-group.")
    return group_named(call, tag.get("ResourceId"))


@operation("autoscaling")
def create_or_update_tags(call: Call) -> None:
    by_group: dict[Group, list[Json]] = {}
    for tag in call.params["Tags"]:
        # Unlike CreateAutoScalingGroup, this call has no default for it (field reports).
        if "PropagateAtLaunch" not in tag:
            raise invalid("Incomplete tags information: PropagateAtLaunch is required.")
        by_group.setdefault(_owner(call, tag), []).append(tag)
    for group, added in by_group.items():
        group.tags = merged(group, added)


@operation("autoscaling")
def delete_tags(call: Call) -> None:
    for group, key in [(_owner(call, tag), tag["Key"]) for tag in call.params["Tags"]]:
        group.tags.pop(key, None)


@operation("autoscaling")
def describe_tags(call: Call) -> Json:
    found = [tag for group in call.regional(AutoScaling).groups.values() for tag in group.tags.values()]
    return {
        "Tags": filtered(
            call,
            found,
            {
                "auto-scaling-group": "ResourceId",
                "key": "Key",
                "value": "Value",
                "propagate-at-launch": "PropagateAtLaunch",
            },
        )
    }
