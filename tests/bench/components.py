"""What components read from AWS in a preview that changes nothing."""

import json
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from bench.deployment import STACKS, calls, new_stack
from bench.figures import Figure
from harness.account import Account


def measure(scratch: Path, _runs: int) -> Iterator[Figure]:
    aws = Account()
    settings = {"vpc": aws.vpc.id, "subnets": aws.vpc.private + aws.vpc.public}
    stack = new_stack(scratch, aws, STACKS / "components", settings)
    stack.up()

    made = calls(aws, lambda: stack.preview("--expect-no-changes"))

    distinct = {json.dumps([call["operation"], call["params"]], sort_keys=True) for call in made}
    yield Figure(
        "No-change preview, components", "calls", [len(made)], "distinct", [len(distinct)], Fraction(1)
    )
