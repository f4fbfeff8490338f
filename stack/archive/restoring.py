"""Restores the private database from the archive. It only reads the archive and the spools, and
builds the database aside, so a restore that fails can be run again."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import progress
from stack import database
from stack.archive import bases, files, histories, keys, replay, wal
from stack.archive.destination import Destination, given_key, keep_key
from stack.archive.errors import Damaged, Missing
from stack.archive.histories import History, in_words
from stack.archive.objects import HISTORIES, Archive, needs_its_key
from stack.archive.replay import Replay, TargetNotReached
from stack.archive.sources import HistoryLog, ReplayPlan, Sources
from stack.archive.spool import Spool, spools_in
from stack.console import StartupError, tell
from stack.home import Home, sync_folder
from stack.postgres import Postgres

# No record of Till's comes near it.
LONGEST_TORN_RECORD = 2 * wal.SEGMENT_SIZE
# A copy's name ends with its timeline.
IS_RECORDED_AS_WHOLE = """
    SELECT right(copy, 8) = left(pg_walfile_name(pg_current_wal_lsn()), 8)
    FROM core_lineage ORDER BY id DESC LIMIT 1
"""


@dataclass(frozen=True)
class Restored:
    history: History
    """The one that was replayed."""
    replay: Replay
    last_commit_at: float
    log_size: int
    is_whole: bool
    """It provably has every commit that was ever answered."""

    @property
    def summary(self) -> str:
        return (
            f"The last commit is of {in_words(self.last_commit_at)}, and "
            f"{self.log_size / 1e6:,.0f} MB of log were replayed."
        )


def existing_archive(home: Path) -> Archive:
    """It creates nothing."""
    destination = Destination.chosen(home)
    if not destination.storage().folders(HISTORIES):
        raise StartupError(
            f"There is no archive at {destination.url}; check TILL_HOME and TILL_BACKUP_URL, or "
            "name a backup's folder."
        )
    if not (key := given_key(home)):
        raise needs_its_key(destination, home)
    archive = Archive(destination, key)
    archive.keys(home)  # It raises if the key does not fit.
    return archive


def restore(archive: Archive, home: Home, *, to: float | None, history_id: str | None) -> Restored:
    """In place of a lost database, as the start of a new history. Till must not be running."""
    postgres = Postgres(home)
    if postgres.exists():
        raise StartupError(f"There is a database already. Move {postgres.data} aside first.")
    postgres.stop()  # A server that has outlived its folder must answer no more commits.
    sources = Sources(archive, spools_in(home.path))
    data = home.path / "postgres.restoring"
    restored = rebuild(sources, home, data, to=to, history_id=history_id)
    history = histories.new_history(
        data,
        system=restored.history.system,
        timeline=restored.replay.timeline,
        start=restored.replay.end,
        after=[
            *sources.histories.values(),
            *(each.history for each in spools_in(home.path).values()),
        ],
        parent=restored.history.id,
    )
    keep_key(home, archive.key)
    Spool.create(home.path, history)
    histories.mark(data, history)
    data.rename(postgres.data)
    sync_folder(home.path)
    return restored


def rebuild(
    sources: Sources, home: Home, data: Path, *, to: float | None, history_id: str | None
) -> Restored:
    """Makes the database in `data`, and gives `home` the files and the keys that go with it."""
    archive, history = sources.archive, sources.history(named=history_id, at=to)
    if to is not None and to > history.written_at and history.id == max(sources.histories):
        ends_at = in_words(history.written_at)
        raise StartupError(f"The archive ends at {ends_at}. To restore all of it, leave out --to.")
    had_books = bool(spools_in(home.path))  # If not, its own keys have encrypted nothing.
    if not (saved := archive.keys(home.path)) and not had_books:
        raise Missing(f"The archive at {archive.destination.url} lacks Till's keys.")
    try:
        plan = _unpack_a_base(sources, history, data, to=to)
        restored = _replay(sources, plan, Postgres(home), data, to=to)
        with progress.step("Fetching the files"):
            files.fetch_missing(archive, home.path / "files")
    except BaseException:
        shutil.rmtree(data, ignore_errors=True)
        raise
    if saved:
        keys.install(home, keys.with_earlier(saved, {"keys": home.secrets} if had_books else None))
    return restored


def claim_of_wholeness(restored: Restored, url: str) -> str:
    """The option with which `migrate` records that nothing is lost. See core/db/restores.py."""
    with database.connected(url) as server:
        [(started,)] = server.execute(
            "SELECT floor(extract(epoch FROM pg_postmaster_start_time()))::text"
        )
    return rf"-c till.whole_timeline={restored.history.timeline:08X}\ {started}"


def is_recorded_as_whole(url: str) -> bool:
    """The claim counts for nothing if an earlier restore has left the books paused."""
    with database.connected(url) as server:
        [(is_recorded,)] = server.execute(IS_RECORDED_AS_WHOLE)
    return bool(is_recorded)


def _unpack_a_base(
    sources: Sources, history: History, data: Path, *, to: float | None
) -> ReplayPlan:
    for plan in sources.plans(history, at=to):
        shutil.rmtree(data, ignore_errors=True)
        data.mkdir(mode=0o700)
        try:
            with progress.step("Unpacking the base backup"):
                bases.unpack(sources.archive, plan.base, data)
        except Damaged as error:
            tell(f"{error} The base backup of {in_words(plan.base.finished_at)} is of no use.")
        else:
            (data / histories.ID_FILE).unlink(missing_ok=True)
            return plan
    raise Damaged("The archive has no other base backup.")


def _replay(
    sources: Sources, plan: ReplayPlan, postgres: Postgres, data: Path, *, to: float | None
) -> Restored:
    log = plan.logs[-1]
    with progress.step("Fetching the log"):
        end, fault = plan.fetch_log(data / "pg_wal", up_to=_end_needed(sources, log, to))
    if fault and (to is None or end < plan.base.end - wal.SEGMENT_SIZE):
        raise Damaged(f"{fault} `till restore --to TIME` can restore a time before it.")
    with progress.step("Replaying the log"):
        try:
            done, has_met_target = replay.replay(postgres, data, to=to), to is not None
        except TargetNotReached:
            if fault:
                raise Damaged(f"{fault} Only an earlier time can be restored.") from None
            done, has_met_target = replay.replay(postgres, data, to=None), False
    last_commit_at = done.last_commit_at or plan.base.finished_at
    if not has_met_target and done.end < end and not _is_torn(log, done.end, end):
        raise Damaged(
            f"The log is corrupt after {in_words(last_commit_at)}. `till restore --to TIME` can "
            "restore that time, or an earlier one."
        )
    is_whole = (
        to is None
        and done.end >= end
        and log.history.id == max([*sources.histories, *sources.unreadable])
        and bool(log.spool and log.spool.is_whole())
    )
    return Restored(log.history, done, last_commit_at, done.end - plan.base.start, is_whole)


def _end_needed(sources: Sources, log: HistoryLog, to: float | None) -> int:
    """A base backup that ended after the chosen time shows how far the log had come by then."""
    if to is not None:
        for base in sources.archive.bases(log.history.id):
            if base.finished_at > to + 1:
                return wal.segment_start(base.end - 1) + wal.SEGMENT_SIZE
    return log.end


def _is_torn(log: HistoryLog, start: int, end: int) -> bool:
    if end - start > LONGEST_TORN_RECORD or start < log.history.start:
        return False
    segments = range(wal.segment_start(start), end, wal.SEGMENT_SIZE)
    content = b"".join(log.read(each, min(end, each + wal.SEGMENT_SIZE))[0] for each in segments)
    return replay.is_one_torn_record(content[start % wal.SEGMENT_SIZE :], start)
