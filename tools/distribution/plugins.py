"""The archives that `pulumi plugin install` takes. This runs on Windows too, so it uses no pinned tool."""

import gzip
import platform
import tarfile
from pathlib import Path

KINDS = ("resource", "converter")
"""One binary is both plugins. It tells which from its own file name."""

_GO_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def host() -> str:
    """This machine as Pulumi names it, such as `linux-amd64`."""
    machine = platform.machine().lower()
    return f"{platform.system().lower()}-{_GO_ARCHITECTURES.get(machine, machine)}"


def write_archives(binary: Path, licence: Path, notices: Path, version: str, out: Path) -> None:
    for kind in KINDS:
        name = f"pulumi-{kind}-eks-native"
        members = [
            (name + binary.suffix, binary, 0o755),
            ("LICENSE", licence, 0o644),
            ("THIRD-PARTY-NOTICES", notices, 0o644),
        ]
        _write_archive(out / f"{name}-v{version}-{host()}.tar.gz", members)


def _write_archive(path: Path, members: list[tuple[str, Path, int]]) -> None:
    """It holds no time and no owner, so one binary always gives one checksum."""
    with (
        gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as archive,
    ):
        for name, source, mode in members:
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = source.stat().st_size, mode
            with source.open("rb") as contents:
                archive.addfile(entry, contents)
