"""A restore gives back every commit up to the time that was asked for, or else it fails."""

import shutil
import time
from contextlib import contextmanager

import pytest

from stack.archive import log, pruning, wal
from stack.archive.errors import Damaged
from stack.archive.replay import is_one_torn_record
from stack.archive.spool import spools_in
from stack.console import StartupError
from tests.support.archive import Books, copy

slow = pytest.mark.slow


@contextmanager
def changed(file, change):
    """`change` gives the file's new content, or None to delete it."""
    before = file.read_bytes()
    file.unlink() if (content := change(before)) is None else file.write_bytes(content)
    yield
    file.write_bytes(before)


def flipped_at(offset):
    return lambda content: content[:offset] + bytes([content[offset] ^ 1]) + content[offset + 1 :]


@slow
def test_a_crashed_database_comes_back_whole_again_and_again_from_one_base(books):
    with books.running():
        books.back_up()
    for sales in (["first"], ["first", "second"]):
        with books.running():
            books.sell(sales[-1])
            books.lose_the_database()

        assert books.restore().is_whole
        assert (books.sales(), books.pauses()) == (sales, [])


@slow
def test_any_time_can_be_restored_even_one_that_an_earlier_restore_left_behind(books):
    with books.running():
        too_early = time.time()
        books.back_up()
        first = books.sell("first")
        second = books.sell("second")
        books.sell("third")
    between_the_histories = time.time()

    def sales_at(moment):
        books.lose_the_database()
        assert not books.restore(to=moment).is_whole
        return books.sales()

    assert sales_at(first) == ["first"]
    with books.running():
        instead = books.sell("instead")
        books.sell("later")
        books.ship()
    assert sales_at(second) == ["first", "second"]
    assert sales_at(instead) == ["first", "instead"]
    assert sales_at(between_the_histories) == ["first", "second", "third"]
    books.lose_the_database()
    for moment, refusal in ((too_early, "does not reach back"), (time.time(), "archive ends at")):
        with pytest.raises(StartupError, match=refusal):
            books.restore(to=moment)


@slow
def test_damage_is_an_error_that_destroys_nothing_and_spares_what_came_before(books):
    with books.running():
        books.back_up()
        before = books.sell("before")
        books.sell("next")
        books.finish_the_segment()
        books.sell("damaged")
        damaged = wal.segment_start(wal.parse(books.finish_the_segment()))
        books.sell("in the spool")
        books.sell("last")
        books.ship()
        spooled = books.spool.open_segment()
    books.lose_the_database()
    [piece] = books.path.glob(f"archive/histories/*/log/{damaged:016X}-*")
    [chunk, *_] = books.path.glob("archive/histories/*/chunks/*/*")

    for file, change, refusal in (
        (piece, lambda _: None, "lacks some of segment"),
        (piece, flipped_at(300), "is corrupt"),
        (chunk, lambda content: content[:-1], "no other base backup"),
        (spooled, flipped_at(spooled.read_bytes().index(b"in the spool")), "log is corrupt after"),
    ):
        with changed(file, change), pytest.raises(Damaged, match=refusal):
            books.restore()
        assert not list(books.path.glob("postgres*/"))
    piece.unlink()
    with pytest.raises(Damaged, match="Only an earlier time"):
        books.restore(to=before + (spooled.stat().st_mtime - before) * 0.99)
    books.restore(to=before)
    assert books.sales() == ["before"]


@slow
def test_a_corrupt_base_gives_way_to_an_older_one_and_a_copied_spool_proves_nothing(
    books, tmp_path
):
    with books.running():
        books.back_up()
        books.sell("between")
        newer = books.back_up()
        books.sell("after")
    books.lose_the_database()
    next(books.path.glob(f"archive/histories/*/chunks/{newer.id}/*")).write_bytes(b"rot")
    other = Books(copy(books.path, tmp_path / "copy"))

    assert not other.restore().is_whole
    assert other.sales() == ["between", "after"]


