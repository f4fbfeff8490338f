"""Every way by which a file leaves Till, for parts, manifests and payout files alike.

A file *may have left* from the commit that comes before the first byte of an upload or a download.
From then on Till makes no second copy and does not free what the file holds, until the bank or a
person says that the bank will not act on it.
"""

from datetime import datetime
from typing import IO

from django.core.files.storage import default_storage

from core.db import restores
from core.files.storage import stored_sha256
from core.refusals import Refusal
from settlement.models import FileState, Line, OutgoingFile, Part
from settlement.models.outgoing import UNRECEIVED
from settlement.revisions import shortfalls, standing_postings
from settlement.transports.protocol import Stop
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind

CHANGED = "The stored file is missing, or has been changed."
WOULD_POST_TWICE = (
    "With it, the bank would post {} twice. Withdraw it, and its other lines go out in a new one."
)


class Overtaken(Exception):
    """Another worker, or a person, has dealt with the file meanwhile."""


def begin_upload(file: OutgoingFile, name: str, *, now: datetime) -> None:
    """Opens a transaction. Only one upload of a file is ever outstanding."""
    with file.locked():
        if file.state != FileState.UPLOADED or file.stopped_by or file.sending_at:
            raise Overtaken
        _refuse_if_held(file)
        if line := _posted_since_filing(file):
            raise Stop(ExceptionKind.POSTED_ALREADY, WOULD_POST_TWICE.format(line))
        file.sending_at, file.upload_name = now, name


def download(file: OutgoingFile, *, by: str, now: datetime) -> IO[bytes]:
    """Opens a transaction. Whoever has a copy may give it to the bank, so Till no longer will."""
    if file.sha256 is None:
        raise Refusal("It has not been written yet.")
    if stored_sha256(str(file.path)) != file.sha256:
        raise Refusal(CHANGED)
    with file.locked():
        if file.state == FileState.WITHDRAWN:
            raise Refusal("It has been withdrawn, and must not reach the bank.")
        if file.state in UNRECEIVED:
            if restores.is_paused():
                raise Refusal("It may have gone out since the backup. Reconcile the restore first.")
            _refuse_if_held(file)
            if line := _posted_since_filing(file):
                raise Refusal(WOULD_POST_TWICE.format(line))
            file.downloaded_at = file.downloaded_at or now
        if file.state == FileState.UPLOADED:
            await_receipt(file, f"{by} has downloaded it.", now=now)
            file.due_at = now
    return default_storage.open(str(file.path))


def await_receipt(file: OutgoingFile, why: str, *, now: datetime) -> None:
    """Requires the file's lock. Till has not delivered it, but the bank may have it."""
    file.submitted_at = now
    file.submit()
    raise_unconfirmed(file, why, now=now)


def raise_unconfirmed(file: OutgoingFile, why: str, *, now: datetime) -> None:
    finding = Finding(
        kind=ExceptionKind.FILE_UNCONFIRMED,
        subject_id=file.pk,
        occasion=now.isoformat(),
        detail=(
            f"{file.path} may have reached the bank, so Till will not send it. {why} "
            "Mark it delivered if the bank has it, or send it again if the bank has not."
        ),
    )
    raise_exceptions([finding], now=now)


def take_as_unsent(file: OutgoingFile) -> None:
    """Requires the file's lock, and the bank's word or a person's that the bank has no copy."""
    file.sending_at = file.upload_name = file.staged_as = file.downloaded_at = None
    if file.state == FileState.SUBMITTED:
        file.submitted_at = None
        file.send_again()


def _posted_since_filing(file: OutgoingFile) -> Line | None:
    """A line that keeps this part from leaving: the bank has posted an earlier copy of it, or a
    refund that it may have replaced. A copy whose exception staff have closed does not count."""
    if not isinstance(file, Part):
        return None
    for posted in standing_postings.posted_already(file):
        if posted.is_replacement or standing_postings.any_undecided(posted.postings):
            return posted.line
    return file.lines.filter(source_id__in=shortfalls.waiting_refunds()).first()


def _refuse_if_held(file: OutgoingFile) -> None:
    if reason := file.held_for():
        raise Refusal(f"It is held. {reason}")
