#!/usr/bin/env python3
"""Install pinned tools into the cache folder. Those that are there already cost nothing."""

import argparse
import sys

from toolchain import catalog
from toolchain.tool import InstallError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="+", choices=catalog.NAMES)
    try:
        catalog.install(parser.parse_args().tools)
    except InstallError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