@slow
def test_a_new_machine_gets_the_last_second_with_the_files_and_the_keys(
    books, elsewhere, tmp_path, monkeypatch
):
    monkeypatch.setattr(log, "MOST_PIECES", 3)
    (books.path / "files/harbor").mkdir(parents=True)
    with books.running():
        books.back_up()
        shipper = books.shipper()
        for name in "abcdef":
            (books.path / "files/harbor" / name).write_text(f"secret {name}")
            books.sell(name)
            shipper.ship()
        shipper.log.write_record()
        books.sell("never shipped")
    *_, last = pieces = sorted(elsewhere.glob("histories/*/log/*"))
    assert len([each for each in pieces if each.name[:10] == last.name[:10]]) == 3
    assert all(
        each.read_bytes().startswith(b"age-encryption.org/v1")
        for each in elsewhere.rglob("*")
        if each.is_file()
    )
    new = Books(tmp_path / "new machine")

    with changed(last, lambda _: None), pytest.raises(Damaged, match="lacks some of segment"):
        new.restore()
    assert not new.restore().is_whole
    assert new.sales() == list("abcdef")
    assert (new.path / "files/harbor/f").read_text() == "secret f"
    assert new.home.environment()["TILL_SECRET_KEY"] == books.home.secrets["TILL_SECRET_KEY"]


@slow
def test_after_two_copies_have_run_at_once_the_operator_must_choose(books, elsewhere, tmp_path):
    trial = Books(tmp_path / "trial")
    with books.running():
        books.back_up()
        trial.restore()
        with trial.running():
            trial.sell("trial")
            trial.ship()
        books.sell("real")
        history = books.spool.history.id
    shutil.rmtree(trial.path)
    books.lose_the_database()

    with pytest.raises(StartupError, match=f"(?s)ran at once.*{history}"):
        books.restore()
    assert not books.restore(history=history).is_whole
    assert books.sales() == ["real"]


@slow
def test_pruning_keeps_what_a_restore_to_the_oldest_promised_time_needs(books):
    with books.running():
        books.back_up()
    books.lose_the_database()
    books.restore()
    with books.running():
        books.back_up()
        kept = books.back_up()
        horizon = books.sell("at the horizon")
        books.sell("later")
        newest = books.back_up()
        archive, history = books.archive, books.spool.history.id
        archive.put(f"histories/{history}/chunks/unfinished/000000", b"")

        pruning.prune(archive, history, now=horizon + 7 * pruning.DAY_SECONDS)

    assert (list(archive.histories()), archive.bases(history)) == ([history], [kept, newest])
    assert {*archive.storage.folders(f"histories/{history}/chunks")} == {kept.id, newest.id}
    assert archive.pieces(history)[0].start == wal.segment_start(kept.start)
    assert len(list(spools_in(books.path)[history].path.glob("0*"))) <= 3
    books.lose_the_database()
    books.restore(to=horizon)
    assert books.sales() == ["at the horizon"]

    pruning.prune(archive, history, now=horizon + 1000 * pruning.DAY_SECONDS)
    assert archive.bases(history) == [newest]


def record(length):
    return length.to_bytes(4, "little") + b"x" * (length - 4)


def page_header(left):
    return bytes(16) + left.to_bytes(4, "little") + bytes(4)


@pytest.mark.parametrize(
    ("rest", "is_torn"),
    [
        (record(500)[:96], True),
        (record(500)[:96] + page_header(404) + b"x" * 10, True),
        (record(40), False),
        (record(40) + record(48), False),
        (record(5000)[:96] + page_header(0) + record(40), False),
    ],
    ids=["cut at a page", "cut in the next", "whole", "followed", "of a wrong length"],
)
def test_only_the_start_of_one_record_may_be_left_over_after_a_replay(rest, is_torn):
    assert is_one_torn_record(rest, 3 * wal.PAGE_SIZE - 96) == is_torn
