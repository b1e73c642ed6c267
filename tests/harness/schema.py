"""The committed schema, and the input paths that it declares."""

import json
from collections.abc import Iterator
from pathlib import Path

from harness.values import Json

ROOT = Path(__file__).resolve().parents[2]
SCHEMA: Json = json.loads((ROOT / "schema.json").read_text())
RESOURCES: dict[str, Json] = {
    token.removeprefix("eks-native:"): resource
    for token, resource in SCHEMA["resources"].items()
    if not resource.get("isComponent")
}


def input_paths(token: str) -> set[str]:
    """Each input that has no properties of its own, such as `taints.key`. List indexes are left out."""
    return set(_leaves(RESOURCES[token]["inputProperties"]))


def _leaves(properties: Json) -> Iterator[str]:
    for name, declared in properties.items():
        target = declared.get("items", declared).get("$ref", "").removeprefix("#/types/")
        if inner := SCHEMA["types"].get(target, {}).get("properties"):
            yield from (f"{name}.{leaf}" for leaf in _leaves(inner))
        else:
            yield name
