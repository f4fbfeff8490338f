import json
import os
import sys
from importlib import import_module
from typing import Any

import click

from sandbox import world
from sandbox.drill.cluster import machines, nodes

SETTINGS = "sandbox.drill.settings"


@click.command()
@click.option("--seed", default=1, metavar="N", help="Fixes the script of sales and faults.")
@click.option(
    "--taps", default=500, type=click.IntRange(1), metavar="N", help="How many cards are tapped."
)
@click.option(
    "--cluster",
    is_flag=True,
    help="Run on three database nodes and two sets of Till's processes, and make them fail over.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def drill(seed: int, taps: int, cluster: bool, as_json: bool) -> None:
    """Trade through faults and kills, then compare what the counters were told, Till's books and
    the banks' books.

    It uses a database of its own, and removes it. The status is 1 if any money is wrong.
    """
    try:
        report = (_play_on_a_cluster if cluster else _play)(seed=seed, taps=taps)
    except KeyboardInterrupt:
        # All has been removed. Python would wait minutes for the registers' threads to give up.
        os._exit(130)
    lines = (f"{name.replace('_', ' '):24}{value}" for name, value in report.items())
    print(json.dumps(report) if as_json else "\n".join(lines), flush=True)
    sys.exit(0 if report["ok"] else 1)


def _play(*, seed: int, taps: int) -> Any:
    with world.disposable(SETTINGS) as prepared:
        # Only now can a module that uses Django's models be loaded.
        return import_module("sandbox.drill.day").play(prepared, seed=seed, taps=taps)


def _play_on_a_cluster(*, seed: int, taps: int) -> Any:
    with nodes.running() as cluster, machines.prepared(cluster, SETTINGS) as site:
        return import_module("sandbox.drill.cluster.day").play(site, seed=seed, taps=taps)
