"""Plants markers in inputs, and finds them again, however they are encoded."""

import base64
import binascii
import contextlib
import gzip
import itertools
import json
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote, unquote_plus

from harness.plugin import Refused
from harness.values import Json, Path, edited, plain, secret, walk

_MARKER = re.compile(r"qz\d{4}x")
_SIGNATURE = next(iter(secret("")))
_NAMES_AN_OBJECT = re.compile(
    r"arn:|(given|main|profile)-|[a-z]+-[0-9a-f]{8,}$|[a-z]{2}-[a-z]+-\d|/aws/|[a-z]+\d[a-z]*\.\w+$"
    r"|ssh-|aws-node$|v?\d+\.\d+|[A-Z][A-Za-z]*$"
)
"""ARNs, IDs, zones, versions, keywords and the like pass Check with a marker, and then name nothing."""
_MAPS = re.compile(r"(tags|Tags|[lL]abels|requiredClaims)$")
_numbers = itertools.count()


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """The parts that have none of their own. A resource object or an output is one."""
    if isinstance(value, list) or (isinstance(value, dict) and _SIGNATURE not in value):
        for step, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(part, (*path, step))
    else:
        yield path, value


def planted(inputs: Json, preview: Callable[[Json], Any]) -> Json:
    """`inputs` with a marker of its own in each text where that draws neither an error nor a new warning."""
    usual = len(preview(inputs).warnings.splitlines())

    def is_valid(tried: Json) -> bool:
        try:
            return len(preview(tried).warnings.splitlines()) == usual
        except Refused:
            return False

    for path, text in leaves(inputs):
        if isinstance(text, str) and not _NAMES_AN_OBJECT.match(text):
            tries = (edited(inputs, {path: marked}) for marked in _with_marker(text))
            inputs = next(filter(is_valid, tries), inputs)
    return inputs


def _new_marker() -> str:
    return f"qz{next(_numbers):04}x"


def _with_marker(text: str) -> Iterator[str]:
    marker = _new_marker()
    if '"Effect"' in text:
        yield text.replace('"Effect"', f'"Sid": "{marker}", "Effect"', 1)
    elif text.startswith("{"):
        yield f'{marker}"'.join(text.rsplit('"', 1))
    elif (script := _from_base64(text)).startswith(b"#!"):
        yield base64.b64encode(script + marker.encode()).decode()
    else:
        yield text + marker


def each_value_secret(inputs: Json) -> Json:
    return edited(inputs, {path: secret(value) for path, value in leaves(inputs)})


def each_property_secret(inputs: Json) -> Json:
    """The keys of its maps are then secret too, so they get markers."""
    maps = {p: part for p, part in walk(inputs) if isinstance(part, dict) and _MAPS.search(str(p[-1]))}
    keyed = edited(inputs, {p: {key + _new_marker(): v for key, v in m.items()} for p, m in maps.items()})
    return {name: secret(value) for name, value in keyed.items()}


FORMS = (each_value_secret, each_property_secret)


def in_text(text: str) -> set[str]:
    return set(_MARKER.findall(_decoded(text)))


def needles(inputs: Json) -> dict[str, Path]:
    """What to search for, with where it is: each marker, and each other text that is no common word."""
    found: dict[str, Path] = {}
    for path, part in walk(inputs):
        found |= dict.fromkeys(_MARKER.findall(str(path[-1])), path)
        if isinstance(part, str) and path[-1] not in (_SIGNATURE, "urn", "id") and "dependencies" not in path:
            is_distinctive = part.startswith("arn:") or (len(part) > 7 and any(map(str.isdigit, part)))
            found |= dict.fromkeys(in_text(part) or [part] * is_distinctive, path)
    return found


def quoting(inputs: Json) -> str:
    """A message that quotes each text of `inputs` that is searched for, in each way that a service might."""
    parts = [
        part for path, value in walk(plain(inputs)) for part in (path[-1], value) if isinstance(part, str)
    ]
    texts = sorted({text for text in parts if needles({"": text})})
    encodings = (str, json.dumps, quote, lambda text: base64.b64encode(f"={text}".encode()).decode())
    return " ".join(encode(text) for text in texts for encode in encodings)


def shown(wanted: dict[str, Path], *texts: str) -> dict[str, str]:
    """From each needle that is in one of the texts to the place where it stands."""
    haystack = _decoded("\n".join(texts))
    found = {needle: re.search(rf"{re.escape(needle)}(?!\d)", haystack) for needle in wanted}
    return {needle: haystack[max(0, at.start() - 150) : at.end() + 30] for needle, at in found.items() if at}


def _decoded(text: str) -> str:
    """The text, followed by all that can be read out of it."""
    runs = set(re.findall(r"[A-Za-z0-9+/]{12,}", text))
    inner = [_from_base64(run[skipped:]) for run in runs for skipped in range(4)]
    readable = re.findall(r"[ -~]{7,}", b"\n".join(inner).decode(errors="replace"))
    return "\n".join([text, unquote_plus(text), text.replace('\\"', '"').replace("\\n", "\n"), *readable])


def _from_base64(text: str) -> bytes:
    try:
        decoded = base64.b64decode(text + "==")
    except (binascii.Error, ValueError):
        return b""
    with contextlib.suppress(OSError, EOFError):
        return gzip.decompress(decoded)
    return decoded
