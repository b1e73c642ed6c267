"""Turns an HTTP request into an operation and its parameters, named as botocore names them."""

import base64
import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from botocore.utils import parse_timestamp

from simulator.wire import models
from simulator.wire.models import Operation, Shape
from simulator.wire.validation import ShapeError
from simulator.world import Json

_CREDENTIAL = re.compile(r"([^/=\s]+)/\d{8}/([^/]+)/([^/]+)/aws4_request")


@dataclass
class Request:
    method: str
    target: str
    # With names in lower case.
    headers: dict[str, str]
    body: bytes

    @cached_property
    def path(self) -> str:
        return urlsplit(self.target).path

    @cached_property
    def query(self) -> dict[str, list[str]]:
        return parse_qs(urlsplit(self.target).query, keep_blank_values=True)

    @cached_property
    def form(self) -> dict[str, str]:
        fields = self.query | parse_qs(self.body.decode(errors="replace"), keep_blank_values=True)
        return {name: values[0] for name, values in fields.items() if not name.startswith("X-Amz-")}

    def signature_scope(self) -> tuple[str, str, str] | None:
        """The access key, region and signing name. The signature itself is not verified."""
        signed = self.headers.get("authorization") or self.query.get("X-Amz-Credential", [""])[0]
        match = _CREDENTIAL.search(signed)
        return (match[1], match[2], match[3]) if match else None


def operation_name(service: str, request: Request) -> str:
    """For an unknown REST route, its method and path."""
    match models.protocol(service):
        case "rest-json":
            operation, _ = models.route(service, request.method, request.path)
            return str(operation.name) if operation else f"{request.method} {request.path}"
        case "json":
            return request.headers.get("x-amz-target", "").rpartition(".")[2]
        case _:
            return request.form.get("Action", "")


def decode(service: str, operation: Operation, request: Request) -> Json:
    shape = operation.input_shape
    protocol = models.protocol(service)
    if shape is None:
        return {}
    if protocol in ("query", "ec2"):
        return dict(_from_form(shape, _tree(request.form), "", protocol == "ec2"))
    try:
        body = json.loads(request.body or b"{}")
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise ShapeError("body", "Member must be a JSON object")
    params: Json = _from_json(shape, body, "")
    if protocol == "rest-json":
        params |= _from_url(shape, models.route(service, request.method, request.path)[1], request)
    return params


def _from_url(shape: Shape, labels: dict[str, str], request: Request) -> Json:
    params: Json = {}
    query = dict(request.query)
    for name, member in shape.members.items():
        location, wire_name = member.serialization.get("location"), member.serialization.get("name")
        if location == "uri":
            params[name] = unquote(labels[wire_name])
        elif location == "querystring" and wire_name in query:
            texts = query.pop(wire_name)
            is_list = member.type_name == "list"
            params[name] = texts if is_list else _from_text(member, texts[0], name)
    if query:
        raise ShapeError(next(iter(query)), "Member must be in the service model")
    return params


def _from_json(shape: Shape, value: Any, path: str) -> Any:
    """Whatever does not fit the shape is passed on, for validation to report."""
    if shape.type_name == "structure" and isinstance(value, dict):
        return {
            name: _from_json(shape.members[name], item, f"{path}.{name}") if name in shape.members else item
            for name, item in value.items()
            if item is not None
        }
    if shape.type_name == "list" and isinstance(value, list):
        return [_from_json(shape.member, item, path) for item in value]
    if shape.type_name in ("timestamp", "blob"):
        return _from_text(shape, value, path)
    return value


def _tree(form: dict[str, str]) -> Json:
    """Nests dotted field names."""
    tree: Json = {}
    for name, text in form.items():
        if name in ("Action", "Version"):
            continue
        *parents, leaf = name.split(".")
        node = tree
        for parent in parents:
            if not isinstance(node.get(parent), dict):
                node[parent] = {}
            node = node[parent]
        node.setdefault(leaf, text)
    return tree


def _form_name(name: str, member: Shape, ec2: bool) -> str:
    wire_name: str = member.serialization.get("name", name)
    if ec2:
        return str(member.serialization.get("queryName", wire_name[0].upper() + wire_name[1:]))
    return wire_name


def _from_form(shape: Shape, node: Any, path: str, ec2: bool) -> Any:
    if shape.type_name not in ("structure", "list"):
        return _from_text(shape, node, path)
    node = node or {}
    if not isinstance(node, dict):
        raise ShapeError(path, f"Member must be of type {shape.type_name}")
    if shape.type_name == "list":
        items = node if ec2 else node.get(shape.member.serialization.get("name", "member"), node)
        if not isinstance(items, dict) or not all(index.isdecimal() for index in items):
            raise ShapeError(path, "Member must be of type list")
        return [_from_form(shape.member, items[i], f"{path}[{i}]", ec2) for i in sorted(items, key=int)]
    names = {_form_name(name, member, ec2): name for name, member in shape.members.items()}
    for key in node.keys() - names.keys():
        raise ShapeError(f"{path}.{key}", "Member must be in the service model")
    return {
        names[key]: _from_form(shape.members[names[key]], child, f"{path}.{names[key]}", ec2)
        for key, child in node.items()
    }


def _from_text(shape: Shape, text: Any, path: str) -> Any:
    try:
        match shape.type_name:
            case "boolean":
                return {"true": True, "false": False}[text]
            case "integer" | "long":
                return int(text)
            case "double" | "float":
                return float(text)
            case "timestamp":
                return parse_timestamp(text)
            case "blob":
                return base64.b64decode(text, validate=True)
            case _:
                return text
    except (KeyError, TypeError, ValueError):
        raise ShapeError(path, f"Member must be of type {shape.type_name}") from None
