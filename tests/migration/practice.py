"""Makes a project that pulumi-eks might have deployed in the sandbox, to try `migrate` on."""

import argparse
import os
import shutil
from pathlib import Path

from harness.account import Account
from harness.stack import Stack
from migration.deployed import Deployed
from migration.old_states import SUBNETS, OldStack
from simulator.control import Control
from simulator.world import DEFAULT_ACCOUNT

PROGRAM = """import pulumi_eks as eks

cluster = eks.Cluster(
    "main",
    subnet_ids={subnets},
    authentication_mode="API",
    skip_default_node_group=True,
)
"""


def deploy(aws: Account, stack: Stack) -> None:
    old = OldStack()
    old.cluster("main")
    ids = Deployed.of(aws, stack, old.entries).ids
    (stack.folder / "__main__.py").write_text(PROGRAM.format(subnets=[ids[id] for id in SUBNETS]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to put the project; it must not exist yet")
    folder = parser.parse_args().folder.absolute()
    if folder.exists():
        parser.error(f"{folder} exists")
    aws = Account(control=Control(account=DEFAULT_ACCOUNT))
    stack = Stack(folder, aws.environment(), "latest")
    # A test's stack has a backend of its own, and this one belongs in the sandbox's.
    shutil.rmtree(folder / "state")
    stack.environment["PULUMI_BACKEND_URL"] = os.environ["PULUMI_BACKEND_URL"]
    stack.pulumi("stack", "init", "test")
    deploy(aws, stack)


if __name__ == "__main__":
    main()
