"""Installs conda-forge packages into a folder. Runs in the bootstrap environment, which has py-rattler."""

import argparse
import asyncio
import os
from pathlib import Path

from rattler import Gateway, MatchSpec, VirtualPackage, install, solve


async def install_packages(prefix: Path, cache: Path, packages: list[str], dependencies: bool) -> None:
    records = await solve(
        ["conda-forge"],
        packages,
        gateway=Gateway(cache_dir=cache / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    if not dependencies:
        wanted = [MatchSpec(package) for package in packages]
        records = [record for record in records if any(record.matches(spec) for spec in wanted)]
    await install(records, target_prefix=prefix, cache_dir=cache / "packages", show_progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--no-dependencies", dest="dependencies", action="store_false")
    parser.add_argument("packages", nargs="+")
    arguments = parser.parse_args()
    asyncio.run(install_packages(**vars(arguments)))
    # rattler's worker threads can crash the interpreter while it shuts down.
    os._exit(0)


if __name__ == "__main__":
    main()
