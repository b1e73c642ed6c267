"""The samples with all their inputs, as parts of a program for the CLI."""

from typing import Any

from harness.sample import Sample
from harness.stack import Code
from harness.values import Json, edited, is_secret

_ONLY_PREVIEWED = {
    "availabilityZoneIds": "The simulator does not have it",
    "deletionProtection": "It would stop the destroy",
    "linkedGroupId": "The simulator does not have it",
    "parentGroupId": "The simulator does not have it",
}


def full_inputs(sample: Sample) -> list[Json]:
    """Less the proxy, since a sample starts none."""
    return [edited(inputs, {"proxy": None}) for inputs in sample.full_inputs()]


def deployable(inputs: Json) -> Json:
    return {name: value for name, value in inputs.items() if name not in _ONLY_PREVIEWED}


def variable(token: str) -> str:
    return token.replace(":", "_").lower()


def as_code(value: Any) -> Any:
    """A wire value as `declare` takes it."""
    if is_secret(value):
        return Code(f"pulumi.Output.secret({as_code(value['value'])!r})")
    if isinstance(value, dict):
        return {key: as_code(part) for key, part in value.items()}
    return [as_code(item) for item in value] if isinstance(value, list) else value
