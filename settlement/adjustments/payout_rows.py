"""Posts the rows of a payout report that settle no line, or puts them before a person.

A chargeback or a late failure changes what the store is owed when Till hears of it, and leaves the
amount in `acquirer_clearing`. Its row only moves that amount on to `acquirer_receivable`, and into
a deposit. So the two may come in either order, and nothing is counted twice.

Unless it says otherwise, each function requires a transaction with the acquirer's answers locked.
"""

from contextlib import suppress
from datetime import datetime
from functools import cached_property

from django.db import transaction
from django.db.models import F, Model, Q, QuerySet

from acquirers.capabilities.payouts import Movement
from acquirers.models import Acquirer
from acquirers.protocol import TryLater
from core.db.locks import Lock
from core.db.rows import persist
from core.money import Money
from ledger import reversals
from ledger.kinds import JournalKind
from merchants.models import Merchant
from payments.models import Payment, Refund, RefundState
from payments.queries import payments_by_reference, remakes_of
from settlement import journals
from settlement.adjustments import chargebacks, format_1, reserves, reversed_checkouts
from settlement.formats.records import ResultAdjustment, ResultLine, ResultRow
from settlement.late_failures import failed_calls, remade_rows
from settlement.late_failures.remade_rows import Source
from settlement.models import Adjustment, Line, Realignment, ResultFile
from settlement.payout_reports import payees, returned_payouts
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.isolation import Isolation
from worklist.kinds import ExceptionKind

Kind = Adjustment.Kind
Status = Adjustment.Status
# What Till learns later can explain these: a dispute's notice, or the answer to a call.
WORTH_RETRYING = (Kind.CHARGEBACK, Kind.CAPTURE_FAILURE, Kind.REFUND_FAILURE)
# Each has journals of its own, so a transaction takes fewer of them than of lines.
ROWS_PER_TRANSACTION = 200
ROWS_JOURNALS = (
    JournalKind.ADJUSTMENT_CLEARED,
    JournalKind.ADJUSTMENT_BOOKED,
    JournalKind.ACQUIRER_FEE,
)
REASON = "as its payout report shows"
EXPLAINED = "The books now explain it."


def set_aside(report: ResultFile, chunk: list[ResultRow], *, now: datetime) -> list[ResultLine]:
    """Keep the chunk's adjustments, and give the rest. They are posted after all the report's
    lines, so that a sale settles before the row that takes it back."""
    chunk = remade_rows.sort_out(report, chunk)
    lineless = without_lines(report, [row for row in chunk if isinstance(row, ResultLine)])
    lines, others = [], []
    for row in chunk:
        if isinstance(row, ResultAdjustment):
            others.append(row)
        elif (row.kind, row.source_id) in lineless:
            others.append(row.as_adjustment())
        else:
            lines.append(row)
    originals = _originals(report, [row.row_id for row in others if row.row_id])
    kept = [
        Adjustment(
            result=report,
            position=position,
            kind=row.kind,
            reference=row.source_id,
            row_id=row.row_id,
            original_id=originals.get(row.row_id),
            description=row.reason,
            currency=str(report.currency),
            amount=row.amount,
            fee=row.fee,
        )
        for position, row in enumerate(others, start=report.lines_applied + len(lines) + 1)
    ]
    for each in kept:
        if each.kind == Kind.CHARGEBACK:
            chargebacks.tie(each)
        elif each.kind == Movement.Kind.PAYOUT_RETURN:
            returned_payouts.tie(each, kept)
    Adjustment.objects.bulk_create(kept, batch_size=1000)
    chargebacks.bar_refunds(kept, now=now)
    return lines


def post_some(report: ResultFile, *, now: datetime) -> bool:
    """Says whether any were waiting. Debits go first, since a credit may give one of them back."""
    new = report.adjustments.filter(status=Status.NEW).order_by("amount", "position")
    rows = list(new[:ROWS_PER_TRANSACTION])
    post_rows(report, rows, now=now)
    return bool(rows)


def post_rows(report: ResultFile, rows: list[Adjustment], *, now: datetime) -> None:
    """Those that the books cannot explain go before a person."""
    poster = RowBooker(report, now)
    for row in rows:
        if not poster.post(row):
            row.status = Status.UNMATCHED
            row.save()
            raise_exceptions([_unexplained(row)], now=now)
    chargebacks.bar_refunds(rows, now=now)


