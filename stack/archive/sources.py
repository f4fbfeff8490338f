"""What a restore reads: which history, which base backup, and the log from there on."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from stack.archive import log, wal
from stack.archive.errors import Damaged, Missing
from stack.archive.histories import History, in_words
from stack.archive.objects import Archive, BaseBackup
from stack.archive.spool import Spool
from stack.console import StartupError

FETCHES_AT_ONCE = 4


class HistoryLog:
    """A history's log, from the archive and, beyond that, from its spool."""

    def __init__(self, archive: Archive, history: History, spool: Spool | None) -> None:
        self.archive, self.history = archive, history
        self.spool = spool if spool and log.continues_archive(archive, spool) else None
        spooled_to = self.spool.end if self.spool else 0
        self.pieces = archive.pieces(history.id)
        self.end = max(spooled_to, log.end_of(self.pieces), history.shipped_to, history.start)

    def read(self, start: int, end: int) -> tuple[bytes, Damaged | None]:
        """From a segment's start. Gives as much as is unbroken, and what cut that short."""
        content, fault = self._read(start, end)
        if isinstance(fault, Missing):  # An archiver may have moved it since they were listed.
            self.pieces = self.archive.pieces(self.history.id)
            return self._read(start, end)
        return content, fault

    def _read(self, start: int, end: int) -> tuple[bytes, Damaged | None]:
        name = wal.segment_name(self.history.timeline, start)
        fault: Damaged = Missing(f"The archive lacks some of segment {name} of the log.")
        content, pieces = b"", [each for each in self.pieces if start <= each.start < end]
        for piece in sorted(pieces, key=lambda each: (each.start, -each.end)):
            if piece.start <= (position := start + len(content)) < piece.end:
                try:
                    whole = self.archive.get(piece.name_in(self.history.id))
                    content += whole[position - piece.start :]
                except Damaged as error:
                    fault = error
        if self.spool and start + len(content) < end:
            content += self.spool.read(start + len(content), end)
        return content[: end - start], fault if start + len(content) < end else None


@dataclass(frozen=True)
class ReplayPlan:
    """From a base backup, through the log of its history and of each history restored from that."""

    base: BaseBackup
    logs: list[HistoryLog]

    def fetch_log(self, folder: Path, *, up_to: int) -> tuple[int, Damaged | None]:
        """Into a pg_wal. Gives the end of the last record's bytes, and what cut it short."""
        segments: list[tuple[HistoryLog, int, int]] = []
        start = wal.segment_start(self.base.start)
        for each, child in zip(self.logs, [*self.logs[1:], None], strict=True):
            # A history's first segment repeats its parent's, up to where they part.
            end = wal.segment_start(child.history.start) if child else min(up_to, each.end)
            starts = range(start, end, wal.SEGMENT_SIZE)
            segments += ((each, at, min(end, at + wal.SEGMENT_SIZE)) for at in starts)
            start = end
            if each.history.timeline_history:
                (folder / wal.history_name(each.history.timeline)).write_text(
                    each.history.timeline_history
                )

        def fetch(segment: tuple[HistoryLog, int, int]) -> tuple[int, Damaged | None]:
            source, start, end = segment
            file = folder / wal.segment_name(source.history.timeline, start)
            content, fault = source.read(start, end)
            file.write_bytes(content.ljust(wal.SEGMENT_SIZE, b"\0"))
            return start + wal.written_length(file), fault

        reached, fault, pool = 0, None, ThreadPoolExecutor(FETCHES_AT_ONCE)
        try:
            for fetched in pool.map(fetch, segments):
                reached, fault = fetched
                if fault:
                    break
        finally:
            pool.shutdown(cancel_futures=True)
        return reached, fault


class Sources:
    def __init__(self, archive: Archive, spools: dict[str, Spool]) -> None:
        self.archive = archive
        self.spools = {name: spool for name, spool in spools.items() if spool.has_log}
        archived = archive.histories()
        for name, spool in self.spools.items():
            history = archived.get(name) or spool.history
            archived[name] = replace(history, written_at=max(history.written_at, spool.written_at))
        self.histories = {name: history for name, history in sorted(archived.items()) if history}
        self.unreadable = [name for name, history in archived.items() if not history]

    def history(self, *, named: str | None, at: float | None) -> History:
        """The one that is named, or else the one that was in use at that time, or last."""
        if named:
            if named not in self.histories:
                raise StartupError(f"The archive has no history {named}. {self._choices()}")
            if at is not None and at < self.histories[named].began_at:
                raise self._too_early(self.histories[named])
            return self.histories[named]
        begun = [
            history for history in self.histories.values() if at is None or history.began_at <= at
        ]
        if later := [name for name in self.unreadable if not begun or name > begun[-1].id]:
            raise Damaged(f"The record of history {later[-1]} cannot be read. {self._choices()}")
        if not begun:
            raise self._too_early()
        *earlier, history = begun
        if any(each.written_at > max(history.began_at, at or 0) for each in earlier):
            raise StartupError(f"Two copies of these books ran at once. {self._choices()}")
        if earlier and history.is_of_a_copy and history.id not in self.spools:
            raise StartupError(
                f"History {history.id} began on a copy of these books, which may have been out of "
                f"date. {self._choices()}"
            )
        return history

    def plans(self, history: History, *, at: float | None) -> Iterator[ReplayPlan]:
        """The shortest first. It raises if there is none."""
        logs, limit, has_one = list[HistoryLog](), None, False
        ancestor: History | None = history
        while ancestor:
            logs = [HistoryLog(self.archive, ancestor, self.spools.get(ancestor.id)), *logs]
            for base in self.archive.bases(ancestor.id)[::-1]:
                if base.end <= (limit or logs[0].end) and (at is None or base.finished_at <= at):
                    has_one = True
                    yield ReplayPlan(base, logs)
            limit = ancestor.start
            ancestor = self.histories.get(ancestor.parent or "")
        if not has_one and at is not None:
            raise self._too_early(history)
        if not has_one:
            raise StartupError(f"History {history.id} has no base backup. {self._choices()}")

    def _too_early(self, history: History | None = None) -> StartupError:
        names = [each for each in self.histories if not history or each >= history.id]
        times = [base.finished_at for each in names for base in self.archive.bases(each)]
        hint = f"; the next that it can restore is {in_words(min(times) + 1)}" if times else ""
        return StartupError(f"The archive does not reach back to that time{hint}.")

    def _choices(self) -> str:
        rows = (
            f"\n  {name}  from {in_words(history.began_at)} to {in_words(history.written_at)}"
            for name, history in self.histories.items()
        )
        return f"`till restore --history HISTORY` takes one of these:{''.join(rows)}"
