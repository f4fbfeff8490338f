"""Deletes what no restore within TILL_BACKUP_DAYS can need. The banks' files stay for ever."""

from collections import defaultdict
from collections.abc import Iterator

from stack.archive import wal
from stack.archive.histories import History
from stack.archive.objects import HISTORIES, Archive

DAY_SECONDS = 24 * 60 * 60


def prune(archive: Archive, history_id: str, *, now: float) -> None:
    """Only for when this history, the one in use, has a good base backup of its own."""
    horizon, histories = now - archive.destination.days * DAY_SECONDS, archive.histories()
    drop_unfinished_bases(archive, history_id)
    starts = defaultdict(list)
    for each, history in histories.items():
        if each == history_id or not history or history.written_at >= horizon:
            for needed, position in _needed_for(archive, histories, each, horizon):
                starts[needed].append(position)
    for each in histories:
        if each in starts:
            _drop_before(archive, each, min(starts[each]))
        else:
            _drop_history(archive, each)


def _needed_for(
    archive: Archive, histories: dict[str, History | None], history_id: str, horizon: float
) -> Iterator[tuple[str, int]]:
    """Each history that a restore of this one may read, and from which position.

    A restore to the horizon starts from the newest base before it. A history that has none starts
    from one that its parent had finished before the two parted.
    """
    usable = [base for base in archive.bases(history_id) if base.finished_at < horizon]
    while not usable:
        yield history_id, 0
        if not (child := histories[history_id]) or child.parent not in histories:
            return
        history_id = child.parent
        usable = [base for base in archive.bases(history_id) if base.end <= child.start]
    yield history_id, usable[-1].start


def _drop_before(archive: Archive, history_id: str, position: int) -> None:
    dropped = [base for base in archive.bases(history_id) if base.start < position]
    archive.storage.delete(base.name for base in dropped)  # No record outlives its chunks.
    for base in dropped:
        _drop_all(archive, f"{HISTORIES}/{history_id}/chunks/{base.id}")
    needed_from = wal.segment_start(position)
    unneeded = [piece for piece in archive.pieces(history_id) if piece.end <= needed_from]
    archive.storage.delete(piece.name_in(history_id) for piece in unneeded)


def drop_unfinished_bases(archive: Archive, history_id: str) -> None:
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
