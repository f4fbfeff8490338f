"""Where an archive's objects lie. A name is a path, with slashes."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from stack.archive.errors import Missing, Unreachable
from stack.home import sync_folder, write_private


class Storage(Protocol):
    """Each method raises `Unreachable` if the storage fails."""

    def put(self, name: str, content: bytes) -> None:
        """The object appears whole and durable, or not at all."""

    def get(self, name: str) -> bytes:
        """Raises `Missing` if there is none."""

    def names(self, folder: str) -> list[str]:
        """Of all the objects under it, at any depth, without the folder's own name."""

    def folders(self, folder: str) -> list[str]:
        """Those directly in it."""

    def delete(self, names: Iterable[str]) -> None:
        """Those that are gone already are passed over."""


class FolderStorage:
    def __init__(self, root: Path) -> None:
        self.root = root

    def put(self, name: str, content: bytes) -> None:
        with self._reaching():
            _make_folder((self.root / name).parent)
            write_private(self.root / name, content)

    def get(self, name: str) -> bytes:
        with self._reaching():
            try:
                return (self.root / name).read_bytes()
            except FileNotFoundError:
                raise Missing(f"{self.root / name} is missing.") from None

    def names(self, folder: str) -> list[str]:
        found: list[str] = []
        for entry in self._entries(folder):
            if entry.is_dir():
                found += (f"{entry.name}/{each}" for each in self.names(f"{folder}/{entry.name}"))
            else:
                found.append(entry.name)
        return found

    def folders(self, folder: str) -> list[str]:
        return [entry.name for entry in self._entries(folder) if entry.is_dir()]

    def delete(self, names: Iterable[str]) -> None:
        with self._reaching():
            for name in names:
                (self.root / name).unlink(missing_ok=True)
                with suppress(OSError):  # A folder goes with its last object, as on S3.
                    for folder in Path(name).parents[:-1]:
                        (self.root / folder).rmdir()

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        with self._reaching(), suppress(FileNotFoundError):
            return [each for each in os.scandir(self.root / folder) if each.name[0] != "."]
        return []

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unreachable(
                f"The archive at {self.root} cannot be used ({error.strerror})."
            ) from error


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)
