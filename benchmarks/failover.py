"""How long taps stop when a database node fails, and how long a lost node takes to rebuild.

.venv/bin/python -m benchmarks.failover --payments 1000000
"""

import json
import os
from importlib import import_module

import click

from sandbox.drill.cluster import machines, nodes
from stack.home import SOURCE


@click.command()
@click.option("--payments", default=1_000_000, type=click.IntRange(1), metavar="N")
def main(payments: int) -> None:
    os.environ["PYTHONPATH"] = str(SOURCE)  # For the processes that it starts.
    with nodes.running() as cluster, machines.prepared(cluster, "benchmarks.settings") as site:
        # Only now can a module that uses Django's models be loaded.
        report = import_module("benchmarks.outages").measure(site, payments=payments)
        print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
