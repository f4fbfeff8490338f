"""The archive's settings: where it is, how far back it reaches, and its key."""

import os
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from pyrage import IdentityError
from pyrage.x25519 import Identity

from stack.archive.storage import FolderStorage, Storage
from stack.console import StartupError
from stack.home import Home, write_private

DEFAULT_DAYS = 7
KEY_FILE = "backup.key"


@dataclass(frozen=True)
class Destination:
    url: str
    is_elsewhere: bool
    """Whether it is meant to outlive the data folder. If so, it also gets what would go with that:
    the banks' files, and the segment of the log that is still being written."""
    days: int

    @classmethod
    def chosen(cls, home: Path) -> "Destination":
        days = os.environ.get("TILL_BACKUP_DAYS") or str(DEFAULT_DAYS)
        if not days.isdecimal() or int(days) < 1:
            raise StartupError("TILL_BACKUP_DAYS must be a whole number of days, from 1 up.")
        if not (url := os.environ.get("TILL_BACKUP_URL")):
            return cls(str(home / "archive"), is_elsewhere=False, days=int(days))
        if not (url.startswith("s3://") and url[5:].partition("/")[0]):
            url = str(_folder(url, home))
        return cls(url.rstrip("/"), is_elsewhere=True, days=int(days))

    def storage(self) -> Storage:
        if not self.url.startswith("s3://"):
            return FolderStorage(Path(self.url))
        # boto3 is slow to load.
        storage: Storage = resolve_name("stack.archive.s3:S3Storage")(self.url)
        return storage


def _folder(url: str, home: Path) -> Path:
    folder = Path(url.removeprefix("file://")).expanduser()
    if not folder.is_absolute():
        raise StartupError("TILL_BACKUP_URL must be a folder's full path, or s3://bucket/prefix.")
    if folder.resolve().is_relative_to(home):
        raise StartupError(f"TILL_BACKUP_URL must be outside the data folder, {home}.")
    return folder


def given_key(home: Path) -> Identity | None:
    text, source = os.environ.get("TILL_BACKUP_KEY"), "TILL_BACKUP_KEY"
    if not text:
        if not (home / KEY_FILE).exists():
            return None
        text, source = (home / KEY_FILE).read_text("utf-8-sig", "replace"), str(home / KEY_FILE)
    # age-keygen writes comments above the key.
    words = [line.strip() for line in text.splitlines() if not line.startswith("#")]
    try:
        return Identity.from_str("".join(words))
    except IdentityError:
        raise StartupError(f"{source} must hold a key that begins AGE-SECRET-KEY-1.") from None


def keep_key(home: Home, key: Identity) -> None:
    if not (home.path / KEY_FILE).exists():
        write_private(home.path / KEY_FILE, f"{key}\n")
