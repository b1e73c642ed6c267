"""examples/resources through the real CLI, while a fifth of all calls to AWS go wrong."""

import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

from harness.stack import PANIC

EXAMPLE = Path(__file__).parents[2] / "examples/resources/__main__.py"
SEEDS = range(1, int(os.environ.get("SOAK_SEEDS", 1)) + 1)
MOST_RUNS = 15
# The faults that no provider can get past within one run.
FATAL = {"access-denied", "fails-later"}


def persist(aws, stack, command):
    """Runs the command until it succeeds, as a user would. Gives the number of runs."""
    for run in range(1, MOST_RUNS + 1):
        seen = len(aws.control.calls())
        with stack.start(*command, "--yes", "--skip-preview") as process:
            printed, _ = process.communicate()
        if not process.returncode:
            return run
        assert not PANIC.search(printed), printed
        faults = {call["fault"] for call in aws.control.calls(since=seen)}
        # A create that fails later may come to light in the run after its own.
        assert faults & FATAL or "FAILED" in printed, printed
        cluster = stack.resources().get("production", {})
        if cluster.get("protect") and cluster["outputs"].get("status") == "FAILED":
            # As docs/troubleshooting.md says of a protected cluster that was never ready.
            stack.pulumi("state", "unprotect", cluster["urn"], "--yes")
            persist(aws, stack, ("destroy", "--target", cluster["urn"]))
    raise AssertionError(f"not done after {MOST_RUNS} runs:\n{printed}")


def kinds_in_state(stack):
    ours = [resource for resource in stack.stored() if resource["type"].startswith("eks-native:")]
    kinds = Counter(resource["type"].removeprefix("eks-native:").lower() for resource in ours)
    attached = (resource["outputs"].get("managedPolicyArns", []) for resource in ours)
    return kinds + Counter({"iam:rolepolicyattachment": sum(map(len, attached))})


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.full
def test_it_converges_and_is_destroyed_with_no_orphan_or_duplicate(aws, vpc, stack, seed, record_property):
    network = {"vpcId": vpc.id, "subnetIds": vpc.private, "adminCidr": "10.8.0.0/16"}
    settings = network | {"kmsKeyArn": aws.new_key(), "adminRoleArn": aws.new_role()}
    stack.configure({f"test:{name}": value for name, value in settings.items()})
    shutil.copy(EXAMPLE, stack.folder)
    before, seen = aws.inventory(), len(aws.control.calls())

    with aws.control.during("random-faults", seed=seed, rate=0.2):
        ups = persist(aws, stack, ("up",))
    calls = aws.control.calls(since=seen)

    made = Counter(kind.replace("-", "") for kind, _ in set(aws.inventory()) - set(before))
    assert made == kinds_in_state(stack)
    assert stack.preview("--refresh", "--expect-no-changes").changes == {}

    stack.pulumi("state", "unprotect", "--all", "--yes")
    seen = len(aws.control.calls())
    with aws.control.during("random-faults", seed=seed, rate=0.2):
        destroys = persist(aws, stack, ("destroy",))
    calls += aws.control.calls(since=seen)

    assert aws.inventory() == before
    record_property("runs of up", ups)
    record_property("runs of destroy", destroys)
    record_property("calls", len(calls))
    record_property("faults", sum(bool(call["fault"]) for call in calls))
