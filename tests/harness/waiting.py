"""Waiting for a condition, never for a time."""

import time
from collections.abc import Callable

PATIENCE_SECONDS = 60


def until[T](look: Callable[[], T], accept: Callable[[T], object] = bool) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not accept(seen := look()):
        assert time.monotonic() < deadline, f"still {seen!r} after {PATIENCE_SECONDS} s"
        time.sleep(0.05)
    return seen
