"""botocore's service models, and the operation that a request names."""

import re
from functools import cache
from typing import Any

import botocore.session

# botocore builds these classes' attributes at run time, and they differ with the kind of shape.
Shape = Any
Operation = Any
Service = Any

_session = botocore.session.Session()


@cache
def service_model(service: str) -> Service:
    return _session.get_service_model(service)


def protocol(service: str) -> str:
    return str(service_model(service).metadata["protocol"])


@cache
def operation_model(service: str, name: str) -> Operation | None:
    model = service_model(service)
    return model.operation_model(name) if name in model.operation_names else None


@cache
def _routes(service: str) -> list[tuple[str, re.Pattern[str], Operation]]:
    model = service_model(service)
    operations = [model.operation_model(name) for name in model.operation_names]
    # A literal segment wins over a label in the same place.
    operations.sort(key=lambda op: op.http["requestUri"].count("{"))
    return [
        (op.http["method"], re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", op.http["requestUri"])), op)
        for op in operations
    ]


def route(service: str, method: str, path: str) -> tuple[Operation | None, dict[str, str]]:
    """The REST operation at a path, with the labels that the path carries."""
    for wanted, pattern, operation in _routes(service):
        if wanted == method and (match := pattern.fullmatch(path)):
            return operation, match.groupdict()
    return None, {}


def error_status(service: str, code: str) -> int:
    shape = service_model(service).shape_for_error_code(code)
    return int(shape.metadata.get("error", {}).get("httpStatusCode", 400)) if shape else 400
