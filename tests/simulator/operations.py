"""The table of operations that the simulator implements itself."""

from collections.abc import Callable

from simulator.errors import not_simulated
from simulator.world import Call, Json

Handler = Callable[[Call], Json | None]

_HANDLERS: dict[tuple[str, str], tuple[Handler, tuple[str, ...]]] = {}


def _key(service: str, name: str) -> tuple[str, str]:
    return service, name.replace("_", "").lower()


def operation(service: str, *, without: tuple[str, ...] = ()) -> Callable[[Handler], Handler]:
    """Registers a function as the operation that it is named after.

    `without` lists request members that it does not implement. Sending one is an error.
    """

    def register(handler: Handler) -> Handler:
        _HANDLERS[_key(service, handler.__name__)] = handler, without
        return handler

    return register


def handler_for(call: Call) -> Handler | None:
    if _key(call.service, call.operation) not in _HANDLERS:
        return None
    handler, without = _HANDLERS[_key(call.service, call.operation)]
    for member in without:
        if call.params.get(member):
            raise not_simulated(f"{member} in {call.operation}")
    return handler
