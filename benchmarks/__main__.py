import argparse
import json
import sys
from importlib import import_module

from sandbox import world
from stack import console

parser = argparse.ArgumentParser("till bench", description="Measure Till against PostgreSQL alone.")
parser.add_argument("--json", action="store_true", help="print one line")
parser.add_argument("--payments", type=int, default=100_000, help="in each night")
parser.add_argument("--registers", type=int, default=500, help="that wait for their customers")
parser.add_argument("--rounds", type=int, default=3, help="of which the median is reported")
parser.add_argument("--seconds", type=int, default=10, help="for each measurement of taps")
options = vars(parser.parse_args())
indent = None if options.pop("json") else 2
if min(options.values()) < 1:
    parser.error("Each number must be at least 1.")

with console.command(), world.disposable("benchmarks.settings") as prepared:
    # Only now can a module that uses Django's models be loaded.
    report = import_module("benchmarks.rounds").measure(prepared, **options)
    print(json.dumps(report, indent=indent), flush=True)
    sys.exit(1 if report["errors"] else 0)
