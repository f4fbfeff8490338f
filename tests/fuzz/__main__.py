"""Fuzz Till's parsers, one after another. A run that is stopped goes on where it left off."""

# ruff: noqa: T201

import argparse
import logging
import os
import signal
import subprocess
import sys
import traceback
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import django

from tests.fuzz.corpus import PROJECT, Corpus

ACTIONS = {
    "run": "fuzz each target until it has had its time",
    "status": "show each target's time, executions and findings",
    "retry": "read each finding again, and forget those that are fixed",
}


def run(name, folder, minutes):
    """A worker goes on past a finding, so it ends early only if the interpreter dies."""
    corpus = Corpus(folder)
    corpus.create()
    if corpus.progress().seconds >= minutes * 60:
        return
    command = [sys.executable, "-m", "tests.fuzz.worker", name, folder, str(minutes * 60)]
    # A worker cannot clean up after itself, as libFuzzer never returns.
    with TemporaryDirectory() as scratch, (folder / "worker.log").open("w") as log:
        subprocess.run(command, cwd=PROJECT, env=os.environ | {"TMPDIR": scratch}, stderr=log)


def report(name, folder, minutes):
    """Says whether the target has had its time and found nothing."""
    corpus = Corpus(folder)
    progress, found = corpus.progress(), corpus.found()
    print(
        f"{name:16}{progress.seconds / 60:5.1f} minutes{progress.executions:12,} executions"
        f"{progress.accepted:11,} accepted{len(found):4} findings",
        *(f"    {path}" for path in found),
        sep="\n",
        flush=True,
    )
    return progress.seconds >= minutes * 60 and not found


def retry(target, folder):
    """Forget each finding that the code no longer has. Its input joins the others."""
    corpus = Corpus(folder)
    for path in corpus.found():
        if not path.with_suffix(".txt").exists() or path.name.startswith("OverLimit"):
            continue  # Only a worker can tell.
        try:
            target.read(path.read_bytes())
        except Exception:  # noqa: BLE001
            traceback.print_exc(limit=-2)
        else:
            path.with_suffix(".txt").unlink()
            path.replace(corpus.inputs / path.name)


def try_extremes(prefix):
    extremes = import_module("tests.fuzz.extremes")
    names = (name for name in extremes.CASES if name.startswith(prefix))
    if failed := [name for name in names if not extremes.is_within_limits(name)]:
        print(f"Past their limits: {', '.join(failed)}.")
    return not failed


def parse_options(targets):
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    for name, meaning in ACTIONS.items():
        action = actions.add_parser(name, help=meaning)
        action.add_argument("folder", type=Path, help="for the inputs, outside the project")
        action.add_argument("--minutes", type=float, default=10, help="of processor time for each")
        action.add_argument("--only", nargs="+", choices=targets, default=targets)
    extremes = actions.add_parser("extremes", help="read inputs at the limits of size")
    extremes.add_argument("prefix", nargs="?", default="", help="of the cases' names")
    return parser.parse_args()


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.fuzz.settings"
    django.setup()
    logging.disable()
    targets = import_module("tests.fuzz.targets").TARGETS
    options = parse_options(targets)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the worker ends too.
    if options.action == "extremes":
        return try_extremes(options.prefix)
    passed = []
    for name in options.only:
        folder = options.folder.resolve() / name
        if options.action == "run":
            run(name, folder, options.minutes)
        elif options.action == "retry":
            retry(targets[name], folder)
        passed.append(report(name, folder, options.minutes))
    return all(passed)


sys.exit(0 if main() else 1)