def retry_unmatched(acquirer: Acquirer, isolation: Isolation) -> None:
    """Opens a transaction for each row that may have been explained since its report came."""
    rows = Adjustment.objects.filter(result__acquirer=acquirer, original=None)
    is_on_its_store = Q(booked_to=F("payment__merchant"))
    waiting = rows.filter(
        Q(status=Status.UNMATCHED, kind__in=WORTH_RETRYING)
        | Q(is_on_its_store, status=Status.BOOKED, kind=Kind.CHARGEBACK, explained_at=None)
    )
    for row_id in list(waiting.order_by("amount", "pk").values_list("pk", flat=True)):
        with isolation.of(row_id), transaction.atomic(durable=True):
            Lock.ANSWERS.take(acquirer.id)
            if row := waiting.filter(pk=row_id).first():
                _retry(row, isolation.now)


def _retry(row: Adjustment, now: datetime) -> None:
    if row.kind == Kind.CHARGEBACK and not row.payment:
        chargebacks.tie(row)
        row.save()
    if row.status == Status.BOOKED:
        chargebacks.explain_booked(row, now=now)
    elif RowBooker(row.result, now).post(row):
        resolve_exceptions(
            Decision.automatic(by="night", reason=EXPLAINED, now=now), subject_id=row.id
        )
    chargebacks.bar_refunds([row], now=now)


class RowBooker:
    """Posts some of one report's adjustments, in one transaction."""

    def __init__(self, report: ResultFile, now: datetime) -> None:
        self.report, self.now = report, now

    def post(self, row: Adjustment) -> bool:
        """If the books cannot explain the row, it says so and changes nothing."""
        if row.original_id:
            return False
        booked = None
        if row.kind == Kind.RESERVE or (row.kind == Kind.FEE and not row.amount):
            booked = self._account_journals(row)
        elif self._match(row):
            booked = self._payment_journals(row)
        if booked is not None:
            row.status = Status.POSTED
            row.save()
            persist(booked)
        return booked is not None

    @cached_property
    def _sales(self) -> dict[Merchant, int]:
        return payees.sales_by_store(self.report)

    def _account_journals(self, row: Adjustment) -> list[Model]:
        """Fees and reserves that are on no sale fall on whoever the acquirer pays."""
        if not self.report.paid_store:
            return journals.reserve_moved(row, None, row.amount) + journals.fee_withheld(
                row, None, row.fee
            )
        booked = []
        for store, fee in payees.split_among_stores(row.fee, self._sales).items():
            booked += journals.fee_withheld(row, store, fee)
        if row.amount:
            for store, amount in reserves.shares_of(row, self._sales).items():
                booked += journals.reserve_moved(row, store, amount)
        return booked

    def _payment_journals(self, row: Adjustment) -> list[Model]:
        assert row.payment
        store = row.payment.merchant
        bearer = store if store.funding == Merchant.Funding.DIRECT else None
        cleared = [] if row.earlier_journal_id else journals.adjustment_cleared(row, row.payment)
        return cleared + journals.fee_withheld(row, bearer, row.fee)

    def _match(self, row: Adjustment) -> bool:
        """Point the row at its payment, which fails now if the row is the first word of that."""
        if row.kind == Kind.CHARGEBACK:
            return chargebacks.match(row)
        with suppress(TryLater):
            source = source_of(row)
            if isinstance(source, Refund):
                return self._match_refund(row, source)
            if source:
                return self._match_sale(row, source)
            if checkout := reversed_checkouts.payment_of(row):
                row.payment = checkout
                return reversed_checkouts.is_due(row, checkout)
        return False

    def _match_sale(self, row: Adjustment, sale: Payment) -> bool:
        line = _live_line(sale)
        if line and line.status == Line.Status.WRITTEN_OFF:
            return False
        remade_for = [each.amount for each in remakes_of(sale)]
        amount = row.amount if row.kind == Kind.SALE else -row.amount
        if amount not in (*_amounts(sale.amount_captured, line), *remade_for):
            return False
        its_rows = sale.adjustments.filter(reference__in=[sale.provider_ref, sale.id])
        if not self._count_in(row, sale, line, its_rows):
            return False
        row.payment = sale
        return True

    def _match_refund(self, row: Adjustment, refund: Refund) -> bool:
        line = _live_line(refund)
        amount = -row.amount if row.kind == Kind.REFUND else row.amount
        if amount not in _amounts(refund.amount, line):
            return False
        if not self._count_in(row, refund, line, refund.payment.adjustments.filter(refund=refund)):
            return False
        row.payment, row.refund = refund.payment, refund
        row.earlier_journal_id = format_1.refund_moved_early(refund.id, row)
        return True

    def _count_in(
        self, row: Adjustment, source: Source, line: Line | None, its_rows: QuerySet[Adjustment]
    ) -> bool:
        """Says whether there is room for the row. Payouts carry a sale or refund once and take it
        back once, and each once more for every remake. Only its last failure leaves it failed."""
        is_failure = row.kind in (Kind.CAPTURE_FAILURE, Kind.REFUND_FAILURE)
        earlier = its_rows.filter(kind=row.kind).count() + (1 if line and not is_failure else 0)
        times_remade = len(remakes_of(source))
        if is_failure and earlier == times_remade:
            failed_calls.fail(source, reason=REASON, now=self.now)
        if is_failure or not times_remade:
            return earlier <= times_remade
        return earlier <= _rows_allowed_by_remakes(row, source, times_remade)


