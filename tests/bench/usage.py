"""The memory and CPU time of a provider's own processes, which an engine starts and kills. It needs Linux."""

import ctypes
import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

_INTERVAL_SECONDS = 0.02
_LIBC = ctypes.CDLL(None)


@dataclass
class Usage:
    """The last reading of each process. Both counters only grow."""

    peaks: dict[int, int] = field(default_factory=dict)
    times: dict[int, float] = field(default_factory=dict)

    @property
    def megabytes(self) -> float:
        """The greatest resident size that any one process reached."""
        return max(self.peaks.values()) / 1e6

    @property
    def cpu_seconds(self) -> float:
        return sum(self.times.values())

    def read(self, pid: int) -> None:
        clock = ctypes.c_int()
        peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
        if peak and _LIBC.clock_getcpuclockid(pid, ctypes.byref(clock)) == 0:
            self.peaks[pid], self.times[pid] = int(peak[1]) * 1024, time.clock_gettime(clock.value)


@contextmanager
def watching(executable: Path) -> Iterator[Usage]:
    """Follows each process of this session that runs `executable`."""
    usage, done = Usage(), threading.Event()

    def watch() -> None:
        while not done.wait(_INTERVAL_SECONDS):
            for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
                # A process may end at any moment.
                with suppress(OSError):
                    if os.getsid(pid) == os.getsid(0) and Path(f"/proc/{pid}/exe").readlink() == executable:
                        usage.read(pid)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield usage
    finally:
        done.set()
        watcher.join()
