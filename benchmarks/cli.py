import json
import sys
from functools import partial
from importlib import import_module
from tempfile import TemporaryDirectory

import click

from sandbox import world

size = partial(click.option, type=click.IntRange(1), metavar="N")


@click.command()
@size("--payments", default=100_000, help="The sales in each night.")
@size("--registers", default=500, help="The registers that wait for their customers at once.")
@size("--rounds", default=3, help="The repeats, of which the median is reported.")
@size("--seconds", default=10, help="The length of each measurement of taps.")
@click.option("--restore", is_flag=True, help="Measure the archive and a restore instead.")
@click.option("--backup-url", metavar="URL", help="An empty place for the archive of --restore.")
@size("--gap", help="Measure the rebuilding of this many lost sales instead.")
@click.option("--json", "on_one_line", is_flag=True, help="Print the JSON on one line.")
def bench(
    restore: bool,
    backup_url: str | None,
    gap: int | None,
    on_one_line: bool,
    registers: int,
    **sizes: int,
) -> None:
    """Measure taps and the night, against what PostgreSQL alone can do on this machine.

    It uses a database of its own, and removes it. The status is 1 if a call or the audit fails.
    """
    if backup_url and not restore:
        raise click.UsageError("--backup-url is only for --restore.")
    if restore and gap:
        raise click.UsageError("Give either --restore or --gap.")
    with TemporaryDirectory(prefix="till-archive-") as folder:
        archive = (backup_url or folder) if restore else None
        with world.disposable("benchmarks.settings", backup_url=archive) as prepared:
            # Only now can a module that uses Django's models be loaded.
            if restore:
                report = import_module("benchmarks.restore").measure(prepared, **sizes)
            elif gap:
                rebuilding = import_module("benchmarks.gap")
                report = rebuilding.measure(prepared, payments=sizes["payments"], lost=gap)
            else:
                rounds = import_module("benchmarks.rounds")
                report = rounds.measure(prepared, registers=registers, **sizes)
            print(json.dumps(report, indent=None if on_one_line else 2), flush=True)
            sys.exit(1 if report["errors"] else 0)
