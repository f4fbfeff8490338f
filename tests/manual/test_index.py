"""A reader can reach every page from the manual's index."""

from tests.manual.examples import DOCS
from tests.manual.test_links import links_of

INDEX = DOCS / "README.md"


def test_the_index_lists_every_page():
    pages = {str(page.relative_to(DOCS)) for page in DOCS.rglob("*.md") if page != INDEX}

    assert sorted(pages - set(links_of(INDEX))) == []
