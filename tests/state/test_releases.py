"""Each release's program and state, under today's provider and SDK, in an account with only its network."""

import json

import pytest

from harness.schema import SCHEMA
from state.release import RELEASES, Release

FOLDERS = sorted(RELEASES.iterdir())


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_state_of_a_release_opens_with_an_empty_diff(aws, stack, folder):
    release = Release.load(folder, aws)
    (stack.folder / "__main__.py").write_text(release.program)
    (stack.folder / "state.json").write_text(json.dumps(release.state))
    stack.pulumi("stack", "import", "--file=state.json")

    writes = len(aws.writes())

    run = stack.preview()

    steps = [event["resourcePreEvent"]["metadata"] for event in run.events if "resourcePreEvent" in event]
    assert {step["urn"] for step in steps} >= {
        r["urn"] for r in release.resources if "eks-native:" in r["type"]
    }
    # What was cut short is finished, and nothing else happens.
    assert run.changes == {"unfinished": "update"}
    assert [list(step["detailedDiff"]) for step in steps if step.get("detailedDiff")] == [["inlinePolicies"]]
    assert aws.writes(writes) == []


def test_every_resource_and_component_is_in_some_release(aws):
    recorded = {resource["type"] for folder in FOLDERS for resource in Release.load(folder, aws).resources}

    assert SCHEMA["resources"].keys() - recorded == set()


def test_this_version_has_been_recorded():
    assert (RELEASES / SCHEMA["version"]).is_dir()
