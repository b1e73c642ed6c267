"""The plugin as a process that answers gRPC, and the engine's log that it writes to."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import grpc  # type: ignore[import-untyped]
from google.protobuf import any_pb2, empty_pb2, json_format, message_factory  # type: ignore[import-untyped]
from pulumi.runtime.proto import engine_pb2, provider_pb2, status_pb2

from harness.values import Json

_SERVICE = provider_pb2.DESCRIPTOR.services_by_name["ResourceProvider"]
_PATIENCE_SECONDS = 120


class Refused(Exception):
    """An error from the provider. `partial` is the state that came with it, and `failures` are Check's."""

    def __init__(self, *failures: str, partial: Json | None = None) -> None:
        super().__init__("\n".join(failures))
        self.failures, self.partial = list(failures), partial


@dataclass(frozen=True)
class Message:
    severity: str
    urn: str
    text: str


class Plugin:
    def __init__(self, port: int, engine_address: str, log: list[Message]) -> None:
        self.port, self.engine_address, self.log = port, engine_address, log
        # Partial state travels in metadata, of which the engine accepts this much.
        self.channel = grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.max_metadata_size", 16 << 20)])

    def call(self, method: str, **fields: Any) -> Json:
        """One request, with the fields and the reply in protobuf's JSON form."""
        described = _SERVICE.methods_by_name[method]
        request, reply = map(message_factory.GetMessageClass, (described.input_type, described.output_type))
        send = self.channel.unary_unary(
            f"/{_SERVICE.full_name}/{method}", request.SerializeToString, reply.FromString
        )
        try:
            answer = send(json_format.ParseDict(fields, request()), timeout=_PATIENCE_SECONDS)
        except grpc.RpcError as error:
            deliberate = (grpc.StatusCode.UNKNOWN, grpc.StatusCode.INVALID_ARGUMENT)
            assert error.code() in deliberate, f"{method} broke down: {error}"
            raise Refused(error.details(), partial=_partial_state(error)) from None
        return dict(json_format.MessageToDict(answer))

    def check(self, method: str, **fields: Any) -> Json:
        """The inputs that Check or CheckConfig gives."""
        reply = self.call(method, **fields)
        if "failures" in reply:
            raise Refused(*(failure["reason"] for failure in reply["failures"]))
        return dict(reply["inputs"])

    def configure(self, config: Json) -> None:
        urn = "urn:pulumi:test::test::pulumi:providers:eks-native::default"
        checked = self.check("CheckConfig", urn=urn, news=config)
        self.call("Configure", args=checked, acceptSecrets=True, acceptResources=True)


def _partial_state(error: Any) -> Json | None:
    for key, value in error.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            detail: any_pb2.Any = status_pb2.Status.FromString(value).details[0]
            state = provider_pb2.ErrorResourceInitFailed()
            assert detail.Unpack(state), f"the engine would not understand {detail.type_url}"
            return dict(json_format.MessageToDict(state))
    return None


@contextmanager
def started(environment: Mapping[str, str], *, attached: bool = True) -> Iterator[Plugin]:
    """A plugin that is not configured yet. Unless `attached`, it is not told where the engine is."""
    log: list[Message] = []
    with ExitStack() as stack:
        address = stack.enter_context(_engine(log))
        errors = stack.enter_context(tempfile.TemporaryFile("w+"))
        command = [os.environ["EKS_NATIVE_PLUGIN"], *([address] if attached else [])]
        process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True)
        stack.enter_context(process)
        stack.callback(process.kill)
        assert process.stdout
        plugin = Plugin(int(process.stdout.readline()), address, log)
        stack.callback(plugin.channel.close)
        yield plugin
        errors.seek(0)
        assert "panicked" not in (written := errors.read()), written


@contextmanager
def _engine(log: list[Message]) -> Iterator[str]:
    def record(request: engine_pb2.LogRequest, _: object) -> empty_pb2.Empty:
        severity = "status" if request.ephemeral else engine_pb2.LogSeverity.Name(request.severity).lower()
        log.append(Message(severity, request.urn, request.message))
        return empty_pb2.Empty()

    handler = grpc.unary_unary_rpc_method_handler(
        record, engine_pb2.LogRequest.FromString, empty_pb2.Empty.SerializeToString
    )
    service = grpc.method_handlers_generic_handler("pulumirpc.Engine", {"Log": handler})
    server = grpc.server(ThreadPoolExecutor(1), [service])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None)
