"""Fetches the banks' notices, emails the store, sends its answer, and watches the deadline."""

from datetime import datetime

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import Exists, OuterRef
from django.template.loader import render_to_string

from acquirers.cases import HttpDesk, Notice
from acquirers.models import Acquirer
from acquirers.stripe import is_stripe, office_of
from acquirers.stripe.records import TryLater
from core.encryption import digest
from core.money import Money
from core.storage import fetched
from disputes import cases
from disputes.models import Dispute, NoticeBoard
from merchants.people import addresses_of
from payments import references
from payments.models import Payment
from worklist.exceptions import Finding, raise_exceptions
from worklist.models import WorkException

# Notices are less urgent than the night's files.
POLLS_BETWEEN_VISITS = 4


def collect_next_notices(*, now: datetime) -> bool:
    """Opens transactions. Says whether an acquirer was due to be asked."""
    new = [
        NoticeBoard(acquirer=each, due_at=now) for each in Acquirer.objects.filter(noticeboard=None)
    ]
    NoticeBoard.objects.bulk_create(new, ignore_conflicts=True)
    return NoticeBoard.work_on_next(_collect, now)


def check_with_stripe(acquirer: Acquirer, case: str, *, now: datetime) -> None:
    """Opens transactions. Takes the case as it stands now, so the order of events is no matter.

    The sequence is read before Stripe is asked. Of two readings that overlap, one is then refused.
    """
    known = Dispute.objects.filter(acquirer=acquirer, case=case)
    sequence = known.values_list("notice_sequence", flat=True).first() or 0
    notice = office_of(acquirer).notice(case, sequence=sequence + 1)
    payment = references.payments_of(acquirer, notice.payment_id).first()
    if payment is None or payment.currency != notice.currency:
        _raise_unknown(acquirer, case, notice, now)
    elif not payment.captured_at:
        _raise_unknown(acquirer, case, notice, now)
        raise TryLater(f"The capture of {payment.id} has no answer yet.")
    elif not cases.take_notice(notice, payment, now=now):
        raise TryLater(f"Another event about {case} got there first.")


def follow_up_next(*, now: datetime) -> bool:
    return Dispute.work_on_next(_follow_up, now)


def _collect(board: NoticeBoard, now: datetime) -> None:
    desk = HttpDesk(board.acquirer)
    has_desk = board.acquirer.url and not is_stripe(board.acquirer)
    for name, notice in desk.waiting_notices().items() if has_desk else ():
        if notice and (payment := _payment_of(notice, board.acquirer)):
            cases.take_notice(notice, payment, now=now)
            desk.forget_notice(name)
        else:  # It stays at the bank, and is taken as soon as it makes sense.
            _raise_unknown(board.acquirer, name, notice, now)
    board.look_again(now + settings.NIGHT_POLL * POLLS_BETWEEN_VISITS)


def _raise_unknown(acquirer: Acquirer, name: str, notice: Notice | None, now: datetime) -> None:
    what = f"is about no sale of ours: {notice}" if notice else "cannot be read."
    finding = Finding(
        kind="unknown_dispute",
        severity=WorkException.Severity.HIGH,
        subject_id=acquirer.id,
        occasion=digest(ascii(name)),
        detail=f"Notice {name!a:.100} from {acquirer.id} {what}",
    )
    raise_exceptions([finding], now=now)


def _payment_of(notice: Notice, acquirer: Acquirer) -> Payment | None:
    sales = Payment.objects.filter(
        acquirer=acquirer, currency=notice.currency, captured_at__isnull=False
    )
    same_case = Dispute.objects.filter(
        merchant=OuterRef("merchant"), acquirer=acquirer, case=notice.case
    )
    about_another = same_case.exclude(payment=notice.payment_id)
    return sales.filter(~Exists(about_another), pk=notice.payment_id).first()


def _follow_up(claimed: Dispute, now: datetime) -> None:
    """The answer goes first: a mail server that is down must not cost a store its case."""
    dispute = cases.close_if_overdue(claimed, now=now)
    claimed.due_at = dispute.due_at
    unchanged = Dispute.objects.filter(pk=dispute.pk, last_sequence=dispute.last_sequence)
    if dispute.answer not in (None, Dispute.Answer.MISSED) and not dispute.answer_sent_at:
        _send_answer(dispute)
        unchanged.update(answer_sent_at=now)
    if dispute.emailed_sequence < dispute.last_sequence:
        _email_store(dispute)
        unchanged.update(emailed_sequence=dispute.last_sequence)
    claimed.look_again(dispute.respond_by if dispute.state == Dispute.State.OPEN else None)


def _send_answer(dispute: Dispute) -> None:
    files: dict[str, bytes] = {}
    for attachment in dispute.attachments.order_by("pk"):
        files.pop(attachment.name, None)  # The latest round's files must come last.
        with fetched(attachment.path) as file:
            files[attachment.name] = file.read()
    accepts = dispute.answer == Dispute.Answer.ACCEPTED
    acquirer = dispute.acquirer
    desk = office_of(acquirer) if is_stripe(acquirer) else HttpDesk(acquirer)
    desk.answer(dispute.case, accepts=accepts, text=dispute.evidence, files=files)


def _email_store(dispute: Dispute) -> None:
    amount = Money(dispute.amount, dispute.currency)
    subject = f"{dispute.get_kind_display()} of {amount}: {dispute.get_state_display().lower()}"
    body = render_to_string("email/dispute.txt", {"dispute": dispute, "subject": subject})
    send_mail(subject, body, None, addresses_of(dispute.merchant))
