"""Tags of EC2 objects. They all live in moto's store, so that its filters see them."""

from simulator import moto_bridge
from simulator.errors import AwsError
from simulator.world import Call, Json, Scope


def of(scope: Scope, resource_id: str) -> dict[str, str]:
    """The live map: a change to it is a change of the object's tags."""
    tags: dict[str, str] = moto_bridge.ec2_backend(scope).tags[resource_id]
    return tags


def listed(scope: Scope, resource_id: str) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in of(scope, resource_id).items()]


def forget(scope: Scope, resource_id: str) -> None:
    moto_bridge.ec2_backend(scope).tags.pop(resource_id, None)


def checked(tags: list[Json]) -> dict[str, str]:
    """The restrictions are from the EC2 User Guide."""
    result = {tag.get("Key", ""): tag.get("Value", "") for tag in tags}
    if len(result) < len(tags):
        raise AwsError("InvalidParameterValue", "Duplicate tag key specified.")
    if len(result) > 50:
        raise AwsError("TagLimitExceeded", "The maximum number of Tags for a resource has been reached.")
    for key, value in result.items():
        if key.startswith("aws:"):
            raise AwsError(
                "InvalidParameterValue", "Tag keys starting with 'aws:' are reserved for internal use"
            )
        if not 1 <= len(key) <= 128 or len(value) > 256:
            raise AwsError("InvalidParameterValue", "A tag key holds 1 to 128 characters, and a value 256")
    return result


def specified(call: Call, resource_type: str) -> dict[str, str]:
    """The tags that a create call carries."""
    specifications = call.params.get("TagSpecifications", [])
    for specification in specifications:
        if specification.get("ResourceType") != resource_type:
            given = specification.get("ResourceType")
            raise AwsError("InvalidParameterValue", f"'{given}' is not a valid taggable resource type here.")
        if not specification.get("Tags"):
            raise AwsError("InvalidParameterValue", "Tag specification must have at least one tag")
    return checked([tag for specification in specifications for tag in specification["Tags"]])
