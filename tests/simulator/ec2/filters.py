"""The `Filters` of EC2's Describe calls."""

import re
from collections.abc import Callable, Iterable

from simulator.errors import not_simulated
from simulator.wire.replies import as_text
from simulator.world import Call, Json

# A member's name, or a function that gives an item's values.
Field = str | Callable[[Json], Iterable[object]]


def filtered(call: Call, items: list[Json], fields: dict[str, Field]) -> list[Json]:
    """Filters are joined by AND and their values by OR, with * and ? as wildcards (EC2 User Guide)."""
    for entry in call.params.get("Filters", []):
        values_of = _reader(call, entry.get("Name", ""), fields)
        wanted = (re.escape(v).replace(r"\*", ".*").replace(r"\?", ".") for v in entry.get("Values", []))
        pattern = re.compile("|".join(wanted))
        items = [
            i for i in items if any(pattern.fullmatch(as_text(v)) for v in values_of(i) if v is not None)
        ]
    return items


def _reader(call: Call, name: str, fields: dict[str, Field]) -> Callable[[Json], Iterable[object]]:
    if name.startswith("tag:"):
        return lambda item: [tag["Value"] for tag in item.get("Tags") or [] if tag["Key"] == name[4:]]
    if name in ("tag-key", "tag-value"):
        return lambda item: [tag[name[4:].title()] for tag in item.get("Tags") or []]
    if name not in fields:
        raise not_simulated(f"the filter '{name}' of {call.operation}")
    field = fields[name]
    return (lambda item: [item.get(field)]) if isinstance(field, str) else field
