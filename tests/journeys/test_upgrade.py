"""Data that a release has stored opens whole under today's code, in place and from a backup.

The release is exported from git and run with today's packages, so nothing is installed for it.
"""

import json
import shutil
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.conf import settings

from sandbox.client import Client, wait_for
from tests.support import statements
from tests.support.processes import Till

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("whole stack")]

# Each stored format, and the commit that released it. A release that changes what Till stores adds
# itself here, with a script in tests/support/releases that makes data of every kind.
STORED_FORMATS = {1: "060734a"}

ADD_TO_DEMO = """
import json, runpy, sys
from sandbox import world
from stack.home import Home
from stack.server import Server
with world.prepared(Server(Home(Home.chosen()))) as old:
    print(json.dumps(runpy.run_path(sys.argv[1])["add_to_demo"](old)))
"""
# The demo's processes, without its trading day.
SERVE = """
from sandbox import world
from stack import console
from stack.home import Home
from stack.server import Server
with console.command(), world.prepared(Server(Home(Home.chosen()))) as today:
    from sandbox.demo.seed import seed_acquirers
    seed_acquirers(today)  # The banks have new ports.
    today.server.start()
    today.server.serve()
"""
READ_SECRETS = """
import json
from acquirers.models import Acquirer
names = ("secret", "webhook_secret", "webhook_password", "report_secret")
print(json.dumps({each.id: [getattr(each, n) for n in names] for each in Acquirer.objects.all()}))
"""
# Django adds to these as it migrates.
MAY_GROW = {"django_migrations", "django_content_type", "auth_permission", "auth_group_permissions"}
# An attempt's purpose has replaced its type and these two flags.
FLAGS = ("leads_to_capture", "is_precaution")
PURPOSES = {
    ("authorize", False, False): "hold",
    ("increment", False, False): "raise",
    ("increment", True, False): "tip",
    ("capture", False, False): "capture",
    ("refund", False, False): "refund",
    ("cancel", False, False): "undo",
    ("cancel", False, True): "precaution",
    ("inquire", False, False): "inquiry",
}
# How each call that was unanswered at the upgrade ends: authorized, captured and refunded.
ENDINGS = {
    "unanswered raise": [2000, 0, 0],
    "unanswered tip": [1900, 1900, 0],
    "unanswered refund": [1000, 1000, 300],
}


@pytest.fixture
def database():
    """These processes have a database of their own, so the tests' is not made."""


class Version(Till):
    """Today's code, or an exported release's. It does what `till` does once that has installed its
    packages, since a release must install none. `-c` runs a script instead."""

    def __init__(self, home, source=settings.BASE_DIR):
        super().__init__(home, PYTHONPATH=str(source))

    def command(self, *arguments):
        return [
            sys.executable,
            "-P",
            *(() if arguments[0] == "-c" else ("-m", "stack")),
            *arguments,
        ]


@pytest.fixture(scope="module", params=STORED_FORMATS, ids="format {}".format)
def stored(request, tmp_path_factory):
    """A home and a backup that the release has made, and all that is in them."""
    folder = tmp_path_factory.mktemp("release")
    release = Version(folder / "home", export(STORED_FORMATS[request.param], folder / "source"))
    script = settings.BASE_DIR / "tests" / "support" / "releases" / f"format_{request.param}.py"
    release.succeed("demo", "--exit")
    facts = json.loads(release.succeed("-c", ADD_TO_DEMO, script))
    release.succeed("backup", folder / "backup")
    # The pretend banks are the outside world, which no backup holds.
    shutil.copytree(release.home / "banks", folder / "banks")
    found = {"rows": rows_of(release), "files": files_of(release)}
    assert found["rows"]["disputes_dispute"]
    return SimpleNamespace(folder=folder, **found, **facts)


def test_a_home_of_the_release_is_migrated_and_trades_on(stored):
    till = Version(stored.folder / "home")
    too_early = till.run("audit")
    assert (too_early.returncode, "run `till migrate`" in too_early.stderr) == (1, True)

    till.succeed("migrate")

    assert_unchanged(till, stored)
    assert_trades_on(till, stored)


