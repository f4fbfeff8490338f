"""Every relative link in the manual leads to a file, and to a heading that the file has."""

import re
from collections import Counter
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest

from tests.manual.examples import DOCS, ROOT, parse

MANUAL = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


def links_of(page):
    for block in parse(page):
        for token in block.children or []:
            if target := token.attrGet("href") or token.attrGet("src"):
                yield target


@cache
def anchors_of(page):
    """As GitHub makes them: lower case, no punctuation, and a number after a repeated heading."""
    anchors, seen, tokens = set(), Counter(), parse(page)
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            text = "".join(child.content for child in tokens[index + 1].children)
            slug = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            anchors.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
            seen[slug] += 1
    return anchors


def is_broken(link, page):
    url = urlsplit(link)
    if url.scheme:
        return False
    target = page.parent / unquote(url.path) if url.path else page
    if not target.exists():
        return True
    names_a_heading = url.fragment and target.suffix == ".md"
    return bool(names_a_heading) and unquote(url.fragment) not in anchors_of(target.resolve())


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_resolves(page):
    assert [link for link in links_of(page) if is_broken(link, page)] == []
