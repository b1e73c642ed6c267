"""What a schema promises to programs, as lines that no later schema may lose."""

import re
from collections.abc import Iterator

from harness.values import Json

_DEFAULT = re.compile(r"The default is `([^`]*)`")


def promises(schema: Json) -> list[str]:
    """A holder's line lists what it requires, so that requiring more breaks it too."""
    lines = list(_properties("config", schema["config"]["variables"]))
    for token, resource in schema["resources"].items():
        lines += _inputs(token, resource["inputProperties"], resource.get("requiredInputs", []))
        lines += _properties(f"{token} out", resource["properties"], resource.get("required", []))
    for token, function in schema["functions"].items():
        inputs, outputs = function.get("inputs", {}), function["outputs"]
        lines += _inputs(token, inputs.get("properties", {}), inputs.get("required", []))
        lines += _properties(f"{token} out", outputs["properties"], outputs.get("required", []))
    for token, kind in schema["types"].items():
        lines += (f"{token} {member.get('name')} = {member['value']}" for member in kind.get("enum", []))
        if "properties" in kind:
            lines += _inputs(token, kind["properties"], kind.get("required", []))
    return sorted(line.replace("#/types/", "").replace("eks-native:", "") for line in lines)


def _inputs(holder: str, properties: Json, required: list[str]) -> Iterator[str]:
    yield f"{holder} requires [{' '.join(sorted(required))}]"
    yield from _properties(holder, properties)


def _properties(holder: str, properties: Json, present: list[str] | None = None) -> Iterator[str]:
    for name, declared in properties.items():
        default = _DEFAULT.search(declared.get("description", ""))
        always = "!" * (name in (present or []))
        yield f"{holder} {name}: {_type(declared)}{always}{f' = {default[1]}' if default else ''}"


def _type(declared: Json) -> str:
    if "oneOf" in declared:
        return "|".join(map(_type, declared["oneOf"]))
    if inner := declared.get("items") or declared.get("additionalProperties"):
        return f"{declared['type']}<{_type(inner)}>"
    return str(declared.get("$ref") or declared["type"])
