"""What the measures share: a program in a stack, and the time and the AWS calls that a step takes."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

from harness.account import Account
from harness.stack import Stack
from harness.values import Json

STACKS = Path(__file__).parent / "stacks"
PARALLEL = "--parallel=30"
"""As many operations at once as OpenTofu is given."""


def new_stack(folder: Path, aws: Account, program: Path, settings: Json) -> Stack:
    stack = Stack(folder, aws.environment(), "latest")
    stack.configure({f"test:{name}": value for name, value in settings.items()})
    shutil.copy(program / "__main__.py", folder)
    return stack


def seconds(step: Callable[[], object]) -> float:
    started = time.perf_counter()
    step()
    return time.perf_counter() - started


def calls(aws: Account, step: Callable[[], object]) -> list[Json]:
    before = len(aws.control.calls())
    step()
    return aws.control.calls()[before:]


def kinds(aws: Account) -> list[str]:
    """What is in an account, without the names. Equivalent stacks give the same."""
    return [kind for kind, _ in aws.inventory()]
