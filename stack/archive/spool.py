"""The folder where a history's log waits to be shipped. A commit is here before it is answered."""

import shutil
from contextlib import suppress
from pathlib import Path

from stack.archive import seal, wal
from stack.archive.histories import History
from stack.home import sync_folder, write_private

FOLDER = "wal"
RECORD = "history.json"
# pg_receivewal's suffix for the segment that it is still writing.
PARTIAL = ".partial"


class Spool:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.history = History.from_json((path / RECORD).read_text())

    @classmethod
    def create(cls, home: Path, history: History) -> "Spool":
        path = home / FOLDER / history.id
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.mkdir(mode=0o700)
        # pg_receivewal begins with the last segment that it finds.
        (path / f"{wal.segment_name(history.timeline, history.start)}{PARTIAL}").touch(mode=0o600)
        seal.renew(path)
        write_private(path / RECORD, history.to_json())
        sync_folder(path.parent)
        sync_folder(home)
        return cls(path)

    @property
    def start(self) -> int:
        return min(self._segments(), default=0)

    @property
    def end(self) -> int:
        """It may fall short by a record's last zeros. All before it can be read at any time."""
        while segments := self._segments():
            start, file = max(segments.items())
            if file.suffix != PARTIAL:
                return start + wal.SEGMENT_SIZE
            with suppress(FileNotFoundError):  # The receiver has just finished it.
                return start + wal.written_length(file)
        return 0

    @property
    def has_log(self) -> bool:
        return self.end > self.start

    @property
    def written_at(self) -> float:
        for _, file in sorted(self._segments().items(), reverse=True):
            with suppress(FileNotFoundError):
                return file.stat().st_mtime
        return self.history.began_at

    def read(self, start: int, end: int) -> bytes:
        """Within one segment. It gives less if the spool lacks some."""
        name = wal.segment_name(self.history.timeline, start)
        for file in (f"{name}{PARTIAL}", name):  # The receiver may rename it in between.
            with suppress(FileNotFoundError):
                return wal.read(self.path / file, start, end)
        return b""

    def last_bytes(self) -> tuple[int, bytes]:
        """A sample of the last record, and its position. Another history has other bytes there."""
        for start, file in sorted(self._segments().items(), reverse=True):
            if length := wal.written_length(file):
                position = start + max(0, length - 64)
                return position, self.read(position, start + length)
        return self.start, b""

    def open_segment(self) -> Path | None:
        return next(self.path.glob(f"*{PARTIAL}"), None)

    def is_whole(self) -> bool:
        """Whether this is the very folder that the server wrote to, with its last segment."""
        last = self.open_segment()
        return bool(last and last.stat().st_size == wal.SEGMENT_SIZE) and seal.is_intact(self.path)

    def discard_before(self, position: int) -> None:
        """The last bytes stay, for `last_bytes`."""
        kept_from = wal.segment_start(min(position, self.end - 1))
        for start, file in sorted(self._segments().items()):
            if start < kept_from:
                file.unlink()

    def remove(self) -> None:
        (self.path / RECORD).unlink()
        shutil.rmtree(self.path)

    def _segments(self) -> dict[int, Path]:
        return {
            wal.start_of(file.name): file
            for file in self.path.iterdir()
            if wal.SEGMENT_NAME.fullmatch(file.name.removesuffix(PARTIAL))
        }


def spools_in(home: Path) -> dict[str, Spool]:
    """By their histories' ids, the oldest first."""
    records = sorted((home / FOLDER).glob(f"*/{RECORD}"))
    return {record.parent.name: Spool(record.parent) for record in records}
