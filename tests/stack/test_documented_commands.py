"""Each `till` command line in the manual's code blocks names a real command and real options."""

import re
import shlex

import pytest
from django.conf import settings

from stack.catalogue import COMMANDS
from tests.support.command_line import faults_in

BLOCK = re.compile(
    r"^ *```(?:sh|bash|shell|console)?\n(.*?)^ *```|^ *```\w+\n.*?^ *```", re.M | re.S
)
# At the start of a command, perhaps after a prompt, some variables or a path.
COMMAND = re.compile(
    r"(?:^|\$\(|[|;&] )[ $]*(?:\w+=\S* +|\w+=\S*(?=\$\())*(?:[\w.~/-]*/)?till +(?!\d)(.+)", re.M
)


def command_lines(page):
    for block in BLOCK.findall(page):
        for line in COMMAND.findall(block.replace("\\\n", " ")):
            words = shlex.shlex(line, posix=True, punctuation_chars=True)
            words.whitespace_split = True
            own = []
            for word in words:
                if word[:1] in "|;&>)" and word:
                    break
                own.append(word)
            yield own


def test_every_command_line_in_the_manual_would_be_understood():
    pages = [settings.BASE_DIR / "README.md", *settings.BASE_DIR.glob("docs/**/*.md")]
    lines = [(page.name, words) for page in pages for words in command_lines(page.read_text())]

    assert {"demo", "status", "sandbox"} <= {words[0] for _, words in lines}
    assert [(page, words) for page, words in lines if faults_in(words)] == []


@pytest.mark.parametrize(
    ("line", "faults"),
    [
        ("./till audti", ["audti"]),
        ("TILL_HOME=~/x till audit --jsno  # --comment", ["--jsno"]),
        ("token=$(.venv/bin/till drill --seed=1 \\\n  --tap 3)", ["--tap"]),
        ("$ till status --json | jq --raw-output .state", []),
    ],
)
def test_a_stale_command_line_is_noticed(line, faults):
    [words] = command_lines(f"```sh\n{line}\n```")

    assert faults_in(words) == faults


def test_the_reference_has_every_command():
    page = (settings.BASE_DIR / "docs/reference/commands.md").read_text()

    assert [name for name in COMMANDS if not re.search(rf"`till {name}\b", page)] == []