def reverse_journals(row: Adjustment, *, cause_id: str, now: datetime) -> None:
    """Takes back whatever was posted or booked for this row. The caller changes its status."""
    for journal in reversals.standing(row.id, *ROWS_JOURNALS):
        reversals.reverse(journal, cause_id=cause_id, now=now)


def source_of(row: Adjustment) -> Source | None:
    """The sale or refund that the row names, by its first reference or by a remake's."""
    acquirer, reference = row.result.acquirer, row.reference
    remade = remade_rows.sources(row.result, [reference])
    if row.kind in (Kind.REFUND, Kind.REFUND_FAILURE):
        refunds = Refund.objects.filter(
            payment__acquirer=acquirer, provider_ref=reference, currency=row.currency
        )
        return remade.get((Line.Kind.REFUND, reference)) or refunds.first()
    if row.kind in (Kind.SALE, Kind.CAPTURE_FAILURE):
        sales = payments_by_reference(acquirer, reference).filter(
            currency=row.currency, captured_at__isnull=False
        )
        return remade.get((Line.Kind.SALE, reference)) or sales.first()
    return None


def failed_by(row: Adjustment) -> Source | None:
    """The sale or refund of Till's that this row takes back, whatever its amount."""
    is_a_failure = row.kind in remade_rows.FAILURE_OF.values() and not row.original_id
    return source_of(row) if is_a_failure else None


def _rows_allowed_by_remakes(row: Adjustment, source: Source, times_remade: int) -> int:
    """How often payouts may repeat the sale or refund itself: once for each of the acquirer's
    remakes, and once for a remake by staff only if a failure's row has come."""
    payment_id, refund = remade_rows.payment_id_and_refund(source)
    by_staff = Realignment.objects.filter(
        call__payment=payment_id,
        call__refund=refund,
        has_failed=False,
    )
    failures = Adjustment.objects.filter(
        result__acquirer=row.result.acquirer_id,
        kind=Kind.REFUND_FAILURE if refund else Kind.CAPTURE_FAILURE,
        reference__in=[source.id, source.provider_ref],
        original=None,
    )
    by_the_acquirer = times_remade - by_staff.count()
    after_a_failure_row = min(times_remade, failures.count())
    return max(by_the_acquirer, after_a_failure_row)


def _amounts(sent: int, line: Line | None) -> tuple[int, int]:
    """What failed after it had settled at another amount may come back for either."""
    return sent, (line.amount_posted if line else None) or sent


def _live_line(source: Source) -> Line | None:
    lines = Line.objects.filter(merchant=source.merchant_id, source_id=source.id, retired_at=None)
    return lines.first()


def without_lines(report: ResultFile, rows: list[ResultLine]) -> set[tuple[str, str | None]]:
    """The kinds and references of those sales and refunds that will never have a line, since they
    failed before any report had named them, or are those of a reversed checkout."""
    where = {"provider_ref__in": [row.source_id for row in rows], "batch_part_id": None}
    sales = Payment.objects.filter(acquirer=report.acquirer, written_off_at__isnull=False, **where)
    refunds = Refund.objects.filter(
        payment__acquirer=report.acquirer, state=RefundState.FAILED, written_off_at=None, **where
    )
    return {
        (kind, reference)
        for kind, failed in ((Kind.SALE, sales), (Kind.REFUND, refunds))
        for reference in failed.values_list("provider_ref", flat=True)
    } | set(reversed_checkouts.payment_ids(report, ((row.kind, row.source_id) for row in rows)))


def _originals(report: ResultFile, row_ids: list[str]) -> dict[str | None, str]:
    """The adjustments of other reports that have these ids."""
    others = Adjustment.objects.filter(result__acquirer=report.acquirer).exclude(result=report)
    return dict(others.filter(row_id__in=row_ids, original=None).values_list("row_id", "pk"))


def _unexplained(row: Adjustment) -> Finding:
    what = row.description or row.get_kind_display()
    about = f"on {row.payment_id}" if row.payment_id else f"with the reference {row.reference}"
    fault = f"was in {row.original.result.file_id} too" if row.original else "is not in the books"
    return Finding(
        kind=ExceptionKind.PAYOUT_UNEXPLAINED,
        merchant_id=row.payment.merchant_id if row.payment else None,
        subject_id=row.id,
        detail=(
            f"{Money(row.net, row.currency)} of payout {row.result.file_id} {fault}: "
            f"{what}, {about}. See {row.result.name}."
        ),
    )
