"""Reads the examples of the manual's pages, and runs them as a reader would.

The language of a fenced block says what it is:

- `sh` is pasted into one shell, in the order of the page, and must succeed.
- `http` or `json` is what the `sh` block before it prints.
- `python` is a file for the reader to save, named by the comment on its first line.
- Any other, such as `console`, is only for reading.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from markdown_it import MarkdownIt
from markdown_it.token import Token

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
MARKDOWN = MarkdownIt("commonmark").enable("table")

API_PAGES = sorted(DOCS.glob("reference/api/*.md"))
PAGES = [
    DOCS / "guides/first-sale.md",
    DOCS / "guides/pair-a-reader.md",
    DOCS / "guides/ring-up-a-sale.md",
    DOCS / "guides/send-card-tokens.md",
    DOCS / "guides/handle-each-answer.md",
    DOCS / "guides/receive-webhooks.md",
    DOCS / "reference/events.md",
    *API_PAGES,
]
# The sections that a page asks its reader to have followed first. Every page needs the shell.
SHELL = (DOCS / "guides/first-sale.md", "2. Set up a second shell")
RECEIVER = (DOCS / "guides/receive-webhooks.md", "1. Start a receiver")
NEED_THE_RECEIVER = {DOCS / "reference/events.md", DOCS / "reference/api/webhooks.md"}

SECONDS_FOR_A_PAGE = 120


@dataclass
class Example:
    section: str
    command: Token
    answer: Token | None = None


def parse(page: Path) -> list[Token]:
    return MARKDOWN.parse(page.read_text())


def examples_of(page: Path) -> list[Example]:
    examples, section, tokens = [], "", parse(page)
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            section = tokens[index + 1].content
        elif token.info in ("sh", "python"):
            examples.append(Example(section, token))
        elif token.info in ("http", "json"):
            has_a_command = examples and not examples[-1].answer
            assert has_a_command, f"No command prints {page}:{token.map[0] + 1}."
            examples[-1].answer = token
    return examples


def run(page: Path, *, home: Path) -> list[tuple[Example, str]]:
    """Each of the page's examples with what it printed, against the demo that serves `home`."""
    sections = [SHELL, RECEIVER] if page in NEED_THE_RECEIVER else [SHELL]
    preparation = [
        example
        for source, section in sections
        for example in examples_of(source)
        if source != page and example.section == section
    ]
    examples = examples_of(page)
    printed = _run_in_one_shell([*preparation, *examples], home)
    return list(zip(examples, printed[len(preparation) :], strict=True))


def _run_in_one_shell(examples: list[Example], home: Path) -> list[str]:
    script = "".join(_as_shell(each.command) + "printf '\\0'\n" for each in examples)
    with TemporaryDirectory() as folder, Path(folder, "printed").open("w+") as output:
        environment = {
            # The `python3` of Till's own environment, and no proxy between curl and the demo.
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "TILL_HOME": str(home),
            "TMPDIR": folder,
        }
        shell = subprocess.Popen(
            ["bash", "-eu", "-o", "pipefail", "-c", script],
            cwd=folder,
            env=environment,
            stdout=output,
            start_new_session=True,
        )
        with suppress(subprocess.TimeoutExpired):
            shell.wait(SECONDS_FOR_A_PAGE)
        with suppress(ProcessLookupError):  # Also ends whatever it left in the background.
            os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()
        output.seek(0)
        *printed, last_words = output.read().split("\0")
    if unfinished := examples[len(printed) :]:
        raise AssertionError(f"This failed or hung:\n{unfinished[0].command.content}{last_words}")
    return printed


def _as_shell(block: Token) -> str:
    if block.info == "python":
        name = block.content.splitlines()[0].removeprefix("# ")
        return f"cat > {name} <<'END_OF_FILE'\n{block.content}END_OF_FILE\n"
    return block.content
