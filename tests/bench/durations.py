"""How long AWS takes, scaled down, and the least time that a stack can therefore take."""

from collections.abc import Callable, Sequence
from typing import Literal

from harness.account import Account
from harness.values import Json

Verb = Literal["Create", "Delete"]

SECONDS_PER_MINUTE = 1
_MINUTES: dict[str, tuple[str, dict[Verb, float]]] = {
    "eks-native:eks:Cluster": ("Cluster", {"Create": 10, "Delete": 6}),
    "eks-native:eks:NodeGroup": ("Nodegroup", {"Create": 3.5, "Delete": 3.5}),
    "eks-native:eks:FargateProfile": ("FargateProfile", {"Create": 3, "Delete": 3}),
    "eks-native:eks:Addon": ("Addon", {"Create": 1, "Delete": 0.5}),
    "eks-native:autoscaling:Group": ("AutoScalingGroup", {"Create": 1, "Delete": 2}),
}
"""From a type to its name in AWS's operations, and typical durations. The other types take no time."""
_MOST_OF_ONE_TYPE = 5


def slow_down(aws: Account) -> None:
    for noun, minutes in _MINUTES.values():
        for verb, duration in minutes.items():
            for _ in range(_MOST_OF_ONE_TYPE):
                aws.control.arm("slow", operation=verb + noun, seconds=duration * SECONDS_PER_MINUTE)


def critical_path(resources: Sequence[Json], verb: Verb) -> float:
    """The seconds of the longest chain of dependencies among the resources of a stack's state."""
    return max(_longest_chains(resources, lambda resource: _seconds(resource, verb)).values())


def waves(resources: Sequence[Json]) -> float:
    """The seconds of a destroy in the engine's order: all resources of one depth, and only then the next."""
    depths = _longest_chains(resources, lambda _: 1)
    return sum(
        max(_seconds(resource, "Delete") for resource in resources if depths[resource["urn"]] == depth)
        for depth in set(depths.values())
    )


def _longest_chains(resources: Sequence[Json], length: Callable[[Json], float]) -> dict[str, float]:
    """By the URN at which each ends. A state lists a resource after all that it depends on."""
    chains: dict[str, float] = {}
    for resource in resources:
        before = (chains[urn] for urn in resource.get("dependencies", ()))
        chains[resource["urn"]] = max(before, default=0) + length(resource)
    return chains


def _seconds(resource: Json, verb: Verb) -> float:
    return _MINUTES[resource["type"]][1][verb] * SECONDS_PER_MINUTE if resource["type"] in _MINUTES else 0
