#!/usr/bin/env python3
"""Write files of a release into a folder. `make dist` runs all its steps."""

import argparse
import hashlib
import json
import subprocess
import sys
from pathlib import Path

from distribution.plugins import write_archives

ROOT = Path(__file__).resolve().parents[1]
NOTICES = "THIRD-PARTY-NOTICES"
SCHEMA = json.loads((ROOT / "schema.json").read_bytes())
VERSION = SCHEMA["version"]
"""Cargo.toml's, which the binary has put there. The SDKs take theirs from the same place."""


def notices(out: Path) -> None:
    # The pinned tools do not load on Windows, where only `plugins` runs.
    from distribution.notices import write_notices

    write_notices(out / NOTICES)


def plugins(out: Path, binary: Path) -> None:
    if not (out / NOTICES).is_file():
        sys.exit(f"error: {out} has no {NOTICES}. Run the step `notices` first")
    printed = subprocess.run([binary.absolute(), "schema"], stdout=subprocess.PIPE, check=True).stdout
    if json.loads(printed) != SCHEMA:
        sys.exit(
            f"error: the SDKs would not match {binary}, whose schema is not schema.json. Run `make schema`"
        )
    write_archives(binary, ROOT / "LICENSE", out / NOTICES, VERSION, out)


def sdks(out: Path) -> None:
    from distribution.sdks import build_npm_tarball, build_wheel

    build_wheel(out)
    build_npm_tarball(out)


def checksums(out: Path) -> None:
    listing = out / f"pulumi-eks-native-v{VERSION}-checksums.txt"
    files = sorted(set(out.iterdir()) - {listing})
    listing.write_text("".join(f"{hashlib.sha256(f.read_bytes()).hexdigest()}  {f.name}\n" for f in files))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the folder (default: dist)")
    steps = parser.add_subparsers(required=True, metavar="STEP")
    for step, text in (
        (notices, "the licences of the libraries that the plugin links"),
        (plugins, "the provider's and the converter's archives for this machine"),
        (sdks, "the Python wheel and the npm tarball"),
        (checksums, "the SHA-256 of every file in the folder"),
    ):
        steps.add_parser(step.__name__, help=text).set_defaults(step=step)
    steps.choices["plugins"].add_argument("binary", type=Path)
    arguments = vars(parser.parse_args())
    out = arguments.pop("out").absolute()
    out.mkdir(parents=True, exist_ok=True)
    arguments.pop("step")(out, **arguments)


if __name__ == "__main__":
    main()
