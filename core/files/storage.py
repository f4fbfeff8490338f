"""Where files to and from banks are kept."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage

from core.refusals import Refusal


class CreateOnlyStorage(FileSystemStorage):
    """A folder in which a file appears whole or not at all, and is never replaced or renamed."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: Any) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent, prefix=".") as scratch:
            scratch.writelines(content.chunks())
            scratch.flush()
            os.fsync(scratch.fileno())
            path.hardlink_to(scratch.name)  # Raises FileExistsError rather than replace.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
        return name

    def replace(self, name: str, content: bytes) -> None:
        """The one exception, for `core.witness`."""
        path = Path(self.path(name))
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as scratch:
            scratch.write(content)
        Path(scratch.name).replace(path)


class DifferentFileStored(Exception):
    """The name is taken by other bytes."""


def sha256(file: Any) -> str:
    file.seek(0)
    hexdigest = hashlib.file_digest(file, "sha256").hexdigest()
    file.seek(0)
    return hexdigest


@contextmanager
def fetched(name: str) -> Iterator[IO[bytes]]:
    """A private copy, which cannot change between being checked and being used."""
    with default_storage.open(name) as stored, TemporaryFile() as copy:
        shutil.copyfileobj(stored, copy)
        copy.seek(0)
        yield copy


def listing(folder: str) -> tuple[list[str], list[str]]:
    """Its folders and its files."""
    try:
        return default_storage.listdir(folder)
    except FileNotFoundError:
        return [], []


def stored_sha256(name: str) -> str | None:
    """Makes no copy: on a full disk, `tempfile` too raises FileNotFoundError."""
    try:
        stored = default_storage.open(name)
    except FileNotFoundError:
        return None
    with stored:
        return sha256(stored)


def store_once(name: str, file: Any) -> str:
    """Store the file, or find the same bytes already there. Gives their SHA-256."""
    hexdigest = sha256(file)
    try:
        default_storage.save(name, file)
    except FileExistsError:
        if stored_sha256(name) != hexdigest:
            raise DifferentFileStored(name) from None
    return hexdigest


def all_under(folder: str) -> Iterator[str]:
    folders, files = listing(folder)
    yield from (f"{folder}/{name}" for name in files if not name.startswith("."))
    for name in folders:
        yield from all_under(f"{folder}/{name}")


def require_allowed_size(file: IO[bytes], what: str = "file") -> None:
    """Raises Refusal. The file is left at its start."""
    if file.seek(0, os.SEEK_END) > settings.MAX_FILE_BYTES:
        raise Refusal(f"A {what} may have at most {settings.MAX_FILE_BYTES} bytes.")
    file.seek(0)
