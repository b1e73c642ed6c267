"""The kinds of fault, and which of them strikes a call. They strike a test's own calls too."""

import random
import re
from collections import Counter
from dataclasses import dataclass, field

from simulator.world import Call, Fault, Json

_EKS_UPDATE = "Update(Cluster|Nodegroup|Addon|Capability).*|AssociateEncryptionConfig"
_EKS_CREATE = "Create(Cluster|Nodegroup|Addon|FargateProfile|Capability)"
_HAS_STATUS = (
    "Describe(Cluster|Nodegroup|Addon|FargateProfile|Capability|IdentityProviderConfig|Update"
    "|AutoScalingGroups|InstanceRefreshes|ScalingActivities)"
)


@dataclass(frozen=True)
class Kind:
    # Its share of the random faults on a call that it can strike. What fails a whole run is rare.
    weight: float
    operations: str = ".*"
    seconds: float = 0

    def can_strike(self, operation: str) -> bool:
        return bool(re.fullmatch(self.operations, operation))


KINDS = {
    # These have no effect, and the client sees the service's own code and status.
    "throttling": Kind(25),
    "server-error": Kind(25),
    # The connection closes, and the call has no effect. The log has the error `ConnectionDropped`.
    "dropped-connection": Kind(20),
    # The call takes effect, and then the connection closes: at once, or after `seconds`.
    "lost-reply": Kind(25),
    "hung-reply": Kind(2, seconds=2),
    # These two have no effect either.
    "expired-credentials": Kind(3),
    "access-denied": Kind(0.4),
    # "In progress", or ConcurrentModification.
    "conflict": Kind(30, f"{_EKS_UPDATE}|DeleteCluster|(Create|Update|Delete|Attach|Detach|Put)Role.*"),
    # Other services do not know the new role, trust policy or profile for `seconds`.
    "iam-lag": Kind(60, "CreateRole|UpdateAssumeRolePolicy|CreateInstanceProfile", seconds=2),
    # The call that describes the new object does not find it for `seconds`.
    "not-yet-visible": Kind(
        40,
        f"{_EKS_CREATE}|Create(AccessEntry|PodIdentityAssociation|Role|InstanceProfile|OpenIDConnectProvider"
        "|SecurityGroup|LaunchTemplate|PlacementGroup|AutoScalingGroup)|ImportKeyPair|AuthorizeSecurityGroup.*",
        seconds=1,
    ),
    # Every other call that names it is refused for `seconds`.
    "not-yet-usable": Kind(
        0,
        "Create(AccessEntry|Role|InstanceProfile|SecurityGroup|LaunchTemplate|PlacementGroup)|ImportKeyPair",
        seconds=1,
    ),
    # The role's unique ID stands in place of its ARN.
    "id-for-arn": Kind(0, "GetRole"),
    # The work starts, and ends in a health issue or an update's error.
    "fails-later": Kind(15, f"{_EKS_CREATE}|{_EKS_UPDATE}|StartInstanceRefresh"),
    # The update succeeds and changes nothing.
    "ignored-update": Kind(0, _EKS_UPDATE),
    # Each status, issue code and type of update is `NEWER_THAN_THE_SDK`.
    "unknown-enum": Kind(10, _HAS_STATUS),
}


@dataclass
class _Draws:
    made: Counter[tuple[int, str]] = field(default_factory=Counter)


def choose(call: Call) -> Fault | None:
    scenario = _aimed(call) or _drawn(call)
    if scenario is None:
        return None
    return Fault(scenario["fault"], scenario.get("seconds", KINDS[scenario["fault"]].seconds))


def _aimed(call: Call) -> Json | None:
    for scenario in call.account.scenarios:
        if scenario["kind"] != "fault":
            continue
        if "after" in scenario:
            if scenario["after"] == call.operation:
                del scenario["after"]
        elif _is_aimed_at(scenario, call):
            if not scenario.get("skip"):
                return call.account.use(scenario)
            scenario["skip"] -= 1
    return None


def _is_aimed_at(scenario: Json, call: Call) -> bool:
    facts = {"service": call.service, "operation": call.operation}
    is_named = all(scenario.get(name, fact) == fact for name, fact in facts.items())
    return is_named and KINDS[scenario["fault"]].can_strike(call.operation)


def _drawn(call: Call) -> Json | None:
    """A seed decides the fate of each operation's nth call, however the operations interleave."""
    scenario = call.account.armed("random-faults")
    if scenario is None:
        return None
    draws, key = call.account.everywhere(_Draws).made, (scenario["seed"], call.operation)
    draws[key] += 1
    chance = random.Random(f"{key}{draws[key]}")
    if chance.random() >= scenario["rate"]:
        return None
    weights = {name: kind.weight for name, kind in KINDS.items() if kind.can_strike(call.operation)}
    return {"fault": chance.choices(list(weights), list(weights.values()))[0]}
