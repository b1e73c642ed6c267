"""The least times that the benchmarks compare with."""

from bench.durations import critical_path, waves

STATE = [
    {"urn": "role", "type": "eks-native:iam:Role"},
    {"urn": "cluster", "type": "eks-native:eks:Cluster", "dependencies": ["role"]},
    {"urn": "fargate", "type": "eks-native:eks:FargateProfile", "dependencies": ["cluster"]},
    {"urn": "cni", "type": "eks-native:eks:Addon", "dependencies": ["cluster"]},
    {"urn": "nodes", "type": "eks-native:eks:NodeGroup", "dependencies": ["cluster", "cni"]},
]


def test_the_critical_path_is_the_longest_chain_by_time():
    assert critical_path(STATE, "Create") == 10 + 1 + 3.5
    assert critical_path(STATE, "Delete") == 6 + 0.5 + 3.5


def test_each_wave_of_a_destroy_lasts_as_long_as_its_slowest_resource():
    assert waves(STATE) == 3.5 + 3 + 6
