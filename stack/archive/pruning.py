"""Deletes what no restore within TILL_BACKUP_DAYS can need. The banks' files stay for ever."""

from stack.archive import wal
from stack.archive.objects import LINES, Archive

DAY_SECONDS = 24 * 60 * 60


def prune(archive: Archive, line_id: str, *, now: float) -> None:
    """Only for when this line, the one in use, has a good base backup of its own."""
    horizon = now - archive.destination.days * DAY_SECONDS
    _drop_unfinished_bases(archive, line_id)
    for each, line in archive.lines().items():
        if each != line_id and line and line.written_at < horizon:
            _drop_line(archive, each)
        else:
            _shorten(archive, each, horizon)


def _shorten(archive: Archive, line_id: str, horizon: float) -> None:
    """The newest base from before the horizon stays, since a restore to then starts from it."""
    old = [base for base in archive.bases(line_id) if base.finished_at < horizon]
    if not old:
        return
    *dropped, kept = old
    archive.store.delete(base.name for base in dropped)  # No record outlives its chunks.
    for base in dropped:
        _drop_all(archive, f"{LINES}/{line_id}/chunks/{base.id}")
    needed_from = wal.segment_start(kept.start)
    unneeded = [piece for piece in archive.pieces(line_id) if piece.end <= needed_from]
    archive.store.delete(piece.name_in(line_id) for piece in unneeded)


def _drop_unfinished_bases(archive: Archive, line_id: str) -> None:
    finished = archive.store.names(f"{LINES}/{line_id}/bases")
    for base_id in archive.store.folders(chunks := f"{LINES}/{line_id}/chunks"):
        if base_id not in finished:
            _drop_all(archive, f"{chunks}/{base_id}")


def _drop_line(archive: Archive, line_id: str) -> None:
    """Its record goes last, so that pruning which is cut short is finished the next time."""
    for folder in ("/bases", "/chunks", "/log", ""):
        _drop_all(archive, f"{LINES}/{line_id}{folder}")


def _drop_all(archive: Archive, folder: str) -> None:
    archive.store.delete(f"{folder}/{name}" for name in archive.store.names(folder))
