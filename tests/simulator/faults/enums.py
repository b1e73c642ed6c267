"""Puts a value that no SDK knows into a reply, as AWS does whenever it is newer than the client."""

from typing import Any

from simulator.wire.models import Shape

UNKNOWN = "NEWER_THAN_THE_SDK"
# What AWS reports of its own accord. What a user chose comes back as it was sent.
_REPORTED = ("Status", "StatusCode", "LifecycleState", "IssueCode", "ErrorCode", "UpdateType")


def with_unknown_values(shape: Shape, value: Any) -> Any:
    if value is None:
        return None
    if shape.type_name == "structure":
        return {name: with_unknown_values(shape.members[name], item) for name, item in value.items()}
    if shape.type_name == "list":
        return [with_unknown_values(shape.member, item) for item in value]
    return UNKNOWN if shape.metadata.get("enum") and shape.name.endswith(_REPORTED) else value
