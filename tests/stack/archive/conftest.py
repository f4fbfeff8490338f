import pytest
from pyrage.x25519 import Identity

from stack.home import SHARED_KEYS
from tests.support.archive import Books


@pytest.fixture(autouse=True)
def database(monkeypatch):
    """These tests have servers of their own, so the tests' database is not made."""
    for name in ("TILL_BACKUP_URL", "TILL_BACKUP_KEY", "TILL_BACKUP_DAYS", *SHARED_KEYS):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def books(tmp_path):
    return Books(tmp_path / "data")


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """The archive is on another disk, and the operator has its key."""
    monkeypatch.setenv("TILL_BACKUP_URL", str(tmp_path / "other disk"))
    monkeypatch.setenv("TILL_BACKUP_KEY", str(Identity.generate()))
    return tmp_path / "other disk"
