"""Links within the manual."""

import re

from harness.schema import ROOT

LINK = re.compile(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)")


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading_that_exist():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    links = [(page, *link) for page in pages for link in LINK.findall(page.read_text())]

    def leads_somewhere(page, path, anchor):
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert links
    assert [link for link in links if not leads_somewhere(*link)] == []
