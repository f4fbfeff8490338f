"""Fetches the banks' notices, emails the store, sends its answer, and watches the deadline."""

from datetime import datetime, timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import Exists, Min, OuterRef
from django.template.loader import render_to_string

from acquirers.capabilities.disputes import AnswerRefused, Disputes, Notice
from acquirers.capabilities.events import DisputeChanged
from acquirers.models import Acquirer
from acquirers.protocol import CallType, TryLater
from acquirers.services import HttpDesk
from core.encryption import digest
from core.files.storage import fetched
from core.money import Money
from disputes import cases, desks, stored_notices
from disputes.models import Dispute, NoticeBoard
from disputes.review import decisions
from merchants.access.people import addresses_of
from payments.models import Payment
from payments.queries import payments_by_reference
from pci.card_numbers import masked
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.isolation import Isolation, isolating
from worklist.kinds import ExceptionKind, Work
from worklist.models import WorkException

# Notices are less urgent than the night's files.
POLLS_BETWEEN_VISITS = 4
# Where webhooks bring the news, asking only catches those that were lost.
POLLS_BETWEEN_LISTINGS = 20
# A day's later listings go back only this far.
RECENT = timedelta(days=3)


def collect_next_notices(*, now: datetime) -> bool:
    """Opens transactions. Says whether an acquirer was due to be asked."""
    new = [
        NoticeBoard(acquirer=each, due_at=now) for each in Acquirer.objects.filter(noticeboard=None)
    ]
    NoticeBoard.objects.bulk_create(new, ignore_conflicts=True)
    return NoticeBoard.work_on_next(_collect, now)


def hear_of_dispute(acquirer: Acquirer, event: DisputeChanged, *, now: datetime) -> None:
    """Opens transactions, and may raise TryLater. Events may repeat, and come in any order."""
    if event.notice:
        stored_notices.store(acquirer, event.notice, now=now)
        if sale := _sale_of(event.notice, acquirer, now):
            cases.take_notice(event.notice, sale, now=now)
    elif desk := desks.own_desk(acquirer):
        _ask(acquirer, desk, event.case, now)


def take_again(acquirer: Acquirer, notice: Notice, *, is_by_reference: bool, now: datetime) -> None:
    """Opens transactions. After a restore, the books may lack this notice."""
    if is_by_reference:
        sale = payments_by_reference(acquirer, notice.payment_id).exclude(captured_at=None).first()
    else:
        sale = Payment.objects.filter(pk=_payment_id_of(notice, acquirer)).first()
    name = notice.case if is_by_reference else f"{notice.case} after a restore"
    if sale:
        cases.take_notice(notice, sale, now=now)
        _resolve_unknown(acquirer, name, sale.id, now)
    else:
        _raise_unknown(acquirer, name, notice, now)


def follow_up_next(*, now: datetime) -> bool:
    return Dispute.work_on_next(_follow_up, now)


def _collect(board: NoticeBoard, now: datetime) -> None:
    """A case that fails stops only itself, and is found again at the next visit."""
    acquirer = board.acquirer
    with isolating(Work.DISPUTES, acquirer_id=acquirer.id, now=now) as isolation:
        decisions.catch_up(acquirer, isolation)
        if desk := desks.own_desk(acquirer):
            _ask_for_cases(board, desk, isolation)
        elif acquirer.url:
            _collect_notices(acquirer, isolation)
    polls = POLLS_BETWEEN_LISTINGS if desk else POLLS_BETWEEN_VISITS
    board.look_again(now + settings.NIGHT_POLL * polls)


def _collect_notices(acquirer: Acquirer, isolation: Isolation) -> None:
    desk, now = HttpDesk(acquirer), isolation.now
    for name, notice in desk.waiting_notices().items():
        if notice and (payment_id := _payment_id_of(notice, acquirer)):
            with isolation.of(payment_id):
                cases.take_notice(notice, Payment.objects.get(pk=payment_id), now=now)
                _resolve_unknown(acquirer, name, payment_id, now)
                stored_notices.store(acquirer, notice, now=now)
                desk.forget_notice(name)
        else:  # It stays at the bank, and is taken as soon as it makes sense.
            _raise_unknown(acquirer, name, notice, now)


def _ask_for_cases(board: NoticeBoard, desk: Disputes, isolation: Isolation) -> None:
    """A webhook may never come, so ask for the new cases, and how each undecided one stands."""
    acquirer, now = board.acquirer, isolation.now
    new = set(desk.cases(since=_listing_start(board, now)))
    known = Dispute.objects.filter(acquirer=acquirer)
    new -= set(known.filter(case__in=new).values_list("case", flat=True))
    undecided = known.filter(bank_status__in=[Dispute.State.OPEN, Dispute.State.UNDER_REVIEW])
    postponed = []
    for case in [*sorted(new), *undecided.order_by("pk").values_list("case", flat=True)]:
        with isolation.of(case):
            try:
                _ask(acquirer, desk, case, now)
            except TryLater as reason:  # It needs no alert unless it goes on.
                postponed.append(reason)
    if postponed:
        raise postponed[0]
    if not isolation.stopped:
        NoticeBoard.objects.filter(pk=board.pk).update(listed_at=now)


