"""Replays the first result of a call that is repeated with the same token."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field

from simulator.errors import AwsError
from simulator.wire.validation import ShapeError
from simulator.world import Call, Json

# Member, least and greatest length, and the error for a token that is reused with other parameters.
# EKS's lengths come from field reports on CreateCluster, and its error is unverified. EC2: API model.
_TOKENS = {
    "eks": ("clientRequestToken", 33, 126, "InvalidParameterException"),
    "ec2": ("ClientToken", 1, 128, "IdempotentParameterMismatch"),
}


@dataclass
class _Results:
    by_token: dict[tuple[str, str], tuple[Json, Json]] = field(default_factory=dict)


def once(call: Call, run: Callable[[], Json]) -> Json:
    """A call that fails does not use up its token."""
    if call.service not in _TOKENS or _TOKENS[call.service][0] not in call.params:
        return run()
    member, shortest, longest, mismatch = _TOKENS[call.service]
    token = call.params[member]
    if not shortest <= len(token) <= longest:
        raise ShapeError(member, f"The token must be between {shortest} and {longest} characters")
    results = call.regional(_Results).by_token
    if (call.operation, token) not in results:
        sent = copy.deepcopy(call.params)
        results[call.operation, token] = sent, copy.deepcopy(run())
        return results[call.operation, token][1]
    sent, result = results[call.operation, token]
    if sent != call.params:
        raise AwsError(mismatch, f"The {member} was already used with different parameters")
    return result
