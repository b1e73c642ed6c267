"""Runs the sandboxed command as a shell would: its signals, its exit status."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import FrameType

from sandboxing.simulator import end_with_parent


def run_command(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Each signal reaches the command once, since a second Ctrl-C makes Pulumi quit without saving."""
    on_terminal = _owns_terminal()
    try:
        process = subprocess.Popen(
            command, env=environment, start_new_session=not on_terminal, preexec_fn=end_with_parent
        )
    except OSError as error:
        print(f"sandbox: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126

    def forward(number: int, _: FrameType | None) -> None:
        if not on_terminal:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, number)
        elif number != signal.SIGINT:  # The terminal has sent Ctrl-C to the command itself.
            process.send_signal(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, forward)
    status = process.wait()
    return status if status >= 0 else 128 - status


def _owns_terminal() -> bool:
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
