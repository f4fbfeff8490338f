"""A local folder and S3 keep the same promises. S3 is moto's server, on loopback."""

import os
import tempfile
from io import BytesIO

import boto3
import pytest
from moto.server import ThreadedMotoServer

from core.files.storage import DifferentFileStored, fetched, store_once, stored_sha256
from tests.support.books import failed_checks


@pytest.fixture(params=["folder", "s3"])
def storage(request, settings, monkeypatch):
    if request.param == "folder":
        yield
        return
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    for name in [name for name in os.environ if name.startswith("AWS_") or "proxy" in name.lower()]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(name, value)
    bucket = boto3.Session().resource("s3").create_bucket(Bucket="till")
    options = {"bucket_name": "till", "location": "night"}
    s3 = {"BACKEND": "core.files.s3.CreateOnlyS3Storage", "OPTIONS": options}
    settings.STORAGES = {**settings.STORAGES, "default": s3}
    yield
    assert all(each.key.startswith("night/") for each in bucket.objects.all())
    bucket.objects.delete()
    server.stop()


def test_a_file_is_stored_once_and_never_replaced(storage):
    digest = store_once("a/b.csv", BytesIO(b"first"))

    assert store_once("a/b.csv", BytesIO(b"first")) == digest == stored_sha256("a/b.csv")
    with pytest.raises(DifferentFileStored):
        store_once("a/b.csv", BytesIO(b"second"))
    with fetched("a/b.csv") as file:
        assert file.read() == b"first"
    assert stored_sha256("a/absent.csv") is None


def test_a_stored_file_is_not_taken_for_missing_when_the_disk_is_full(monkeypatch):
    digest = store_once("a/b.csv", BytesIO(b"first"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setattr(tempfile, "_candidate_tempdir_list", list)  # None of them has room.

    assert stored_sha256("a/b.csv") == digest


@pytest.mark.sweep
def test_the_night_settles_a_sale(storage, pos, night):
    sold = pos.sold()
    night.passes()

    assert pos.read(sold)["state"] == "settled"
    assert not failed_checks()
