"""All that the engine gets from a plugin, and so all that it could store, print or log."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

from harness.plugin import Plugin, Refused
from harness.values import Json, in_clear
from secrecy.markers import needles, shown

ID_WARNING = "ID, which Pulumi stores"


@dataclass
class Traffic:
    texts: list[str] = field(default_factory=list)
    warned_ids: set[str] = field(default_factory=set)
    """The IDs that the provider has said cannot be kept secret."""

    def leaks(self, inputs: Json) -> dict[str, str]:
        return leaks(inputs, self.texts, self.warned_ids)


def leaks(inputs: Json, texts: list[str], warned_ids: set[str]) -> dict[str, str]:
    """The secrets of `inputs` that the texts show, less those in an ID that the user was warned of."""
    wanted = {
        needle: path
        for needle, path in needles(inputs).items()
        if not any(needle in id or needle.endswith(f"/{id}") for id in warned_ids)
    }
    return {f"{needle} of {wanted[needle]}": place for needle, place in shown(wanted, *texts).items()}


@contextmanager
def recorded(plugin: Plugin) -> Iterator[Traffic]:
    """Requests count too, since those for a component's children hold what the component registered."""
    traffic, heard, call = Traffic(), len(plugin.log), plugin.call
    ids: dict[str, set[str]] = {}

    def record(method: str, **fields: Any) -> Json:
        reply: Json = {}
        try:
            reply = call(method, **fields)
        except Refused as error:
            reply = {"error": str(error), **(error.partial or {})}
            raise
        finally:
            ids.setdefault(fields.get("urn", ""), set()).update(
                filter(None, (fields.get("id"), reply.get("id")))
            )
            # An object that is only read is someone else's, and none of it comes from the program.
            is_foreign = method == "Read" and fields.get("inputs") == {}
            traffic.texts.append(json.dumps(in_clear([fields, {} if is_foreign else reply])))
        return reply

    with patch.object(plugin, "call", record):
        yield traffic
    messages = plugin.log[heard:]
    traffic.texts += [message.text for message in messages]
    for warning in (message for message in messages if ID_WARNING in message.text):
        for urn in ids:
            if urn == warning.urn or f" {urn.rsplit('::')[-1]} is secret" in warning.text:
                traffic.warned_ids |= ids[urn]
