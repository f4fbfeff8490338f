"""Help, the version and a mistyped command explain themselves, and start and create nothing."""

import re
import subprocess
import sys
import tomllib

import click
import pytest
from django.conf import settings
from django.core.management import get_commands

from stack import management
from stack.catalogue import COMMANDS, SUBJECTS
from stack.cli import till
from tests.support.command_line import parser_of
from tests.support.processes import Till

OWN_COMMANDS = {file.stem for file in settings.BASE_DIR.glob("*/management/commands/[a-z]*.py")}


@pytest.fixture
def ask(tmp_path):
    """Runs `till` for a user who has nothing yet, and checks that they still have nothing."""

    def run(*arguments, status=0, has_till_home=False):
        places = dict.fromkeys(("HOME", "TMPDIR", "TILL_PROGRAMS"), str(tmp_path))
        environment = Till(tmp_path / "data", **places).environment
        if not has_till_home:
            del environment["TILL_HOME"]
        command = [sys.executable, "-P", "-m", "stack", *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        assert list(tmp_path.iterdir()) == []
        return done

    return run


def test_the_version_is_the_projects(ask):
    project = tomllib.loads((settings.BASE_DIR / "pyproject.toml").read_text())["project"]

    assert ask("--version").stdout == f"till {project['version']}\n"


def test_the_help_lists_every_command_under_its_subject(ask):
    printed = ask("--help").stdout

    for subject, entries in SUBJECTS.items():
        section = printed.partition(f"\n{subject}:\n")[2].partition("\n\n")[0]
        assert re.findall(r"^  (\w+) ", section, re.MULTILINE) == list(entries)


def test_each_of_tills_management_commands_is_in_the_catalogue():
    assert "audit" in OWN_COMMANDS
    assert OWN_COMMANDS - COMMANDS.keys() == set()


def test_each_command_exists_and_so_does_each_of_djangos_commands():
    assert {name for name, entry in COMMANDS.items() if not entry.path} <= get_commands().keys()
    assert management.names() == get_commands().keys()


def test_till_help_adds_djangos_other_commands(ask):
    assert {"demo", "audit", "showmigrations"} <= set(re.findall(r"\w+", ask("help").stdout))


@pytest.mark.sweep
@pytest.mark.parametrize("name", [*COMMANDS, "shell"])
def test_each_command_has_help_of_its_own(ask, name):
    assert ask(name, "--help", has_till_home=True).stdout.lower().startswith(f"usage: till {name}")


def test_help_for_a_command_can_also_be_asked_the_other_way_round(ask):
    assert ask("help", "audit").stdout.startswith("usage: till audit")


def test_each_argument_of_each_command_is_explained():
    unexplained = []
    for name, entry in COMMANDS.items():
        if entry.path:
            command = till.get_command(click.Context(till), name)
            unexplained += [
                (name, each.name)
                for each in command.params
                if not getattr(each, "help", None)
                and each.name.upper() not in f"{command.help} {command.epilog}"
            ]
        elif name in OWN_COMMANDS:
            unexplained += [(name, each.dest) for each in parser_of(name)._actions if not each.help]

    assert unexplained == []


@pytest.mark.parametrize(
    ("typed", "meant", "has_till_home"),
    [("audti", "audit", False), ("dmeo", "demo", True), ("showmigration", "showmigrations", True)],
)
def test_a_mistyped_command_suggests_the_right_one(ask, typed, meant, has_till_home):
    words = ask(typed, status=2, has_till_home=has_till_home).stderr

    assert f"'{meant}'" in words.partition("Did you mean")[2]


@pytest.mark.parametrize(
    "line", ["demo --exti", "up now", "run wbe", "restore --to noon", "migrate --fkae"]
)
def test_a_mistyped_argument_starts_nothing(ask, line):
    assert "usage: till" in ask(*line.split(), status=2).stderr.lower()


@pytest.mark.parametrize(
    ("line", "cause"),
    [("restore nowhere", "not a whole backup"), ("restore", "no archive"), ("run web", "Set ")],
)
def test_a_command_that_lacks_what_it_needs_starts_nothing(ask, line, cause):
    assert cause in ask(*line.split(), status=1).stderr
