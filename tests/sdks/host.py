"""The stand-in for a language host, which has the generators of today's CLI."""

from pathlib import Path

from sdks.commands import succeed
from toolchain.engines import CLI_MODULE

SOURCE = Path(__file__).parent / "inline/go/host/main.go"


def build_host(runtime, folder):
    """Gives the folder to put on PATH."""
    host = folder / f"pulumi-language-{runtime}"
    succeed("go", "build", "-ldflags=-s -w", "-o", host, SOURCE, cwd=CLI_MODULE, env={"GOPROXY": "off"})
    return folder
