"""Every one of `till`'s commands, by subject. Listing them loads none of them."""

from typing import NamedTuple


class Entry(NamedTuple):
    summary: str
    path: str | None = None
    """Where its click command is. Without one, it is the management command of its name."""


SUBJECTS = {
    "Try Till": {
        "demo": Entry(
            "Play a trading day against pretend banks, then serve.", "sandbox.demo.cli:demo"
        ),
        "sandbox": Entry(
            "Run the pretend banks alone, to rehearse going live.", "sandbox.rehearsal.cli:sandbox"
        ),
        "drill": Entry(
            "Trade through faults and kills, and compare the books.", "sandbox.drill.cli:drill"
        ),
        "bench": Entry(
            "Measure taps and the night against PostgreSQL alone.", "benchmarks.cli:bench"
        ),
    },
    "Run it": {
        "up": Entry("Serve real data.", "stack.serving:up"),
        "run": Entry("Run one of Till's processes by itself.", "stack.serving:run"),
        "status": Entry(
            "Say what runs, what is late and what needs a person.", "stack.status:status"
        ),
        "migrate": Entry("Start new books, or bring them up to this version."),
        "check_acquirer": Entry("Try an acquirer's settings, or make a trial sale."),
    },
    "Logins and keys": {
        "createsuperuser": Entry("Make a login for the back office."),
        "changepassword": Entry("Set a user's password."),
        "reset_second_factor": Entry("Remove a user's lost second factor."),
        "axes_reset": Entry("Unlock logins that too many wrong passwords locked."),
        "internal_token": Entry("Print a token for one part of /internal/."),
        "rotate_keys": Entry("Encrypt every stored secret with the newest key."),
        "check_keys": Entry("Check that the keys can read every stored secret."),
    },
    "Files from banks": {
        "import_result": Entry("Apply an acquirer's result file or payout report."),
        "import_statement": Entry("Import a bank statement, and match its entries."),
        "import_returns": Entry("Apply a file of payouts that the bank has returned."),
        "watch_night": Entry("Raise and email the alerts for late files and results."),
    },
    "The books": {
        "audit": Entry("Prove the books."),
        "report": Entry("Write a report as CSV."),
        "lock_month": Entry("Close a month to postings, for good."),
        "rebuild_totals": Entry("Work out the ledger's daily totals again."),
    },
    "Back up and restore": {
        "backup": Entry("Take a backup now, or verify one.", "stack.backups:backup_command"),
        "restore": Entry("Bring back a lost database.", "stack.backups:restore_command"),
        "pause": Entry("Pause for a restore that Till has not noticed."),
        "reconcile_restore": Entry("Rebuild what a restore has lost, from the banks' records."),
        "look_for_restore": Entry("Look for a restore, and rebuild its latest payments."),
        "resume": Entry("End the pause that follows a restore."),
    },
    "Work on Till's source": {
        "test": Entry("Run the tests.", "stack.development:test"),
        "lint": Entry(
            "Check format, types, import layers and migrations.", "stack.development:lint"
        ),
    },
}
COMMANDS = {name: entry for entries in SUBJECTS.values() for name, entry in entries.items()}
