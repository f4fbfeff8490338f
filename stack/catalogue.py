"""Every job of the `till` command, by subject. Listing them loads none of them."""

from typing import NamedTuple


class Job(NamedTuple):
    summary: str
    command: str | None = None
    """Where its click command is. Without one, it is the management command of its name."""


SUBJECTS = {
    "Try Till": {
        "demo": Job(
            "Play a trading day against pretend banks, then serve.", "sandbox.demo.cli:demo"
        ),
        "sandbox": Job(
            "Run the pretend banks alone, to rehearse going live.", "sandbox.rehearsal.cli:sandbox"
        ),
        "drill": Job(
            "Trade through faults and kills, and compare the books.", "sandbox.drill.cli:drill"
        ),
        "bench": Job(
            "Measure taps and the night against PostgreSQL alone.", "benchmarks.cli:bench"
        ),
    },
    "Run it": {
        "up": Job("Serve real data.", "stack.serving:up"),
        "run": Job("Run one of Till's processes by itself.", "stack.serving:run"),
        "status": Job(
            "Say what runs, what is late and what needs a person.", "stack.status:status"
        ),
        "migrate": Job("Start new books, or bring them up to this version."),
        "check_acquirer": Job("Try an acquirer's settings, or make a trial sale."),
    },
    "Logins and keys": {
        "createsuperuser": Job("Make a login for the back office."),
        "changepassword": Job("Set a user's password."),
        "reset_second_factor": Job("Remove a user's lost second factor."),
        "axes_reset": Job("Unlock logins that too many wrong passwords locked."),
        "internal_token": Job("Print a token for one part of /internal/."),
        "rotate_keys": Job("Encrypt every stored secret with the newest key."),
        "check_keys": Job("Check that the keys can read every stored secret."),
    },
    "Files from banks": {
        "import_result": Job("Apply an acquirer's result file or payout report."),
        "import_statement": Job("Import a bank statement, and match its entries."),
        "import_returns": Job("Apply a file of payouts that the bank has returned."),
        "watch_night": Job("Raise and email the alerts for late files and results."),
    },
    "The books": {
        "audit": Job("Prove the books."),
        "report": Job("Write a report as CSV."),
        "lock_month": Job("Close a month to postings, for good."),
        "rebuild_totals": Job("Work out the ledger's daily totals again."),
    },
    "Back up and restore": {
        "backup": Job("Save the database, the files and the keys.", "stack.backups:backup_job"),
        "restore": Job("Read a backup into an empty database.", "stack.backups:restore_job"),
        "pause": Job("Pause after a restore that Till cannot notice."),
        "reconcile_restore": Job("Rebuild the records of files sent since the backup."),
        "resume": Job("End the pause that follows a restore."),
    },
    "Work on Till's source": {
        "test": Job("Run the tests.", "stack.development:test"),
        "lint": Job("Check format, types, import layers and migrations.", "stack.development:lint"),
    },
}
JOBS = {name: job for jobs in SUBJECTS.values() for name, job in jobs.items()}
