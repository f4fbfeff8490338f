import argparse
import json
import sys
from importlib import import_module

from sandbox import world
from stack import console

parser = argparse.ArgumentParser(
    "till drill", description="Trade through faults and kills, then compare three sets of books."
)
parser.add_argument("--seed", type=int, default=1, help="fixes the script of sales and faults")
parser.add_argument("--taps", type=int, default=500)
parser.add_argument("--json", action="store_true", help="print one JSON document")
options = parser.parse_args()
if options.taps < 1:
    parser.error("--taps must be at least 1")

with console.command(), world.disposable("sandbox.drill.settings") as prepared:
    # Only now can a module that uses Django's models be loaded.
    report = import_module("sandbox.drill.day").play(prepared, seed=options.seed, taps=options.taps)
    lines = (f"{name.replace('_', ' '):22}{value}" for name, value in report.items())
    print(json.dumps(report) if options.json else "\n".join(lines), flush=True)
    sys.exit(0 if report["ok"] else 1)
