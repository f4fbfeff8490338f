"""Fuzzes one target until it has had its processor time. `python -m tests.fuzz` starts it."""

import logging
import os
import resource
import signal
import sys
import time
from functools import partial
from hashlib import sha1
from importlib import import_module
from pathlib import Path
from random import Random

import atheris
import django

from tests.fuzz.corpus import PROJECT, Corpus
from tests.fuzz.mutations import with_awkward_value

# What one input of up to MOST_BYTES may take, with the fuzzer's instruments in every branch.
MOST_BYTES, MOST_SECONDS, MOST_KILOBYTES = 2**16, 2, 64 * 1024
SAVE_EVERY_SECONDS = 2
# Till's packages, and the libraries to which it hands whole fields.
MEASURED = [*(path.parent.name for path in PROJECT.glob("*/__init__.py")), "mt940", "iso8583"]


class OverLimit(BaseException):
    """It is no Exception, so that no parser can take it for its own."""


class Worker:
    def __init__(self, target, corpus, seconds):
        self.target, self.corpus, self.seconds = target, corpus, seconds
        self.progress, self.counted_to = corpus.progress(), time.process_time()

    def execute(self, data):
        try:
            self.progress.accepted += bool(self._read_within_limits(data))
        except (Exception, OverLimit) as error:  # noqa: BLE001
            self.corpus.keep(data, error)
        self.progress.executions += 1
        if (spent := time.process_time() - self.counted_to) >= SAVE_EVERY_SECONDS:
            self.progress.seconds += spent
            self.counted_to += spent
            self.corpus.save(self.progress)
            if self.progress.seconds >= self.seconds:
                os._exit(0)  # libFuzzer takes any other way out for a crash.

    def _read_within_limits(self, data):
        peak = _peak_kilobytes()
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        try:
            accepted = self.target.read(data)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        if _peak_kilobytes() - peak > MOST_KILOBYTES:
            raise OverLimit("It took too much memory.")
        return accepted


def _peak_kilobytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _out_of_time(*signal_and_frame):
    raise OverLimit("It took too long.")


def _forbid_sockets(event, arguments):
    if event.startswith("socket."):
        raise OverLimit(f"It called {event}.")


def _mutate(seeds, data, most_bytes, number):
    random = Random(number)
    # Most of the corpus is refused, and only a nearly valid input tests what is accepted.
    if random.random() < 0.1:
        data = random.choice(seeds)[:most_bytes]
    if random.random() < 0.5:
        return with_awkward_value(data, random)[:most_bytes]
    return atheris.Mutate(data, most_bytes)


def main(name, folder, seconds):
    with atheris.instrument_imports(include=MEASURED):
        django.setup()
        target = import_module("tests.fuzz.targets").TARGETS[name]
    logging.disable()
    corpus, seeds = Corpus(Path(folder)), list(target.seeds())
    for seed in seeds:
        (corpus.inputs / sha1(seed).hexdigest()).write_bytes(seed)
    signal.signal(signal.SIGPROF, _out_of_time)
    sys.addaudithook(_forbid_sockets)
    options = [f"-max_len={MOST_BYTES}", f"-artifact_prefix={corpus.findings}/", "-verbosity=0"]
    worker = Worker(target, corpus, float(seconds))
    arguments, mutate = [name, str(corpus.inputs), *options], partial(_mutate, seeds)
    atheris.Setup(arguments, worker.execute, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
