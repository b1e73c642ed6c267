"""The collector of the licences of Rust's dependencies. Only a release needs it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from toolchain import pins
from toolchain.tool import Tool, run


def _fill(folder: Path) -> None:
    options = ("--locked", "--debug", "--features=cli", "--config=profile.dev.debug=false")
    with TemporaryDirectory() as scratch:
        run("cargo", "install", *options, "--root", folder, pins.CARGO_ABOUT, "--target-dir", scratch)


CARGO_ABOUT = Tool("cargo-about", [pins.CARGO_ABOUT], _fill)
