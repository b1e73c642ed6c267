"""A tool is a folder that is filled once and named for what went into it."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(
    os.environ.get("EKS_NATIVE_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "eks-native"
).absolute()


class InstallError(Exception):
    """A step of an installation failed. The message holds the step and its output."""


@dataclass(frozen=True)
class Tool:
    """Something to install. Checkouts with equal pins share its folder, and others get their own."""

    name: str
    pins: Sequence[str | Path]
    """What decides the contents: version strings, and files that are read."""
    fill: Callable[[Path], object]
    needs: Sequence["Tool"] = ()
    variables: Callable[[Path], Mapping[str, str]] = lambda _: {}
    """The environment that its programs need, given its folder."""
    parent: Path = field(default=CACHE / "tools")

    @cached_property
    def folder(self) -> Path:
        digest = hashlib.sha256()
        for pin in (*self.pins, *(str(tool.folder) for tool in self.needs)):
            digest.update(pin.read_bytes() if isinstance(pin, Path) else pin.encode())
            digest.update(b"\0")
        return self.parent / f"{self.name}-{digest.hexdigest()[:12]}"

    @property
    def bin(self) -> Path:
        return self.folder / "bin"

    @property
    def installed(self) -> bool:
        return (self.folder / ".installed").exists() and all(tool.installed for tool in self.needs)

    def install(self) -> None:
        """Fill the folder unless that is done. What an interrupted run left is thrown away."""
        for tool in self.needs:
            tool.install()
        if self.installed:
            return
        with locked(self.parent / f"{self.name}.lock"):
            if self.installed:
                return
            print(f"Installing {self.name} ...", file=sys.stderr, flush=True)
            started = time.monotonic()
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir()
            self.fill(self.folder)
            (self.folder / ".installed").touch()
            print(f"Installed {self.name} in {time.monotonic() - started:.0f} s", file=sys.stderr, flush=True)


def environment_with(tools: Sequence[Tool], base: Mapping[str, str] = os.environ) -> dict[str, str]:
    """`base` with the tools first on PATH, in the order given, and their variables set."""
    environment = dict(base)
    for tool in tools:
        environment.update(tool.variables(tool.folder))
    environment["PATH"] = os.pathsep.join([*(str(tool.bin) for tool in tools), base.get("PATH", os.defpath)])
    return environment


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold an exclusive lock, which the system releases if this process dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def run(*command: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Run one step quietly and return its standard output."""
    words = [str(word) for word in command]
    try:
        result = subprocess.run(
            words, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
    except OSError as error:
        raise InstallError(f"cannot run {words[0]}: {error.strerror}") from error
    if result.returncode != 0:
        raise InstallError(f"`{' '.join(words)}` failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def write_script(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
