"""Long work shows its progress on a terminal, and none in a pipe."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.processes import Till

WORK = """
import progress
progress.note("Beginning.")
for _ in progress.track(range(3), "Counting [bold]"):
    pass
with progress.step("Waiting"):
    print("The result.")
"""


def on_a_terminal(command, environment):
    """Gives what went to standard output, a pipe, and what went to standard error, a terminal."""
    ours, theirs = pty.openpty()
    environment = environment | {"TERM": "xterm"}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=theirs
    ) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as screen:  # EIO is its end.
            while chunk := screen.read(4096):
                shown += chunk
        printed = process.stdout.read()
    assert process.returncode == 0, shown.decode()
    return printed.decode(), shown.decode()


def test_progress_goes_to_a_terminal_and_results_stay_on_standard_output(tmp_path):
    printed, shown = on_a_terminal([sys.executable, "-c", WORK], Till(tmp_path).environment)

    assert printed == "The result.\n"
    for words in ("Beginning.", "Counting [bold]", "3/3", "Waiting"):
        assert words in shown


def test_a_pipe_gets_none_even_where_colour_is_forced(tmp_path):
    environment = Till(tmp_path, FORCE_COLOR="1").environment

    done = subprocess.run([sys.executable, "-c", WORK], env=environment, capture_output=True)

    assert (done.stdout, done.stderr) == (b"The result.\n", b"")


@pytest.mark.slow
def test_each_long_command_shows_progress_only_on_a_terminal(tmp_path):
    till, copy = Till(tmp_path / "data"), Till(tmp_path / "copy")
    (statement := tmp_path / "empty.sta").write_text(
        ":20:1\n:25:1\n:28C:1\n:60F:C260601USD0,00\n:62F:C260601USD0,00\n"
    )

    def shown(till, *arguments):
        return on_a_terminal(till.command(*arguments), till.environment)[1]

    assert "Migrating" in shown(till, "migrate", "--verbosity=0")
    with till.database():
        for arguments, title in (
            (["audit"], "Auditing"),
            (["report", "journal"], "Making the journal report"),
            (["rebuild_totals"], "Adding up the ledger"),
            (["rotate_keys"], "Encrypting"),
            (["import_statement", "--dry-run", statement], "Importing empty.sta"),
        ):
            assert title in shown(till, *arguments)
            piped = till.run(*arguments)
            assert (piped.returncode, piped.stderr) == (0, "")
        assert "Saving the database" in shown(till, "backup", tmp_path / "first")
        assert till.run("backup", tmp_path / "second").stderr == ""

    assert "Restoring the database" in shown(copy, "restore", tmp_path / "first")
    assert "Comparing the banks' records" in shown(copy, "reconcile_restore")
    piped = Till(tmp_path / "other").run("restore", tmp_path / "second")
    assert (piped.stdout[:9], piped.stderr) == ("Restored.", "")
