"""The archiver's own loop, in a thread."""

import threading
from contextlib import contextmanager

import pytest

from sandbox.client import wait_for
from stack.archive import archiver
from stack.archive.health import Health
from stack.archive.spool import spools_in
from tests.support.archive import Books


@contextmanager
def archiving(books):
    stop = threading.Event()
    (thread := threading.Thread(target=archiver.Archiver(books.home).run, args=[stop])).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@pytest.mark.slow
def test_an_outage_is_told_stops_no_sale_and_loses_nothing_once_it_is_over(
    books, elsewhere, tmp_path, monkeypatch
):
    monkeypatch.setattr(archiver, "SHIP_EVERY_SECONDS", 0.05)

    def told(name):
        return getattr(Health.read(books.path), name, None)

    with books.running(), archiving(books):
        books.postgres.begin_history(pause_because="So that there is an earlier spool.")
        wait_for(lambda: told("base_at") and len(spools_in(books.path)) == 1, "a base backup")
        unplugged = elsewhere.rename(tmp_path / "unplugged")
        elsewhere.touch()
        books.sell("in the outage")
        books.finish_the_segment()
        wait_for(lambda: told("log_error"), "the failure")
        assert "cannot be used" in told("log_error")

        elsewhere.unlink()
        unplugged.rename(elsewhere)
        wait_for(lambda: not told("log_error"), "the archiver to recover")
        books.sell("just before the stop")

    (new := Books(tmp_path / "new machine")).restore(history=books.spool.history.id)
    assert new.sales() == ["in the outage", "just before the stop"]
