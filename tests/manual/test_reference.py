"""docs/reference, and the generator that writes it from the schema."""

import re

from harness.schema import RESOURCES, SCHEMA, input_paths
from reference import FOLDER, Reference

PAGES = Reference(SCHEMA).pages()


def test_the_committed_pages_are_those_of_the_schema():
    committed = {page.name: page.read_text() for page in FOLDER.iterdir()}

    stale = sorted(name for name in committed | PAGES if committed.get(name) != PAGES.get(name))

    assert stale == [], "run `make reference`"


def test_every_input_of_every_resource_has_a_row():
    for token in RESOURCES:
        inputs = PAGES[f"{token.replace(':', '.')}.md"].split("## Outputs")[0]

        listed = {path.replace("[]", "") for path in re.findall(r"^\| `(\S+)`", inputs, re.MULTILINE)}

        assert input_paths(token) - listed == set(), token


def test_a_description_with_bars_and_paragraphs_stays_in_its_cell():
    setting = {"type": "string", "description": "Either `a|b`.\n\nOr none.", "secret": True}
    schema = {"resources": {}, "functions": {}, "config": {"variables": {"choice": setting}}}

    page = Reference(schema).pages()["provider.md"]

    assert page.endswith("| `choice` | string | Either `a\\|b`. Or none. It is always a secret. |\n")
