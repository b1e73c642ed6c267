"""The format of the samples in tests/samples."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import jmespath  # type: ignore[import-untyped]

import samples
from harness.account import Account, unless_gone
from harness.values import Json, edited, steps, walk

_THE_VALUE = object()


@dataclass(frozen=True)
class Edit:
    """Sets the property at `path` to `value`, and says how AWS then shows it."""

    path: str
    value: Any
    read: str | Callable[[Json], Any] | None = None
    """JMESPath into the sample's description, or a function of that. Left out, `path` in any case."""
    shows: Any = _THE_VALUE
    """What `read` then gives, where that is not `value`."""
    _: KW_ONLY
    undo: Literal["reverts", "keeps", "never"] = "reverts"
    """What taking the edit out of the program does: AWS reverts, AWS keeps the value, or it is not tried."""
    needs: Json = field(default_factory=dict)
    """Other paths to set with it, which are not read back."""
    together: Sequence["Edit"] = ()
    """Other edits to make with it, which are."""
    prepare: Callable[[], object] = lambda: None
    """What must happen in AWS first, such as the upgrade of a cluster before that of its nodes."""

    @property
    def parts(self) -> list["Edit"]:
        return [self, *self.together]

    def apply(self, inputs: Json) -> Json:
        return edited(inputs, self.needs | {part.path: part.value for part in self.parts})

    def paths(self) -> set[str]:
        return mentioned(edited({}, {_without_indexes(steps(part.path)): part.value for part in self.parts}))

    def seen(self, description: Json) -> list[Any]:
        return [part._read(description) for part in self.parts]

    def expected(self) -> list[Any]:
        return [part.value if part.shows is _THE_VALUE else part.shows for part in self.parts]

    def is_shown(self, description: Json) -> bool:
        return all(map(matches, self.expected(), self.seen(description)))

    def _read(self, description: Json) -> Any:
        if callable(self.read):
            return self.read(description)
        if self.read:
            return jmespath.search(self.read, description)
        found: Any = description
        for step in steps(self.path):
            found = _member(found, step)
        return found


@dataclass(frozen=True, kw_only=True)
class Sample:
    inputs: Json
    """The least that makes the resource."""
    describe: Callable[[str], Any]
    """From the ID to what boto3 says of it. For a resource that is gone: None, or AWS's not-found error."""
    edits: Sequence[Edit]
    """Made in place, in this order."""
    replacements: Sequence[Edit]
    """Each replaces the resource, and stays in the program for the next."""
    not_edited: dict[str, str] = field(default_factory=dict)
    """Why a path, with all below it, is in neither list."""
    drift: Callable[[str], object] | None
    """Changes something that `inputs` decide, and returns once that shows. None if nothing can."""
    delete: Callable[[str], object]
    """Starts to delete the resource with boto3."""
    full: Sequence[Json]
    """Valid inputs, each laid over `inputs`, that together mention every input. They are only previewed."""

    def look(self, id: str) -> Json | None:
        return unless_gone(lambda: self.describe(id))

    def full_inputs(self) -> list[Json]:
        return [edited(self.inputs, extra) for extra in self.full]


def discover() -> dict[str, Callable[[Account], Sample]]:
    names = sorted(module.name for module in pkgutil.iter_modules(samples.__path__))
    modules = [importlib.import_module(f"samples.{name}") for name in names]
    return {module.TOKEN: module.sample for module in modules}


def mentioned(inputs: Json) -> set[str]:
    return {_without_indexes(path) for path, _ in walk(inputs)}


def matches(expected: Any, seen: Any) -> bool:
    """Whether AWS shows a value. Keys match in any case, lists in any order, and objects may have more."""
    if isinstance(expected, dict) and expected:
        return all(matches(part, _member(seen, key)) for key, part in expected.items())
    if isinstance(expected, list) and expected:
        same_size = isinstance(seen, list) and len(seen) == len(expected)
        return same_size and all(any(matches(part, item) for item in seen) for part in expected)
    return bool(expected == seen) or (expected in ({}, []) and seen is None)


def _member(holder: Any, step: str | int) -> Any:
    if isinstance(step, int):
        return holder[step] if isinstance(holder, list) and step < len(holder) else None
    entries = holder.items() if isinstance(holder, dict) else ()
    return next((value for key, value in entries if key.lower() == step.lower()), None)


def _without_indexes(path: Sequence[str | int]) -> str:
    return ".".join(step for step in path if isinstance(step, str))


LOOKS_UP = "It only looks another input up, which the tests of components pin"


def subnet_choices(aws: Account) -> list[Json]:
    """Values of `subnetChoice` that together mention all of it."""
    labels = {"privateSubnetIds": aws.vpc.private, "publicSubnetIds": aws.vpc.public}
    rest = {"useAll": True, "instanceTypes": ["m5.large"], "revision": "january"}
    return [{"subnetIds": aws.vpc.private} | labels | rest, {"clusterName": "main"}]
