#!/usr/bin/env python3
"""Write docs/reference from schema.json: an index, and a page for each resource, component and function."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "docs/reference"
NOTICE = "<!-- Written by `make reference` from schema.json. Edit the doc comments in provider/ instead. -->"
INTRODUCTION = """Names are as in TypeScript and YAML: Python has `node_role_arn` for `nodeRoleArn`, and Go \
and .NET have `NodeRoleArn`. A path such as `taints[].key` is a property of each item of a list, and \
`accessEntries.*.type` of each value of a map. A nested property that is required must be given when its \
parent is."""


@dataclass(frozen=True)
class Property:
    path: str
    type: str
    required: bool
    description: str


class Reference:
    def __init__(self, schema: Json) -> None:
        self._schema = schema

    def pages(self) -> dict[str, str]:
        """The text of each page, by file name."""
        resources, functions = self._schema["resources"], self._schema["functions"]
        methods = {token for spec in resources.values() for token in spec.get("methods", {}).values()}
        functions = {token: spec for token, spec in functions.items() if token not in methods}
        components = {token: spec for token, spec in resources.items() if spec.get("isComponent")}
        plain = {token: spec for token, spec in resources.items() if token not in components}
        pages = {
            "README.md": _index({"Components": components, "Resources": plain, "Functions": functions}),
            "provider.md": self._provider(),
            **{_file(token): self._resource(token, spec) for token, spec in resources.items()},
            **{_file(token): self._function(f"`{token}`", spec, "#") for token, spec in functions.items()},
        }
        return {name: "\n\n".join([NOTICE, *blocks]) + "\n" for name, blocks in pages.items()}

    def _provider(self) -> Iterator[str]:
        yield "# The provider's settings"
        yield "[Configuration](../configuration.md) says how to set them."
        yield _inputs_table(self._properties(self._schema["config"]["variables"]))

    def _resource(self, token: str, spec: Json) -> Iterator[str]:
        description, heading, importing = spec["description"].partition("## Import")
        inputs = list(self._properties(spec["inputProperties"], spec.get("requiredInputs", ())))
        given = {entry.path for entry in inputs}
        yield from (f"# `{token}`", description.strip(), "## Inputs", _inputs_table(inputs), "## Outputs")
        if outputs := [entry for entry in self._properties(spec["properties"]) if entry.path not in given]:
            yield _outputs_table(outputs)
        if echoed := [f"`{name}`" for name in spec["properties"] if name in given]:
            yield f"These inputs are outputs too: {', '.join(echoed)}."
        for name, method in spec.get("methods", {}).items():
            yield from self._function(f"The method `{name}`", self._schema["functions"][method], "##")
        if heading:
            yield heading + importing

    def _function(self, title: str, spec: Json, level: str) -> Iterator[str]:
        yield from (f"{level} {title}", spec["description"])
        inputs = spec.get("inputs", {})
        arguments = {
            name: value for name, value in inputs.get("properties", {}).items() if name != "__self__"
        }
        if arguments:
            yield f"{level}# Arguments"
            yield _inputs_table(self._properties(arguments, inputs.get("required", ())))
        yield f"{level}# Result"
        yield _outputs_table(self._properties(spec["outputs"]["properties"]))

    def _properties(
        self, declared: Json, required: Sequence[str] = (), under: str = ""
    ) -> Iterator[Property]:
        """Each property, followed by those inside it."""
        for name, spec in declared.items():
            notes = [spec["description"]]
            if spec.get("secret"):
                notes.append("It is always a secret.")
            if "deprecationMessage" in spec:
                notes.append(f"**Deprecated.** {spec['deprecationMessage']}")
            yield Property(under + name, self._type(spec), name in required, " ".join(notes))
            for path, inner in self._objects(spec, under + name):
                yield from self._properties(inner["properties"], inner.get("required", ()), f"{path}.")

    def _objects(self, spec: Json, path: str) -> Iterator[tuple[str, Json]]:
        if "oneOf" in spec:
            for choice in spec["oneOf"]:
                yield from self._objects(choice, path)
        elif "items" in spec:
            yield from self._objects(spec["items"], f"{path}[]")
        elif "additionalProperties" in spec:
            yield from self._objects(spec["additionalProperties"], f"{path}.*")
        elif "properties" in (named := self._named(spec)):
            yield path, named

    def _type(self, spec: Json) -> str:
        if exact := spec.get("language", {}).get("sdk-gen"):
            return f"{self._type(exact)}, or [any](../sdks.md#types)"
        if "oneOf" in spec:
            return " or ".join(map(self._type, spec["oneOf"]))
        if "items" in spec:
            return f"list of {self._element(spec['items'])}"
        if "additionalProperties" in spec:
            return f"map of {self._element(spec['additionalProperties'])}"
        reference = spec.get("$ref", "")
        if reference == "pulumi.json#/Any":
            return "any"
        if reference.startswith("#/resources/"):
            token = reference.removeprefix("#/resources/")
            return f"[`{_short(token)}`]({_file(token)})"
        named = self._named(spec)
        if "enum" in named:
            return ", ".join(f"`{member['value']}`" for member in named["enum"])
        return str((named or spec)["type"])

    def _element(self, spec: Json) -> str:
        return f"({self._type(spec)})" if "oneOf" in spec else self._type(spec)

    def _named(self, spec: Json) -> Json:
        kind, _, token = spec.get("$ref", "").removeprefix("#/").partition("/")
        return dict(self._schema["types"][token]) if kind == "types" else {}


def _index(sections: dict[str, Json]) -> Iterator[str]:
    yield from ("# Reference", INTRODUCTION, "The provider has [settings](provider.md) of its own.")
    for title, specs in sections.items():
        rows = [
            (f"[`{_short(token)}`]({_file(token)})", re.split(r"(?<=\.)\s", spec["description"])[0])
            for token, spec in specs.items()
        ]
        yield from (f"## {title}", _table(("Name", "Description"), rows))


def _short(token: str) -> str:
    """`eks.Cluster`, or `Cluster` in the root module."""
    return token.partition(":")[2].removeprefix("index:").replace(":", ".")


def _file(token: str) -> str:
    return f"{_short(token)}.md"


def _inputs_table(properties: Iterable[Property]) -> str:
    rows = [
        (f"`{p.path}`" + (" (required)" if p.required else ""), p.type, p.description) for p in properties
    ]
    return _table(("Name", "Type", "Description"), rows)


def _outputs_table(properties: Iterable[Property]) -> str:
    return _table(
        ("Name", "Type", "Description"), [(f"`{p.path}`", p.type, p.description) for p in properties]
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([_cell(text) for text in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def main() -> None:
    pages = Reference(json.loads((ROOT / "schema.json").read_bytes())).pages()
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    for name, text in pages.items():
        (FOLDER / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
