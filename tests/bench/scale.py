"""The provider's own memory and CPU time while it creates many resources, and its calls afterwards."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from bench import binary
from bench.deployment import PARALLEL, STACKS, calls, kinds, new_stack
from bench.figures import PEER, Figure
from bench.usage import Usage, watching
from harness.account import Account
from harness.stack import Stack
from witness.terraform import Terraform

RESOURCES_PER_TEAM = 5
FEW, SOME, MANY = 50, 200, 500
# The engine would write its whole state after each step, which takes long and costs the provider nothing.
_NO_CHECKPOINTS = {"PULUMI_EXPERIMENTAL": "true", "PULUMI_SKIP_CHECKPOINTS": "true"}


def measure(scratch: Path, runs: int) -> Iterator[Figure]:
    usages: dict[int, list[Usage]] = {FEW: [], MANY: [], SOME: []}
    for run in range(runs):
        for size, measured in usages.items():
            aws = Account()
            stack = new_stack(scratch / f"{size}-{run}", aws, STACKS / "teams", _settings(aws, size))
            measured.append(_create(stack, size))
    memory = {size: [usage.megabytes for usage in measured] for size, measured in usages.items()}
    cpu = {size: [usage.cpu_seconds for usage in measured] for size, measured in usages.items()}
    growth, few = f"{MANY} resources", f"{FEW} resources"
    yield Figure(f"CPU time, {growth}", "s", cpu[MANY], few, cpu[FEW], Fraction(11))
    yield Figure(f"Peak memory, {growth}", "MB", memory[MANY], few, memory[FEW], Fraction(2))

    # The last stack is one of the size that the peer is given.
    theirs = Account()
    terraform = Terraform(STACKS / "teams", scratch / "peer", theirs.control)
    variables = _settings(theirs, SOME)
    with watching(binary.peer()) as peer:
        applied = len(calls(theirs, lambda: terraform.apply(**variables)))
    assert kinds(aws) == kinds(theirs), "the two stacks are not equivalent"
    some = f"{SOME} resources"
    yield Figure(f"Peak memory, {some}", "MB", memory[SOME], PEER, [peer.megabytes], Fraction(1, 20))

    yield from _calls_to_create(scratch / "counted", applied)

    planned = len(calls(theirs, terraform.planned_changes))
    refreshed = len(calls(aws, lambda: stack.refresh("--expect-no-changes", PARALLEL)))
    previewed = len(calls(aws, lambda: stack.preview("--expect-no-changes", PARALLEL)))
    yield Figure(f"Refresh, {some}", "calls", [refreshed], PEER, [planned], Fraction(1))
    yield Figure(
        f"No-change preview, {some}", "calls", [previewed], "the peer's plan", [planned], Fraction(0)
    )


def _calls_to_create(folder: Path, applied: int) -> Iterator[Figure]:
    """The peer's plan of a create asks AWS nothing, and our preview asks what AWS would refuse."""
    aws = Account()
    stack = new_stack(folder, aws, STACKS / "teams", _settings(aws, SOME))
    stack.environment |= _NO_CHECKPOINTS
    previewed = len(calls(aws, lambda: stack.preview(PARALLEL)))
    created = len(calls(aws, lambda: stack.up(PARALLEL)))
    for name, count in (("Create", created), ("Preview and create", previewed + created)):
        yield Figure(f"{name}, {SOME} resources", "calls", [count], PEER, [applied], Fraction(1))


def _settings(aws: Account, size: int) -> dict[str, object]:
    return {"teams": size // RESOURCES_PER_TEAM, "cluster": aws.cluster, "vpc": aws.vpc.id}


def _create(stack: Stack, size: int) -> Usage:
    stack.environment |= _NO_CHECKPOINTS
    with watching(binary.ours()) as usage:
        created = stack.up(PARALLEL, preview=True).changes
    assert list(created.values()) == ["create"] * size
    return usage
