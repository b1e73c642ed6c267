"""The licence notices of all that the plugin links, on any platform."""

from pathlib import Path

from toolchain.cargo_about import CARGO_ABOUT
from toolchain.tool import ROOT, run

HERE = Path(__file__).parent


def write_notices(file: Path) -> None:
    CARGO_ABOUT.install()
    run("cargo", "fetch", "--locked", cwd=ROOT)
    options = (
        "--workspace",
        "--frozen",
        "--fail",
        "--config",
        HERE / "about.toml",
        "--output-file",
        file.absolute(),
    )
    run(CARGO_ABOUT.bin / "cargo-about", "generate", *options, HERE / "notices.hbs", cwd=ROOT)
