"""Takes a file to the bank's receipt, one committed step at a time."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from functools import partial
from tempfile import TemporaryFile
from typing import IO

from django.conf import settings
from django.db.models import Min

from core.db.sql import release_connection
from core.files.storage import DifferentFileStored, fetched, listing, store_once, stored_sha256
from settlement import transports
from settlement.delivery import bank_copies, departures
from settlement.delivery.contents import render
from settlement.models import Channel, FileState, Inbox, Manifest, OutgoingFile, Part
from settlement.models.outgoing import UNRECEIVED
from settlement.transports.protocol import Receipt, Stop, Transport, Vanished
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

# A receipt that is slow to come is asked for less often, down to once in this many polls.
LONGEST_WAIT = 20


def send_next_part(*, now: datetime) -> bool:
    """Opens transactions. Says whether one was due."""
    return Part.work_on_next(_send_to_acquirer, now)


def send_next_manifest(*, now: datetime) -> bool:
    return Manifest.work_on_next(_send_to_acquirer, now)


def _send_to_acquirer(file: Part | Manifest, now: datetime) -> None:
    acquirer = file.batch.acquirer
    send_file(file, partial(_write, file), transports.connect(Channel.of(acquirer)), now=now)
    if file.state == FileState.ACK_RECEIPT:
        Inbox.objects.filter(acquirer=acquirer).update(due_at=now)


def _write(file: Part | Manifest, into: IO[bytes]) -> None:
    """After a restore, these lines may have gone out already, under any date since their own."""
    if isinstance(file, Part):
        acquirer, since = (
            file.batch.acquirer_id,
            file.lines.aggregate(day=Min("business_date"))["day"],
        )
        days = [day for day in listing(acquirer)[0] if str(since) <= day and day[0].isdigit()]
        shards = [
            f"{acquirer}/{day}/{shard}" for day in days for shard in listing(f"{acquirer}/{day}")[0]
        ]
        stored = {
            f"{shard}/{name}" for shard in shards for name in listing(shard)[1] if name[0] != "."
        }
        if unknown := stored - set(
            Part.objects.filter(path__in=stored).values_list("path", flat=True)
        ):
            raise Stop(
                ExceptionKind.UNKNOWN_FILE,
                f"Till has no record of {min(unknown)}. Was there a restore?",
            )
    render(file, into)


def send_file(
    file: OutgoingFile,
    write: Callable[[IO[bytes]], None],
    connection: AbstractContextManager[Transport] | None,
    *,
    now: datetime,
) -> None:
    """Opens transactions. With no connection, the file is stored and left for a person to take."""
    try:
        if _is_at(file, FileState.WRITING):
            _store(file, write)
        if connection is None:
            file.look_again(None)
            return
        with connection as transport:
            if _is_at(file, FileState.UPLOADED):
                _submit(file, transport, now)
            if _is_at(file, FileState.SUBMITTED) and (receipt := transport.receipt(file.pk)):
                _take_receipt(file, receipt, now)
    except departures.Overtaken:
        return  # Whoever did so decides when the file is next looked at.
    except Stop as stop:
        _stop(file, stop, now)
    if _is_at(file, FileState.SUBMITTED) and file.submitted_at:
        poll = settings.NIGHT_POLL
        file.look_again(now + min(max(poll, (now - file.submitted_at) / 4), poll * LONGEST_WAIT))
    else:
        file.look_again(now if _is_at(file, FileState.UPLOADED) else None)


def _is_at(file: OutgoingFile, state: FileState) -> bool:
    return file.state == state and not file.stopped_by


def _store(file: OutgoingFile, write: Callable[[IO[bytes]], None]) -> None:
    with TemporaryFile() as content:
        try:
            write(content)
            digest = store_once(str(file.path), content)
        except DifferentFileStored:
            raise Stop(
                ExceptionKind.UNKNOWN_FILE, "Other bytes have its name. Was there a restore?"
            ) from None
    with file.locked():
        if _is_at(file, FileState.WRITING):
            file.sha256 = digest
            file.store()


def _submit(file: OutgoingFile, transport: Transport, now: datetime) -> None:
    if stored_sha256(str(file.path)) != file.sha256:
        raise Stop(ExceptionKind.FILE_CHANGED, departures.CHANGED)
    if not file.sending_at and _has_arrived_before(file, transport, now):
        return
    with fetched(str(file.path)) as content:
        if not file.staged_as:
            _stage(file, content, transport, now)
        with file.locked():  # A person may have stepped in since the file was claimed.
            staged_as = file.staged_as if _is_at(file, FileState.UPLOADED) else None
        if not staged_as:
            return
        release_connection()
        content.seek(0)
        transport.deliver(staged_as, f"{file.pk}.{file.format}", content)
    with file.locked():
        if _is_at(file, FileState.UPLOADED) and file.staged_as == staged_as:
            file.submitted_at = now
            file.submit()


def _has_arrived_before(file: OutgoingFile, transport: Transport, now: datetime) -> bool:
    """Only the bank can tell if the database and the stored files have gone back together. It may
    then have this very file, or another that Till has forgotten and that this one would repeat."""
    release_connection()
    received = transport.received_files()
    if file.pk in received and _has_these_bytes(file, transport):
        with file.locked():
            if _is_at(file, FileState.UPLOADED) and not file.sending_at:
                file.sending_at = file.submitted_at = now
                file.submit()
        return True
    moves_money = not isinstance(file, Manifest)
    if moves_money and (forgotten := bank_copies.ids_not_in_books(transport, received, type(file))):
        detail = f"The bank has {forgotten[0]}, of which Till has no record. Was there a restore?"
        raise Stop(ExceptionKind.UNKNOWN_FILE, detail)
    return False


def _has_these_bytes(file: OutgoingFile, transport: Transport) -> bool:
    """Not so if staff are sending it again, because the bank has refused it or has other bytes."""
    try:
        receipt = transport.receipt(file.pk)
    except Stop:
        return False
    return receipt is None or not _mismatch(file, receipt)


def _stage(file: OutgoingFile, content: IO[bytes], transport: Transport, now: datetime) -> None:
    def begin(name: str) -> None:
        departures.begin_upload(file, name, now=now)
        release_connection()

    try:
        if file.sending_at:
            release_connection()
            transport.unstage(file.upload_name)
            with _same_upload(file):
                file.sending_at = file.upload_name = None
        release_connection()
        transport.stage(file.pk, content, begin)
    except Vanished:
        with _same_upload(file):
            departures.await_receipt(file, "Its upload is gone from the bank's server.", now=now)
    else:
        with _same_upload(file):
            file.staged_as = file.upload_name


@contextmanager
def _same_upload(file: OutgoingFile) -> Iterator[None]:
    """Opens a transaction, if the upload that this worker knows of is still the unfinished one."""
    known = (file.upload_name, file.sending_at)
    with file.locked():
        is_unfinished = _is_at(file, FileState.UPLOADED) and not file.staged_as
        if not is_unfinished or (file.upload_name, file.sending_at) != known:
            raise departures.Overtaken
        yield


def _mismatch(file: OutgoingFile, receipt: Receipt) -> str | None:
    if receipt.totals is None:
        return None if receipt.sha256 == file.sha256 else "The bank has other bytes under its id."
    if receipt.totals != file.totals:
        return f"The bank took it with counts and totals of {receipt.totals!a:.200}."
    return None


def _take_receipt(file: OutgoingFile, receipt: Receipt, now: datetime) -> None:
    if mismatch := _mismatch(file, receipt):
        raise Stop(ExceptionKind.RECEIPT_MISMATCH, mismatch)
    with file.locked():
        if _is_at(file, FileState.SUBMITTED):
            file.receipt, file.received_at = receipt.reference, now
            file.acknowledge()
            decision = Decision.automatic(
                by="night", reason="The bank's receipt has come.", now=now
            )
            resolve_exceptions(decision, subject_id=file.pk, kind=ExceptionKind.FILE_UNCONFIRMED)


def _stop(file: OutgoingFile, stop: Stop, now: datetime) -> None:
    with file.locked():
        if file.state in UNRECEIVED and not file.stopped_by:
            file.stopped_by = stop.kind
            finding = Finding(
                kind=stop.kind,
                severity=WorkException.Severity.HIGH,
                subject_id=file.pk,
                occasion=now.isoformat(),
                detail=f"{file.path} is stopped. {stop.detail}",
            )
            raise_exceptions([finding], now=now)
