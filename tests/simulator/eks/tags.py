"""Tags of EKS resources. These calls have error codes of their own, and work during an update."""

from collections.abc import Callable

from simulator.eks.state import Eks, Resource, invalid
from simulator.errors import AwsError
from simulator.operations import operation
from simulator.world import Call, Json


def _bad_request(message: str) -> AwsError:
    return AwsError("BadRequestException", message)


def _checked(tags: dict[str, str], error: Callable[[str], AwsError]) -> dict[str, str]:
    if any(key.lower().startswith("aws:") for key in tags):
        raise error("Tag keys starting with 'aws:' are reserved")
    if len(tags) > 50:
        raise error("A resource can have at most 50 tags")
    return tags


def initial(call: Call) -> dict[str, str]:
    return _checked(dict(call.params.get("tags", {})), invalid)


def _resource(call: Call) -> Resource:
    arn = call.params["resourceArn"]
    if not arn.startswith(call.arn("eks", "")):
        raise _bad_request(f"Invalid ARN for this account and region: {arn}")
    for cluster in call.regional(Eks).clusters.values():
        for resource in (
            cluster,
            *(c for children in cluster.children().values() for c in children.values()),
        ):
            if resource.arn == arn:
                return resource
    raise AwsError("NotFoundException", f"Resource not found: {arn}", 404)


@operation("eks")
def tag_resource(call: Call) -> None:
    view = _resource(call).view
    view["tags"] = _checked(view["tags"] | call.params["tags"], _bad_request)


@operation("eks")
def untag_resource(call: Call) -> None:
    view = _resource(call).view
    view["tags"] = {key: value for key, value in view["tags"].items() if key not in call.params["tagKeys"]}


@operation("eks")
def list_tags_for_resource(call: Call) -> Json:
    return {"tags": _resource(call).view["tags"]}
