"""Starts and stops the AWS simulator."""

import ctypes
import os
import select
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from toolchain.python import PYTHON
from toolchain.tool import ROOT

START_SECONDS = 180
STOP_SECONDS = 5
PR_SET_PDEATHSIG = 1


class StartError(Exception):
    """The simulator did not come up."""


@contextmanager
def started(environment: Mapping[str, str], *options: str) -> Iterator[Callable[[], str]]:
    """Yield at once, with a function that waits for the endpoint, so that other set-up can overlap."""
    process = subprocess.Popen(
        [PYTHON.bin / "python", "-P", "-m", "simulator", *options],
        env={**environment, "PYTHONPATH": str(ROOT / "tests")},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        # Ctrl-C must not reach it: Pulumi still calls AWS while it cancels.
        start_new_session=True,
        preexec_fn=end_with_parent,
    )
    try:
        yield lambda: _endpoint(process)
    finally:
        process.terminate()
        try:
            process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            # Its group has the API servers that it started.
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def end_with_parent() -> None:
    """In a new child: have Linux terminate it should the sandbox be killed outright."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def _endpoint(process: subprocess.Popen[str]) -> str:
    assert process.stdout is not None
    if not select.select([process.stdout], [], [], START_SECONDS)[0]:
        raise StartError(f"the simulator was not ready after {START_SECONDS} s")
    endpoint: str = process.stdout.readline().strip()
    if not endpoint.startswith(("http://127.0.0.1:", "http://localhost:")):
        raise StartError(f"the simulator printed {endpoint!r} in place of a loopback URL")
    return endpoint
