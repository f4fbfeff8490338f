"""The manual's examples are complete, and a real demo answers as they say."""

import re
import shlex

import pytest
from drf_spectacular.generators import SchemaGenerator

from tests.manual.answers import comparable
from tests.manual.examples import API_PAGES, DOCS, PAGES, examples_of, run
from tests.support.processes import Till


@pytest.fixture(scope="module")
def demo_home(tmp_path_factory):
    till = Till(tmp_path_factory.mktemp("demo"))
    with till.serving("demo"):
        yield till.home


@pytest.mark.slow
@pytest.mark.xdist_group("whole stack")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(DOCS)))
def test_the_demo_answers_as_the_page_says(page, demo_home):
    for example, output in run(page, home=demo_home):
        if block := example.answer:
            where = f"{page}:{block.map[0] + 1} is stale; tests/manual/record.py renews it."
            assert comparable(output, block.info) == comparable(block.content, block.info), where


ANSWER = """HTTP/1.1 201 Created
content-type: application/json

{"payment_id": "pay_01MB8BVXZEQH4T4Q56GJY2KQ57", "tip": 0, "captured_at": "2026-06-02T19:00:11Z"}
"""


@pytest.mark.parametrize(
    ("old", "new", "is_stale"),
    [
        ("ZEQH4T", "000000", False),
        ("06-02T19", "07-03T20", False),
        ("201 Created", "200 OK", True),
        ("json\n", "json\nretry-after: 1\n", True),
        ('"pay_', '"hold_', True),
        ('"tip": 0', '"tip": 1', True),
        ('"tip": 0', '"tip": "0"', True),
        ('"tip": 0, ', "", True),
        ('"2026-06-02T19:00:11Z"', "null", True),
    ],
)
def test_only_ids_times_and_the_like_may_differ(old, new, is_stale):
    assert old in ANSWER
    assert (comparable(ANSWER.replace(old, new), "http") != comparable(ANSWER, "http")) == is_stale


def whole_calls():
    """The method, URL and status of each example in the API reference that has a whole answer."""
    for page in API_PAGES:
        for example in examples_of(page):
            command, answer = example.command.content, example.answer
            if answer and answer.info == "http" and "| show '" not in command:
                words = shlex.split(command[command.index("curl -si ") :].partition("|")[0])
                implied = "POST" if "-d" in words else "GET"
                method = words[words.index("-X") + 1] if "-X" in words else implied
                url = next(word for word in words if word.startswith("$TILL/"))
                yield method, url.partition("?")[0], answer.content.split()[1]


def test_the_reference_shows_every_operation_succeeding():
    calls, missing = list(whole_calls()), []
    for path, operations in SchemaGenerator().get_schema(public=True)["paths"].items():
        address = re.compile(r"\$TILL" + re.sub(r"{\w+}", "[^/]+", path))
        for method, operation in operations.items():
            success = min(operation["responses"])
            urls = [
                url for verb, url, status in calls if (verb.lower(), status) == (method, success)
            ]
            if not any(map(address.fullmatch, urls)):
                missing.append(f"{method.upper()} {path}")

    assert calls
    assert missing == []
