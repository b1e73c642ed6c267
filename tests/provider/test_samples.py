"""The samples leave nothing out, so the tests that are built on them do not either."""

import pytest

from harness.sample import discover, mentioned
from harness.schema import RESOURCES, input_paths

SAMPLES = discover()


def test_every_resource_has_a_sample():
    assert sorted(SAMPLES) == sorted(RESOURCES)


@pytest.mark.parametrize("token", SAMPLES)
def test_a_sample_accounts_for_every_input(aws, token):
    sample, paths = SAMPLES[token](aws), input_paths(token)

    given = set().union(*map(mentioned, sample.full_inputs()))
    changed = set().union(*(edit.paths() for edit in [*sample.edits, *sample.replacements]))
    excused = {
        excuse: {path for path in paths - changed if f"{path}.".startswith(f"{excuse}.")}
        for excuse, reason in sample.not_edited.items()
        if reason
    }

    assert sorted(paths - given) == [], "in no full input set"
    assert sorted(paths.difference(changed, *excused.values())) == [], "never edited, and no reason given"
    assert [excuse for excuse, covered in excused.items() if not covered] == [], "needless in not_edited"
