"""One person proposes a correction, and nothing changes until another approves it.

Each function opens a transaction, and raises Refusal if it cannot do what is asked.
"""

from datetime import datetime

from django.db import transaction

from core.db import restores
from core.db.locks import Lock
from core.db.sql import send_batch
from core.refusals import Refusal
from corrections import manual_journals, reversals
from corrections.manual_journals import ManualJournal
from corrections.models import SUBJECTS, Correction
from merchants.models import User
from worklist.exceptions import Decision

APPROVE = "corrections.approve_correction"


def propose_manual_journal(
    journal: ManualJournal, *, reason: str, by: User, now: datetime
) -> Correction:
    return _propose(manual_journals.draft(journal), reason, by, now)


def propose_reversal(
    subject: reversals.Subject, *, reason: str, by: User, now: datetime
) -> Correction:
    return _propose(reversals.draft(subject), reason, by, now)


def approve(correction: Correction, *, by: User, now: datetime) -> None:
    if by == correction.proposed_by or not by.has_perm(APPROVE):
        raise Refusal("A correction needs a second person, who may approve corrections.")
    if restores.is_paused():
        raise Refusal("Corrections wait until the restore is reconciled.")
    with transaction.atomic(durable=True):
        correction = _undecided(correction, by, now)
        correction.approve()
        correction.save()
        _carry_out(correction, by, now)


def decline(correction: Correction, *, by: User, now: datetime) -> None:
    """Its proposer may withdraw it in the same way."""
    if by != correction.proposed_by and not by.has_perm(APPROVE):
        raise Refusal("Only its proposer, or someone who may approve it, can decline it.")
    with transaction.atomic(durable=True):
        correction = _undecided(correction, by, now)
        correction.decline()
        correction.save()


def _propose(correction: Correction, reason: str, by: User, now: datetime) -> Correction:
    if not reason.strip():
        raise Refusal("A correction needs a reason.")
    correction.reason, correction.proposed_by, correction.proposed_at = reason, by, now
    same = ("kind", "summary", "merchant", "payment", *SUBJECTS)
    with transaction.atomic(durable=True):
        Lock.CORRECTIONS.take()
        waiting = Correction.objects.filter(state=Correction.State.PROPOSED)
        if twin := waiting.filter(**{name: getattr(correction, name) for name in same}).first():
            raise Refusal(f"{twin.proposed_by} has proposed the same, and it awaits approval.")
        _rehearse(correction, by, now)
        correction.save(force_insert=True)
    return correction


def _rehearse(correction: Correction, by: User, now: datetime) -> None:
    """So that its proposer hears of a refusal, rather than its approver."""
    with transaction.atomic():
        _carry_out(correction, by, now)
        send_batch()
        transaction.set_rollback(True)


def _undecided(correction: Correction, by: User, now: datetime) -> Correction:
    Lock.CORRECTIONS.take()
    correction = Correction.objects.get(pk=correction.pk)
    if correction.state != Correction.State.PROPOSED:
        raise Refusal(f"{correction.decided_by} has {correction.state} it already.")
    correction.decided_by, correction.decided_at = by, now
    return correction


def _carry_out(correction: Correction, by: User, now: datetime) -> None:
    if correction.kind == Correction.Kind.MANUAL_JOURNAL:
        decision = Decision(by=by.get_username(), reason=correction.reason, now=now)
        manual_journals.post(correction, decision)
    else:
        reason = f"Reversed, as {correction.proposed_by} proposed: {correction.reason}"
        reversals.carry_out(correction, Decision(by=by.get_username(), reason=reason, now=now))