def _listing_start(board: NoticeBoard, now: datetime) -> datetime:
    """Each day's first listing has every case since Till's first sale, so that none is lost to a
    wrong clock. The account may have a past from before Till, which is left alone."""
    if board.listed_at and board.listed_at.date() == now.date():
        return now - RECENT
    sales = Payment.objects.filter(acquirer=board.acquirer)
    first: datetime = sales.aggregate(first=Min("created_at", default=now))["first"]
    return first


def _ask(acquirer: Acquirer, desk: Disputes, case: str, now: datetime) -> None:
    """The sequence is read before the acquirer is asked. Of two readings that overlap, one is
    then refused, and so an older one can never replace a newer."""
    known = Dispute.objects.filter(acquirer=acquirer, case=case)
    sequence = known.values_list("notice_sequence", flat=True).first() or 0
    notice = desk.notice(case, sequence=sequence + 1)
    sale = notice and _sale_of(notice, acquirer, now)
    if notice and sale and not cases.take_notice(notice, sale, now=now):
        raise TryLater(f"Another reading of {case} got there first.")


def _sale_of(notice: Notice, acquirer: Acquirer, now: datetime) -> Payment | None:
    """For a connector's notice. While it is about no sale of ours, it has an exception."""
    payments = payments_by_reference(acquirer, notice.payment_id)
    if sale := payments.filter(captured_at__isnull=False).first():
        _resolve_unknown(acquirer, notice.case, sale.id, now)
        return sale
    _raise_unknown(acquirer, notice.case, notice, now)
    if payments.filter(attempts__type=CallType.CAPTURE, attempts__processed_at=None).exists():
        raise TryLater(f"The capture of {notice.payment_id} has no answer yet.")
    return None


def _raise_unknown(acquirer: Acquirer, name: str, notice: Notice | None, now: datetime) -> None:
    what = "cannot be read."
    if notice:
        what = (
            f"is about no sale of ours. It says that {notice.kind} {notice.case} of "
            f"{Money(notice.amount, notice.currency)}, on {notice.payment_id}, is {notice.status}."
        )
    finding = Finding(
        kind=ExceptionKind.UNKNOWN_DISPUTE,
        severity=WorkException.Severity.HIGH,
        subject_id=acquirer.id,
        occasion=digest(ascii(name)),
        detail=f"Notice {name!a:.100} from {acquirer.id} {what}",
    )
    raise_exceptions([finding], now=now)


def _resolve_unknown(acquirer: Acquirer, name: str, payment_id: str, now: datetime) -> None:
    decision = Decision.automatic(by="disputes", reason=f"It is about {payment_id}.", now=now)
    resolve_exceptions(decision, subject_id=acquirer.id, occasion=digest(ascii(name)))


def _payment_id_of(notice: Notice, acquirer: Acquirer) -> str | None:
    sales = Payment.objects.filter(acquirer=acquirer, captured_at__isnull=False)
    same_case = Dispute.objects.filter(
        merchant=OuterRef("merchant"), acquirer=acquirer, case=notice.case
    )
    about_another = same_case.exclude(payment=notice.payment_id)
    own = sales.filter(~Exists(about_another), pk=notice.payment_id)
    return own.values_list("pk", flat=True).first()


def _follow_up(claimed: Dispute, now: datetime) -> None:
    """The answer goes first: a mail server that is down must not cost a store its case."""
    dispute = cases.close_if_overdue(claimed, now=now)
    claimed.due_at = dispute.due_at
    unchanged = Dispute.objects.filter(pk=dispute.pk, last_sequence=dispute.last_sequence)
    if dispute.answer not in (None, Dispute.Answer.MISSED) and not dispute.answer_sent_at:
        try:
            _send_answer(dispute)
        except AnswerRefused as refusal:
            cases.reopen(dispute, masked(str(refusal))[:500], now=now)
            claimed.look_again(now)
            return
        unchanged.update(answer_sent_at=now)
    if dispute.emailed_sequence < dispute.last_sequence:
        _email_store(dispute)
        unchanged.update(emailed_sequence=dispute.last_sequence)
    may_lapse = dispute.state == Dispute.State.OPEN and not dispute.deadline_is_assumed
    claimed.look_again(dispute.respond_by if may_lapse else None)


def _send_answer(dispute: Dispute) -> None:
    files: dict[str, bytes] = {}
    desk, attachments = desks.own_desk(dispute.acquirer), dispute.attachments.order_by("pk")
    if desk:  # Only this answer's files are within its limits. `HttpDesk` replaces the whole case.
        attachments = attachments.filter(answer_number=dispute.answer_number)
    for attachment in attachments:
        files.pop(attachment.name, None)  # The latest round's files must come last.
        with fetched(attachment.path) as file:
            files[attachment.name] = file.read()
    accepts = dispute.answer == Dispute.Answer.ACCEPTED
    answer = (desk or HttpDesk(dispute.acquirer)).answer
    answer(dispute.case, accepts=accepts, text=dispute.evidence, files=files)


def _email_store(dispute: Dispute) -> None:
    amount = dispute.as_stated
    subject = f"{dispute.get_kind_display()} of {amount}: {dispute.get_state_display().lower()}"
    body = render_to_string("email/dispute.txt", {"dispute": dispute, "subject": subject})
    send_mail(subject, body, None, addresses_of(dispute.merchant))
