import json
import sys
from importlib import import_module

import click

from sandbox import world


@click.command()
@click.option("--seed", default=1, metavar="N", help="Fixes the script of sales and faults.")
@click.option(
    "--taps", default=500, type=click.IntRange(1), metavar="N", help="How many cards are tapped."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def drill(seed: int, taps: int, as_json: bool) -> None:
    """Trade through faults and kills, then compare what the counters were told, Till's books and
    the banks' books.

    It uses a database of its own, and removes it. The status is 1 if any money is wrong.
    """
    with world.disposable("sandbox.drill.settings") as prepared:
        # Only now can a module that uses Django's models be loaded.
        report = import_module("sandbox.drill.day").play(prepared, seed=seed, taps=taps)
        lines = (f"{name.replace('_', ' '):22}{value}" for name, value in report.items())
        print(json.dumps(report) if as_json else "\n".join(lines), flush=True)
        sys.exit(0 if report["ok"] else 1)
