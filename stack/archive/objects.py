"""The archive's layout. Every object is compressed with zstd, and then encrypted with age.

keys                                Till's keys
files/PATH                          a file to or from a bank
histories/HISTORY/history           the history's record
histories/HISTORY/log/START-END     its log between two positions, within one segment
histories/HISTORY/bases/BASE        a base backup's record, which is written after its chunks
histories/HISTORY/chunks/BASE/N     a piece of that backup's tar file
"""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pyrage
import zstandard
from pyrage.x25519 import Identity

from stack.archive.destination import KEY_FILE, Destination, given_key, keep_key
from stack.archive.errors import Damaged, Missing, WrongArchive
from stack.archive.histories import History
from stack.home import Home, locked

KEYS, FILES, HISTORIES = "keys", "files", "histories"
PIECE_NAME = re.compile(r"([0-9A-F]{16})-([0-9A-F]{16})")
# The stores share the machine's cores with it.
COMPRESSION_LEVEL = 1


class Piece(NamedTuple):
    """Of a history's log. Pieces may overlap."""

    start: int
    end: int

    def name_in(self, history_id: str) -> str:
        return f"{HISTORIES}/{history_id}/log/{self.start:016X}-{self.end:016X}"


@dataclass(frozen=True)
class BaseBackup:
    """A copy of the database's files, which the log from `start` to `end` makes consistent."""

    id: str
    history_id: str
    start: int
    end: int
    finished_at: float
    chunks: int
    size: int
    """In bytes, as it is stored."""

    @property
    def name(self) -> str:
        return f"{HISTORIES}/{self.history_id}/bases/{self.id}"


def chunk_name(history_id: str, base_id: str, number: int) -> str:
    return f"{HISTORIES}/{history_id}/chunks/{base_id}/{number:06}"


class Archive:
    def __init__(self, destination: Destination, key: Identity) -> None:
        self.destination, self.storage, self.key = destination, destination.storage(), key

    @classmethod
    def of(cls, home: Home) -> "Archive":
        """It makes the key, if there is none and nothing has been archived yet."""
        destination = Destination.chosen(home.path)
        with locked(home.path / "setup.lock"):
            if not (key := given_key(home.path)):
                if destination.storage().folders(HISTORIES):
                    raise needs_its_key(destination, home.path)
                keep_key(home, key := Identity.generate())
        return cls(destination, key)

    def put(self, name: str, content: bytes) -> int:
        """Gives the size that is stored."""
        packed = zstandard.compress(content, COMPRESSION_LEVEL)
        encrypted = pyrage.encrypt(packed, [self.key.to_public()])
        self.storage.put(name, encrypted)
        return len(encrypted)

    def get(self, name: str) -> bytes:
        try:
            return zstandard.decompress(pyrage.decrypt(self.storage.get(name), [self.key]))
        except (pyrage.DecryptError, zstandard.ZstdError, ValueError, OSError) as error:
            raise Damaged(f"{self.destination.url}/{name} is corrupt.") from error

    def keys(self, home: Path) -> dict[str, Any] | None:
        """They are the first object to be written, so they also show that the key fits. If they
        alone are corrupt, they count as missing, and the archiver writes them again."""
        try:
            return dict(json.loads(self.get(KEYS)))
        except Missing:
            return None
        except Damaged:
            if any(self.histories().values()):
                return None
            raise needs_its_key(self.destination, home) from None

    def histories(self) -> dict[str, History | None]:
        """By id, the oldest first. One whose record cannot be read is None."""
        return {each: self.history(each) for each in sorted(self.storage.folders(HISTORIES))}

    def history(self, history_id: str) -> History | None:
        try:
            return History.from_json(self.get(f"{HISTORIES}/{history_id}/history"))
        except Damaged:
            return None

    def put_history(self, history: History) -> None:
        self.put(f"{HISTORIES}/{history.id}/history", history.to_json().encode())

    def pieces(self, history_id: str) -> list[Piece]:
        names = map(PIECE_NAME.fullmatch, self.storage.names(f"{HISTORIES}/{history_id}/log"))
        return sorted(Piece(int(name[1], 16), int(name[2], 16)) for name in names if name)

    def bases(self, history_id: str) -> list[BaseBackup]:
        """The oldest first. One whose record cannot be read is left out."""
        found = []
        for name in self.storage.names(folder := f"{HISTORIES}/{history_id}/bases"):
            try:
                found.append(BaseBackup(**json.loads(self.get(f"{folder}/{name}"))))
            except Damaged:
                continue
        return sorted(found, key=lambda base: base.start)

    def put_base(self, base: BaseBackup) -> None:
        self.put(base.name, json.dumps(asdict(base)).encode())


def needs_its_key(destination: Destination, home: Path) -> WrongArchive:
    return WrongArchive(
        f"The archive at {destination.url} cannot be decrypted. Put its key in {home / KEY_FILE} "
        "or in TILL_BACKUP_KEY. If it is not the archive of these books, change TILL_BACKUP_URL."
    )
