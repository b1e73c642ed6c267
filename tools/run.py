#!/usr/bin/env python3
"""Run a command with pinned tools first on PATH, installing them if needed."""

import argparse
import os
import sys

from toolchain import catalog
from toolchain.tool import InstallError, environment_with


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, usage="%(prog)s TOOL... -- COMMAND...")
    parser.add_argument("tools", nargs="+", choices=catalog.NAMES)
    divider = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    names, command = parser.parse_args(sys.argv[1:divider]).tools, sys.argv[divider + 1 :]
    if not command:
        parser.error("give a command after --")
    try:
        os.execvpe(command[0], command, environment_with(catalog.install(names)))
    except (InstallError, OSError) as error:
        sys.exit(f"error: {command[0]}: {error}")


if __name__ == "__main__":
    main()
