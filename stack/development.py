"""`till test` and `till lint`."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import progress
from stack.console import StartupError, tell
from stack.home import SOURCE, Home, is_checkout
from stack.postgres import Postgres
from stack.supervisor import Command, python

LINTERS: dict[str, Command] = {
    "format": python("ruff", "format", "--check"),
    "lint": python("ruff", "check"),
    "types": python("mypy"),
    "import layers": [Path(sys.executable).with_name("lint-imports"), "--no-logo"],
    "migration drift": python("django", "makemigrations", "--check", "--dry-run"),
}


def _require_checkout(command: str) -> None:
    if not is_checkout():
        raise StartupError(f"This needs Till's source; run `./till {command}` in a checkout.")


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--slow", is_flag=True, help="Also run the tests that take long.")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def test(slow: bool, arguments: tuple[str, ...]) -> None:
    """Run the tests of a checkout, on real PostgreSQL.

    ARGUMENTS go to pytest, as in `./till test tests/ledger -k totals`.
    """
    _require_checkout("test")
    os.chdir(SOURCE)
    options = ["--numprocesses=auto", "--maxprocesses=4", *["--slow"] * slow]
    os.execv(sys.executable, python("pytest", *options, *arguments))


@click.command()
def lint() -> None:
    """Check a checkout's format, lint, types and import layers, and that its migrations match its
    models. The status is 1 if any check fails."""
    _require_checkout("lint")
    failed = []
    with TemporaryDirectory(prefix="till-lint-") as folder:
        home = Home(Path(folder))
        environment = home.environment()
        postgres = Postgres(home)
        with postgres.running():
            environment["DATABASE_URL"] = postgres.url
            for name, command in LINTERS.items():
                progress.note(f"Checking {name}...")
                if subprocess.run(command, cwd=SOURCE, env=environment).returncode:
                    failed.append(name)
    tell(f"Failed: {', '.join(failed)}." if failed else "All checks passed.")
    sys.exit(1 if failed else 0)
