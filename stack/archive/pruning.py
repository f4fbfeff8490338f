"""Deletes what no restore within TILL_BACKUP_DAYS can need. The banks' files stay for ever."""

from stack.archive import wal
from stack.archive.objects import HISTORIES, Archive

DAY_SECONDS = 24 * 60 * 60


def prune(archive: Archive, history_id: str, *, now: float) -> None:
    """Only for when this history, the one in use, has a good base backup of its own."""
    horizon = now - archive.destination.days * DAY_SECONDS
    _drop_unfinished_bases(archive, history_id)
    for each, history in archive.histories().items():
        if each != history_id and history and history.written_at < horizon:
            _drop_history(archive, each)
        else:
            _shorten(archive, each, horizon)


def _shorten(archive: Archive, history_id: str, horizon: float) -> None:
    """The newest base from before the horizon stays, since a restore to then starts from it."""
    old = [base for base in archive.bases(history_id) if base.finished_at < horizon]
    if not old:
        return
    *dropped, kept = old
    archive.storage.delete(base.name for base in dropped)  # No record outlives its chunks.
    for base in dropped:
        _drop_all(archive, f"{HISTORIES}/{history_id}/chunks/{base.id}")
    needed_from = wal.segment_start(kept.start)
    unneeded = [piece for piece in archive.pieces(history_id) if piece.end <= needed_from]
    archive.storage.delete(piece.name_in(history_id) for piece in unneeded)


def _drop_unfinished_bases(archive: Archive, history_id: str) -> None:
    finished = archive.storage.names(f"{HISTORIES}/{history_id}/bases")
    for base_id in archive.storage.folders(chunks := f"{HISTORIES}/{history_id}/chunks"):
        if base_id not in finished:
            _drop_all(archive, f"{chunks}/{base_id}")


def _drop_history(archive: Archive, history_id: str) -> None:
    """Its record goes last, so that pruning which is cut short is finished the next time."""
    for folder in ("/bases", "/chunks", "/log", ""):
        _drop_all(archive, f"{HISTORIES}/{history_id}{folder}")


def _drop_all(archive: Archive, folder: str) -> None:
    archive.storage.delete(f"{folder}/{name}" for name in archive.storage.names(folder))
