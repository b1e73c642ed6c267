"""Accounts, and the view of one account and region that an operation gets."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from simulator.clock import Clock

Json = dict[str, Any]

DEFAULT_ACCOUNT = "123456789012"

# Region prefix, partition and DNS suffix (botocore's partitions.json).
_PARTITIONS = (
    ("cn-", "aws-cn", "amazonaws.com.cn"),
    ("us-gov-", "aws-us-gov", "amazonaws.com"),
    ("us-iso-", "aws-iso", "c2s.ic.gov"),
    ("us-isob-", "aws-iso-b", "sc2s.sgov.gov"),
    ("eusc-", "aws-eusc", "amazonaws.eu"),
    ("", "aws", "amazonaws.com"),
)


def new_id(prefix: str) -> str:
    """An ID in EC2's form: the prefix and 17 hexadecimal digits."""
    return f"{prefix}-0{secrets.token_hex(8)}"


@dataclass
class Account:
    id: str
    time_scale: float
    clock: Clock = field(default_factory=Clock)
    calls: list[Json] = field(default_factory=list)
    scenarios: list[Json] = field(default_factory=list)
    regions: set[str] = field(default_factory=set)
    states: dict[tuple[str, type], Any] = field(default_factory=dict)

    def state[State](self, place: str, kind: type[State]) -> State:
        """The one instance of a service's state in a region or partition."""
        if (place, kind) not in self.states:
            self.states[place, kind] = kind()
        state: State = self.states[place, kind]
        return state

    def everywhere[State](self, kind: type[State]) -> State:
        return self.state("", kind)

    def armed(self, kind: str, **facts: str) -> Json | None:
        """The oldest scenario of this kind that does not contradict the facts."""
        for scenario in self.scenarios:
            if scenario["kind"] == kind and all(scenario.get(k, v) == v for k, v in facts.items()):
                return scenario
        return None

    def take(self, kind: str, **facts: str) -> Json | None:
        """Like `armed`, and uses the scenario up."""
        scenario = self.armed(kind, **facts)
        return scenario and self.use(scenario)

    def use(self, scenario: Json) -> Json:
        scenario["count"] = scenario.get("count", 1) - 1
        if not scenario["count"]:
            self.scenarios.remove(scenario)
        return scenario


@dataclass(frozen=True)
class Caller:
    account: str
    # What follows the account in the ARN of the user or role, and of the session if there is one.
    principal: str = "user/simulator"
    session: str | None = None


@dataclass
class World:
    time_scale: float
    accounts: dict[str, Account] = field(default_factory=dict)
    # Temporary credentials, by access key.
    sessions: dict[str, Caller] = field(default_factory=dict)

    def account(self, account_id: str) -> Account:
        """The account as it is now, with every change that has fallen due applied."""
        if account_id not in self.accounts:
            self.accounts[account_id] = Account(account_id, self.time_scale)
        self.accounts[account_id].clock.catch_up()
        return self.accounts[account_id]


@dataclass
class Scope:
    """One region of one account."""

    world: World
    account: Account
    region: str

    @property
    def partition(self) -> str:
        return next(name for prefix, name, _ in _PARTITIONS if self.region.startswith(prefix))

    @property
    def dns_suffix(self) -> str:
        return next(suffix for prefix, _, suffix in _PARTITIONS if self.region.startswith(prefix))

    @property
    def now(self) -> datetime:
        return self.account.clock.now

    def arn(self, service: str, resource: str) -> str:
        region = "" if service in ("iam", "sts") else self.region
        return f"arn:{self.partition}:{service}:{region}:{self.account.id}:{resource}"

    def regional[State](self, kind: type[State]) -> State:
        return self.account.state(self.region, kind)

    def partition_wide[State](self, kind: type[State]) -> State:
        return self.account.state(self.partition, kind)

    def after(self, seconds: float, change: Callable[[], object]) -> None:
        self.account.clock.after(seconds * self.account.time_scale, change)


@dataclass(frozen=True)
class Fault:
    name: str
    seconds: float


@dataclass
class Call(Scope):
    """One request, decoded and valid by the service's model."""

    caller: Caller
    service: str
    operation: str
    params: Json
    fault: Fault | None = None

    def suffers(self, fault: str) -> bool:
        return self.fault is not None and self.fault.name == fault

    def delay_by(self, fault: str) -> float:
        return self.fault.seconds if self.fault and self.suffers(fault) else 0

    @property
    def caller_arn(self) -> str:
        if self.caller.session:
            return self.arn("sts", self.caller.session)
        return self.arn("iam", self.caller.principal)

    def settle(self, seconds: float, change: Callable[[], object]) -> None:
        """Finishes this operation in the background: after `seconds`, unless a scenario slows it."""
        if slow := self.account.take("slow", service=self.service, operation=self.operation):
            self.account.clock.after(slow["seconds"], change)
        else:
            self.after(seconds, change)

    def pick(self, *names: str) -> Json:
        """Those of the named members that the request has."""
        return {name: self.params[name] for name in names if name in self.params}
