"""A program written against a release keeps working: no token, property, type or default of it changes."""

import copy
import re

import pytest

from harness.schema import ROOT, SCHEMA
from state.interface import promises
from state.release import RELEASES

VPC = "eks-native:eks:ClusterVpcConfig"
REFRESH = "autoscaling:GroupInstanceRefreshPreferences"
BROKEN_ON_PURPOSE = {
    "0.1.0": {
        "eks:Cluster allowDirectSwitchToApi: boolean = true",
        f'{REFRESH} scaleInProtectedInstances: string|autoscaling:ProtectedInstances = "Ignore"',
        f'{REFRESH} standbyInstances: string|autoscaling:StandbyInstances = "Ignore"',
        "index:Addon out addon: #/resources/eks:Addon!",
        "index:Cluster out eksCluster: #/resources/eks:Cluster!",
        "index:CoreData cluster: #/resources/eks:Cluster",
    }
}
"""Defaults that were unsafe, and types that broke the TypeScript SDK. The changelog has the step for each."""


def name_in(promise):
    return promise.partition(": ")[0].split()[-1]


@pytest.mark.parametrize("folder", sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
def test_the_schema_keeps_all_that_a_release_promised(folder):
    promised = set((folder / "interface.txt").read_text().splitlines())

    assert promised
    broken = promised - set(promises(SCHEMA))
    assert broken == BROKEN_ON_PURPOSE.get(folder.name, set())
    changelog = (ROOT / "CHANGELOG.md").read_text()
    assert [promise for promise in broken if not re.search(rf"[`.]{name_in(promise)}[`:]", changelog)] == []


@pytest.mark.parametrize(
    ("edit", "breaks"),
    [
        (lambda vpc: vpc["properties"].pop("securityGroupIds"), True),
        (lambda vpc: vpc["properties"]["subnetIds"].update(items={"type": "integer"}), True),
        (
            lambda vpc: vpc["properties"]["endpointPublicAccess"].update(
                description="The default is `false`."
            ),
            True,
        ),
        (lambda vpc: vpc["required"].append("securityGroupIds"), True),
        (lambda vpc: vpc["properties"].update(novel={"type": "string"}), False),
    ],
    ids=["removed", "retyped", "another default", "required", "added"],
)
def test_only_an_addition_passes(edit, breaks):
    later = copy.deepcopy(SCHEMA)

    edit(later["types"][VPC])

    assert bool(set(promises(SCHEMA)) - set(promises(later))) == breaks
