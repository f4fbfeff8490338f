"""Every source path that the manual names in backticks exists."""

import re

import pytest

from tests.manual.examples import DOCS, ROOT, parse

PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
PACKAGES = {path.parent.name for path in ROOT.glob("*/__init__.py")}
SOURCE_FOLDERS = PACKAGES | {".ci", "deploy", "docs", "templates", "tests"}
# Not a URL's path, which begins with a slash, nor a pattern such as `deploy/*`.
RELATIVE_PATH = re.compile(r"[\w.-]+/[\w./-]*")


def is_source_path(word):
    """A Python file counts in any folder, so that a package which has gone is noticed too."""
    is_in_source = word.partition("/")[0] in SOURCE_FOLDERS or word.endswith(".py")
    return is_in_source and bool(RELATIVE_PATH.fullmatch(word))


def missing_paths(page):
    inline = (token for block in parse(page) for token in block.children or [])
    words = (word for each in inline if each.type == "code_inline" for word in each.content.split())
    return [word for word in words if is_source_path(word) and not (ROOT / word).exists()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_source_path_exists(page):
    assert missing_paths(page) == []


def test_a_stale_path_is_noticed_and_other_text_with_a_slash_is_not(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "`payments/engine/calls.py`, `funding/statements/formats/`, `/v1/holds` and `text/csv`.\n\n"
        "| `payments/gone.py` | `funding/gone/` |\n|---|---|\n"
        "| `gone/calls.py` | `./till test tests/gone` |\n"
    )

    assert missing_paths(page) == [
        "payments/gone.py",
        "funding/gone/",
        "gone/calls.py",
        "tests/gone",
    ]
