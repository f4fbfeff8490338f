"""Ships a history's log from its spool to the archive."""

import time
from dataclasses import replace

from stack.archive import wal
from stack.archive.errors import Damaged
from stack.archive.objects import Archive, Piece
from stack.archive.spool import Spool

# The pieces of an open segment are replaced by one when there are this many.
MOST_PIECES = 60
RECORD_EVERY_SECONDS = 10


class LogShipper:
    def __init__(self, archive: Archive, spool: Spool) -> None:
        self.archive, self.spool, self.history_id = archive, spool, spool.history.id
        pieces = archive.pieces(self.history_id)
        self.shipped_to = end_of(pieces)
        self.loose = [each for each in pieces if each.start >= wal.segment_start(self.shipped_to)]
        """The open segment's pieces."""
        self.record = archive.history(self.history_id)
        self.recorded_at = -float(RECORD_EVERY_SECONDS)

    def ship(self, end: int) -> None:
        """All up to this position. If the archive lacks log that has left the spool, it is left
        with a hole, and a new base backup falls due."""
        position = max(self.shipped_to, self.spool.start)
        while position < end:
            segment = wal.segment_start(position)
            stop = min(end, segment + wal.SEGMENT_SIZE)
            self.loose = [each for each in self.loose if each.start >= segment]  # After a hole.
            if stop - segment == wal.SEGMENT_SIZE or len(self.loose) >= MOST_PIECES:
                self._put(Piece(segment, stop))
                replaced, self.loose = self.loose, []
                self.archive.storage.delete(each.name_in(self.history_id) for each in replaced)
                position = segment
            else:
                self._put(Piece(position, stop))
            if stop % wal.SEGMENT_SIZE:
                self.loose.append(Piece(position, stop))
            position = self.shipped_to = stop
            if stop % wal.SEGMENT_SIZE == 0:
                self._require_the_same_archive()
            self.spool.discard_before(stop)
        if time.monotonic() - self.recorded_at >= RECORD_EVERY_SECONDS:
            self.write_record()

    def write_record(self) -> None:
        self._require_the_same_archive()
        record = replace(
            self.spool.history, shipped_to=self.shipped_to, written_at=self.spool.written_at
        )
        if record != self.record:
            self.archive.put_history(record)
        self.record, self.recorded_at = record, time.monotonic()

    def _require_the_same_archive(self) -> None:
        """Another copy of Till may write there, or its disk may have been unmounted."""
        if self.archive.history(self.history_id) != self.record:
            raise Damaged(
                f"Something else has changed the archive at {self.archive.destination.url}."
            )

    def _put(self, piece: Piece) -> None:
        content = self.spool.read(*piece)
        if len(content) != piece.end - piece.start:
            name = wal.segment_name(self.spool.history.timeline, piece.start)
            raise Damaged(f"{self.spool.path / name} is missing or cut short.")
        self.archive.put(piece.name_in(self.history_id), content)


def end_of(pieces: list[Piece]) -> int:
    return max((each.end for each in pieces), default=0)


def continues_archive(archive: Archive, spool: Spool) -> bool:
    """False if the archive has log of this history that the spool never had, or has otherwise."""
    if not (pieces := archive.pieces(spool.history.id)):
        return True
    last = max(pieces, key=lambda each: each.end)
    if last.end > spool.end:
        return False
    if not (spooled := spool.read(*last)):
        return True  # It has been shipped and discarded.
    try:
        return archive.get(last.name_in(spool.history.id)) == spooled
    except Damaged:
        return True  # That is no sign of another history, and a restore will report it.


def unbroken_since(archive: Archive, spool: Spool) -> int:
    """The position from which the archive and the spool together have all of the log."""
    position = spool.start  # First, since a segment leaves the spool only once it is archived.
    for piece in sorted(archive.pieces(spool.history.id), key=lambda each: each.end, reverse=True):
        if piece.end >= position:
            position = min(position, piece.start)
    return position
