"""A folder, a mock of S3 and a real S3 server all keep the archive's promises."""

import time

import boto3
import pytest
from pyrage.x25519 import Identity

from stack.archive import files, pruning
from stack.archive.destination import Destination, given_key
from stack.archive.errors import Missing, Unreachable
from stack.archive.objects import Archive
from stack.console import StartupError
from stack.ports import free_port
from tests.support import s3_servers
from tests.support.archive import Books


@pytest.fixture(scope="module", params=[s3_servers.moto, s3_servers.seaweedfs])
def s3_server(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def bucket(s3_server, elsewhere, monkeypatch):
    s3_servers.point_at(monkeypatch, s3_server)
    bucket = boto3.Session().resource("s3").create_bucket(Bucket=f"till-{time.time_ns()}")
    monkeypatch.setenv("TILL_BACKUP_URL", f"s3://{bucket.name}/a prefix/")
    return bucket


@pytest.fixture
def archive(books, elsewhere):
    return Archive.of(books.home)


def assert_keeps_its_promises(storage):
    assert (storage.names("a"), storage.folders("a")) == ([], [])
    for name in ("a/b/c", "a/d", "ab/e", "a/d"):
        storage.put(name, name.encode())
    assert (sorted(storage.names("a")), storage.folders("a")) == (["b/c", "d"], ["b"])
    assert storage.get("a/b/c") == b"a/b/c"
    storage.delete(["a/b/c", "a/never there"])
    assert storage.names("a") == ["d"]
    with pytest.raises(Missing):
        storage.get("a/b/c")


def test_a_folder_stores_lists_and_deletes(archive):
    assert_keeps_its_promises(archive.storage)


@pytest.mark.slow
@pytest.mark.xdist_group("s3")
def test_books_are_archived_to_s3_pruned_there_and_restored_on_a_new_machine(
    bucket, books, tmp_path
):
    assert_keeps_its_promises(books.archive.storage)
    with books.running():
        books.back_up()
    books.lose_the_database()
    books.restore()
    with books.running():
        newest = books.back_up()
        (books.path / "files").mkdir()
        (books.path / "files/part_1.csv").write_text("sent")
        books.sell("after the backup")
        books.ship()
    archive, history = books.archive, books.spool.history.id

    pruning.prune(archive, history, now=time.time() + 8 * pruning.DAY_SECONDS)
    (new := Books(tmp_path / "new machine")).restore()

    assert [each.id for each in archive.histories().values() if each] == [history]
    assert archive.bases(history) == [newest]
    assert new.sales() == ["after the backup"]
    assert (new.path / "files/part_1.csv").read_text() == "sent"
    assert all(each.key.startswith("a prefix/") for each in bucket.objects.all())


def test_a_server_that_is_down_is_never_taken_for_an_empty_archive(books, elsewhere, monkeypatch):
    s3_servers.point_at(monkeypatch, s3_servers.variables(free_port()))
    monkeypatch.setenv("TILL_BACKUP_URL", "s3://till")

    with pytest.raises(Unreachable, match="s3://till cannot be used"):
        books.archive.histories()


def test_a_file_is_shipped_once_unless_it_is_replaced_and_quiet_folders_are_not_listed(
    books, archive, monkeypatch
):
    root, shipped, listed = books.path / "files", [], []
    (root / "harbor").mkdir(parents=True)
    (root / "witness").mkdir()
    for name in ("harbor/old", "harbor/.half written", "harbor/new", "witness/counter"):
        (root / name).write_text("first")
    archive.put("files/harbor/old", b"as the bank has it")
    put, scandir = archive.put, files.os.scandir
    shipper = files.FileShipper(archive, root)
    monkeypatch.setattr(files, "SETTLED_AFTER_SECONDS", 0)
    monkeypatch.setattr(archive, "put", lambda name, text: shipped.append(name) or put(name, text))
    shipper.ship()
    monkeypatch.setattr(files.os, "scandir", lambda path: listed.append(path) or scandir(path))

    time.sleep(0.02)  # For the file system's clock to tick.
    (root / "witness/.next").write_text("second")
    (root / "witness/.next").replace(root / "witness/counter")
    shipper.ship()
    shipper.ship()

    assert sorted(shipped) == ["files/harbor/new", *["files/witness/counter"] * 2]
    assert listed == [root / "witness"]
    assert archive.get("files/witness/counter") == b"second"
    assert archive.get("files/harbor/old") == b"as the bank has it"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TILL_BACKUP_URL", "backups"),
        ("TILL_BACKUP_URL", "s3://"),
        ("TILL_BACKUP_URL", "https://bucket.example/till"),
        ("TILL_BACKUP_URL", "{home}/files/archive"),
        ("TILL_BACKUP_DAYS", "0"),
        ("TILL_BACKUP_DAYS", "a week"),
        ("TILL_BACKUP_KEY", "hunter2"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(books, monkeypatch, name, value):
    monkeypatch.setenv(name, value.format(home=books.path))

    with pytest.raises(StartupError, match=name):
        Destination.chosen(books.path), given_key(books.path)


def test_a_key_file_from_age_keygen_is_read_even_after_a_trip_through_windows(books):
    key = Identity.generate()
    text = f"\ufeff# created: 2026-06-02\r\n# public key: {key.to_public()}\r\n{key}\r\n"
    (books.path / "backup.key").write_bytes(text.encode())

    assert str(given_key(books.path)) == str(key)