def test_a_backup_of_the_release_is_restored_and_trades_on(stored):
    till = Version(stored.folder / "restored")

    till.succeed("restore", stored.folder / "backup")

    assert_unchanged(till, stored)
    assert "0 files adopted" in till.succeed("reconcile_restore")
    till.succeed("resume", "The banks have had nothing since the backup.")
    shutil.copytree(stored.folder / "banks", till.home / "banks")
    assert_trades_on(till, stored)


def assert_unchanged(till, stored):
    """Every row keeps every value, and so every count and balance is as it was."""
    rows = rows_of(till)
    for table, old_rows in stored.rows.items():
        kept = old_rows[0].keys() - FLAGS if old_rows else ()
        old, new = (tally(each, kept) for each in (old_rows, rows[table]))
        assert not old - new, f"{table} has lost or changed rows."
        assert table in MAY_GROW or not new - old, f"{table} has new rows."
    assert files_of(till) == stored.files

    attempts = sorted(rows["payments_attempt"], key=lambda each: each["number"])
    purposes = {
        each["id"]: PURPOSES[each["type"], *(each[flag] for flag in FLAGS)]
        for each in stored.rows["payments_attempt"]
    }
    assert {each["id"]: each["purpose"] for each in attempts} == purposes
    assert set(purposes.values()) == set(PURPOSES.values())
    for payment_id, story in stored.payments.values():
        told = [each["purpose"] for each in attempts if each["payment_id"] == payment_id]
        assert told == story.split()

    secrets = json.loads(till.succeed("shell", "--no-imports", "-c", READ_SECRETS))
    assert secrets["old_stripe"] == [*stored.payout["secrets"], "", ""]
    till.succeed("audit")


def assert_trades_on(till, stored):
    with till.serving("-c", SERVE), till.database() as connection:
        register, hold = Client(till.url, stored.key), stored.open_hold
        replay = register.pool.request("POST", till.url + hold["path"], json=hold["body"])
        assert (replay.status, replay.data) == (hold["status"], hold["answer"].encode())
        paid = register.post(f"/v1/holds/{replay.json()['hold_id']}/capture", expect=200, tip=150)
        assert (paid["state"], paid["amount_captured"]) == ("captured", 1150)

        for name, ending in ENDINGS.items():
            assert ending_of(register, stored.payments[name][0]) == ending, name
        assert_payout_is_met_once(till, stored.payout, connection)
        till.succeed("audit")


def ending_of(register, payment_id):
    """Once recovery has finished its calls."""
    path = f"/v1/payments/{payment_id}"
    wait_for(lambda: all(e["processed_at"] for e in register.get(path)["attempts"]), "recovery")
    payment = register.get(path)
    return [payment[f"amount_{name}"] for name in ("authorized", "captured", "refunded")]


def assert_payout_is_met_once(till, payout, connection):
    """The release expected it as a remittance, and today's code must not expect it again."""
    file, entry = till.home.parent / "statement.sta", (payout["amount"], f"STRIPE {payout['id']}")
    file.write_text(statements.mt940(datetime.now(UTC).date(), entry))
    till.succeed("import_statement", file)
    expected = connection.execute(
        "SELECT amount, entry_id IS NOT NULL FROM funding_expectation WHERE acquirer_id = %s",
        ["old_stripe"],
    )
    assert expected.fetchall() == [(payout["amount"], True)]


def export(commit, folder):
    git = ["git", "-C", settings.BASE_DIR]
    if not shutil.which("git") or subprocess.run([*git, "cat-file", "-e", commit]).returncode:
        pytest.skip(f"needs git and commit {commit}; in a shallow clone, `git fetch --unshallow`")
    folder.mkdir()
    archive = subprocess.check_output([*git, "archive", commit])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def rows_of(till):
    with till.database() as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return {
            table: [row for (row,) in connection.execute(f"SELECT to_jsonb(it) FROM {table} it")]
            for (table,) in tables.fetchall()
        }


def tally(rows, columns):
    return Counter(json.dumps({name: row[name] for name in sorted(columns)}) for row in rows)


def files_of(till):
    files = filter(Path.is_file, (till.home / "files").rglob("*"))
    return {file.relative_to(till.home): file.read_bytes() for file in files}
