"""The engine's floor: a provider that does no work, and only repeats what ours once answered."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import grpc  # type: ignore[import-untyped]
from google.protobuf import json_format, message_factory  # type: ignore[import-untyped]
from pulumi.runtime.proto import provider_pb2

from harness.stack import Stack
from harness.values import Json

_SERVICE = provider_pb2.DESCRIPTOR.services_by_name["ResourceProvider"]
_SUBJECT = ("urn", "tok", "preview")
"""The fields of a request that decide its reply."""


@contextmanager
def recording(stack: Stack, log: Path) -> Iterator[None]:
    with _setting(stack, "PULUMI_DEBUG_GRPC", str(log)):
        yield


def exchanges(log: Path) -> Iterator[tuple[str, Json, Json]]:
    """The method, the request and the reply of each call that the provider has answered."""
    for entry in map(json.loads, log.read_text().splitlines()):
        service, method = entry["method"].split("/")[1:]
        if service == _SERVICE.full_name and "response" in entry:
            yield method, entry["request"], entry["response"]


@contextmanager
def replaying(stack: Stack, log: Path) -> Iterator[None]:
    """It is running before the engine starts, so the floor does not include even the start of a process."""
    # The engine sends Attach only to a provider that it did not start.
    replies: dict[str, dict[tuple[object, ...], bytes]] = {"Attach": {(): b""}}
    for method, asked, answered in exchanges(log):
        request, reply = _messages(method)
        subject = _subject(json_format.ParseDict(asked, request(), ignore_unknown_fields=True))
        answer = json_format.ParseDict(answered, reply(), ignore_unknown_fields=True)
        replies.setdefault(method, {})[subject] = answer.SerializeToString()

    handlers = {method: _handler(method, answers) for method, answers in replies.items()}
    server = grpc.server(
        ThreadPoolExecutor(2), [grpc.method_handlers_generic_handler(_SERVICE.full_name, handlers)]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        with _setting(stack, "PULUMI_DEBUG_PROVIDERS", f"eks-native:{port}"):
            yield
    finally:
        server.stop(None)


def _handler(method: str, answers: dict[tuple[object, ...], bytes]) -> Any:
    request, _ = _messages(method)
    return grpc.unary_unary_rpc_method_handler(lambda asked, _: answers[_subject(asked)], request.FromString)


def _messages(method: str) -> tuple[Any, Any]:
    described = _SERVICE.methods_by_name[method]
    return message_factory.GetMessageClass(described.input_type), message_factory.GetMessageClass(
        described.output_type
    )


def _subject(request: Any) -> tuple[object, ...]:
    return tuple(getattr(request, name) for name in _SUBJECT if hasattr(request, name))


@contextmanager
def _setting(stack: Stack, variable: str, value: str) -> Iterator[None]:
    stack.environment[variable] = value
    try:
        yield
    finally:
        del stack.environment[variable]
