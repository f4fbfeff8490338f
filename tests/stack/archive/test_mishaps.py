"""A mishap with the archive is told, and costs no time that could have been restored."""

import shutil
import time

import pytest
from click.testing import CliRunner

from stack import backups, dumps
from stack.archive import bases, pruning, shipping
from stack.archive.errors import Damaged, Missing, Unreachable
from stack.archive.objects import KEYS, Archive
from tests.support.archive import Books
from tests.support.faults import at

pytestmark = pytest.mark.slow


def test_a_base_backup_that_does_not_fit_gives_its_room_back(books, monkeypatch):
    def full():
        raise Unreachable("No space left on device.")

    monkeypatch.setattr(bases, "CHUNK_SIZE", 2**20)
    with books.running():
        archive, history = books.ship().archive, books.spool.history.id
        with at(Archive, "put", before=full, call=3), pytest.raises(Unreachable):
            bases.take(archive, history, books.postgres)

    assert archive.storage.names(f"histories/{history}/chunks") == []


def test_nothing_leaves_the_spool_for_a_disk_that_has_been_unmounted(books, elsewhere):
    with books.running():
        books.back_up()
        shipper = books.ship()
        disk = elsewhere.rename(elsewhere.with_name("unmounted"))
        books.sell("meanwhile"), books.finish_the_segment()
        with pytest.raises(Damaged, match="has changed the archive"):
            shipper.ship()
        with pytest.raises(Unreachable, match="is its disk mounted"):
            books.ship()
        shutil.rmtree(elsewhere)
        disk.rename(elsewhere)
        books.ship()

    (new := Books(books.path.with_name("new machine"))).restore()
    assert new.sales() == ["meanwhile"]

    shutil.rmtree(elsewhere)
    (books.path / shipping.ARCHIVED_TO).unlink()
    with books.running():
        assert books.back_up() in books.archive.bases(books.spool.history.id)


def test_the_log_before_a_hole_is_kept_and_can_be_restored(books, elsewhere, monkeypatch):
    with books.running():
        books.back_up()
        chosen, _ = books.sell("before the hole"), books.sell("next")
        books.ship()
        monkeypatch.delenv("TILL_BACKUP_URL")
        books.finish_the_segment(), books.finish_the_segment(), books.ship()
        monkeypatch.setenv("TILL_BACKUP_URL", str(elsewhere))
        books.finish_the_segment(), books.ship()

    books.lose_the_database(), books.restore(to=chosen)
    assert books.sales() == ["before the hole"]


def test_pruning_keeps_the_parent_of_a_history_that_never_had_a_base(books):
    with books.running():
        books.back_up()
        books.sell("first")
    books.lose_the_database(), books.restore()
    with books.running():
        horizon, chosen = time.time(), books.sell("second")
        books.sell("third")
    books.lose_the_database(), books.restore()
    with books.running():
        books.back_up()
        pruning.prune(books.archive, books.spool.history.id, now=horizon + 7 * pruning.DAY_SECONDS)

    books.lose_the_database(), books.restore(to=chosen)
    assert books.sales() == ["first", "second"]


def test_corrupt_keys_are_written_again_and_the_folders_own_serve_meanwhile(books, elsewhere):
    with books.running():
        books.back_up()
        books.sell("sold")
    (elsewhere / KEYS).write_bytes(b"rot")

    with pytest.raises(Missing, match="lacks Till's keys"):
        Books(books.path.with_name("new machine")).restore()
    books.lose_the_database(), books.restore()
    with books.running():
        books.ship()

    assert books.sales() == ["sold"]
    assert books.archive.keys(books.path)


def test_a_dump_that_cannot_be_restored_leaves_no_empty_books(books, tmp_path, monkeypatch):
    monkeypatch.setenv("TILL_HOME", str(books.path))
    monkeypatch.delenv("DATABASE_URL", raising=False)
    with books.running():
        dumps.back_up(books.home, books.postgres.url, tmp_path / "dump")
    (tmp_path / "dump" / dumps.DUMP).write_bytes(b"cut short")
    books.lose_the_database()

    done = CliRunner().invoke(backups.restore_command, [str(tmp_path / "dump")])

    assert "pg_restore failed" in f"{done.exception}{done.output}"
    assert not books.postgres.exists()
