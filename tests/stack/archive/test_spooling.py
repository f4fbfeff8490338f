"""A commit is answered only from the spool, and a database that has gone back is noticed."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait

import psutil
import pytest

from sandbox.client import wait_for
from stack import books as finding
from stack.archive import bases, seal
from stack.archive.errors import WrongArchive
from stack.console import StartupError
from stack.home import Home
from tests.support.archive import Books, copy

slow = pytest.mark.slow


@slow
def test_a_commit_waits_for_the_receiver_which_comes_back_by_itself(books):
    with books.running(), ThreadPoolExecutor(1) as pool:
        receiver = psutil.Process(books.postgres.spooling.receiver.process.pid)
        receiver.suspend()
        sale = pool.submit(books.sell, "waited for")
        assert not wait([sale], timeout=0.5).done
        receiver.kill()
        sale.result(timeout=30)
        assert b"waited for" in books.spool.open_segment().read_bytes()

        books.postgres.stop("immediate")
        os.truncate(books.spool.open_segment(), 4096)  # As a full disk leaves it.
        books.postgres.revive()
        books.sell("after a crash")
        assert books.pauses() == []

        shutil.rmtree(books.path / "wal")
        wait_for(books.pauses, "a new history")
        books.sell("on a new history")
        assert b"on a new history" in books.spool.open_segment().read_bytes()
    assert not books.postgres.spooling.receiver.is_running()


@slow
def test_a_copied_folder_is_paused_once_and_a_renamed_one_is_not(books, tmp_path):
    assert books.pauses() == []
    other = Books(copy(books.path, tmp_path / "copy"))
    renamed = Books(books.path.rename(tmp_path / "renamed"))

    assert renamed.pauses() == []
    assert (
        other.pauses()
        == other.pauses()
        == ["The data folder is a copy, and the original may have traded since."]
    )


@slow
def test_a_database_that_is_put_back_is_paused_and_its_lost_commits_can_be_restored(
    books, tmp_path
):
    with books.running():
        books.back_up()
        history = books.spool.history.id
    earlier = copy(books.postgres.data, tmp_path / "earlier")
    with books.running():
        books.sell("forgotten")
    books.lose_the_database()
    earlier.rename(books.postgres.data)

    [reason] = books.pauses()
    assert f"`till restore --history {history}`" in reason
    books.lose_the_database()
    books.restore(history=history)
    assert books.sales() == ["forgotten"]


@slow
def test_a_rolled_back_disk_is_noticed_from_the_archive_even_once_it_has_overtaken_it(
    books, elsewhere, tmp_path
):
    with books.running():
        books.ship()
    snapshot = copy(books.path, tmp_path / "snapshot")
    with books.running():
        (books.path / "files").mkdir()
        (books.path / "files/sent").write_text("after the snapshot")
        books.sell("forgotten")
        books.ship()
    shutil.rmtree(books.path)
    snapshot.rename(books.path)
    seal.renew(books.spool.path)  # A disk's snapshot keeps inodes and their times.

    with books.running():
        books.ask("INSERT INTO sale SELECT NULL FROM generate_series(1, 5000)")
        assert books.pauses() == []
        books.ship()
        books.ship()
        [reason] = books.pauses()
    assert "may have been rolled back" in reason
    assert (books.path / "files/sent").read_text() == "after the snapshot"


@slow
def test_a_machine_that_was_replaced_is_paused_when_it_comes_back(books, elsewhere, tmp_path):
    with books.running():
        books.back_up()
    (new := Books(tmp_path / "new machine")).restore()
    with new.running():
        new.ship()

    with books.running():
        books.ship()
        assert books.pauses() == ["Another copy of these books has run since this one stopped."]

    with pytest.raises(StartupError, match="`till restore --history HISTORY` takes one"):
        Books(tmp_path / "third machine").restore()


@slow
def test_an_archive_is_refused_to_other_books_and_one_with_a_hole_needs_a_new_base(
    books, elsewhere, tmp_path, monkeypatch
):
    with books.running(), Books(tmp_path / "other").running() as other:
        base = books.back_up()
        with pytest.raises(WrongArchive, match="belongs to other books"):
            other.ship()
        with pytest.raises(StartupError, match="`till restore` brings them back"):
            finding.private_database(Home(tmp_path / "new machine"))

        books.finish_the_segment()
        books.ship()
        assert bases.latest(books.archive, books.spool) == base
        max(elsewhere.glob("histories/*/log/*000000-*000000")).unlink()
        assert bases.latest(books.archive, books.spool) is None

        monkeypatch.delenv("TILL_BACKUP_KEY")
        with pytest.raises(WrongArchive, match="cannot be decrypted"):
            books.ship()


@slow
def test_the_data_folders_own_archive_takes_whatever_books_are_put_there(books):
    with books.running():
        books.ship()
    books.lose_the_database()
    books.home.secrets["TILL_SECRET_KEY"] = "as a dump from another machine brings it"

    with books.running():
        books.ship()

        assert (len(books.archive.histories()), books.pauses()) == (2, [])


def test_an_older_copy_that_is_laid_over_a_folder_breaks_its_seal(tmp_path):
    (folder := tmp_path / "folder").mkdir()
    seal.renew(folder)
    older = copy(folder, tmp_path / "older")
    seal.renew(folder)
    assert seal.is_intact(folder)

    subprocess.run(["cp", "-a", f"{older}/.", folder], check=True)

    assert not seal.is_intact(folder)
