"""Compares three sets of books: what the counters were told, Till's, and the banks'."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from django.db.models import F

from funding.models import BankEntry, Expectation, Payout
from inbox.models import InboundEvent
from payments.models import AcquirerRecord, Payment, RefundState
from reports.audit import audit
from sandbox.bank import second_thoughts
from sandbox.bank.books import open_books, totals
from sandbox.drill import payouts
from sandbox.drill.actors.troubled_sales import Aftermath
from sandbox.drill.verdict import balances
from sandbox.drill.verdict.counter_records import Told
from sandbox.world import World
from stack.console import tell
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

FAULTS = (
    *("double_charges", "lost_sales", "orphan_holds", "server_errors"),
    *("wrong_payouts", "wrong_balances", "other_faults"),
)
# Half of the script's checkouts are meant to end with no sale, so a handful may all do so.
FEWEST_TO_JUDGE = 20
RETURNED = "SELECT reference FROM credits WHERE is_returned"


class Verdict:
    def __init__(self, world: World) -> None:
        self.world, self.books = world, open_books(world.banks_folder)
        self.counts = dict.fromkeys(FAULTS, 0)
        self.explained: list[str] = []
        """The exceptions that the script calls for."""

    def judge_cards(self, *, taps: dict[str, Told], checkouts: dict[str, Told]) -> None:
        """`taps` and `checkouts` say what was told about each card."""
        payments: dict[str, list[Payment]] = {token: [] for token in taps | checkouts}
        for payment in Payment.objects.defer(None).prefetch_related("refunds"):
            # Till never learns the token of a checkout's card.
            token = payment.reference if payment.reference in checkouts else payment.token
            payments.get(str(token), []).append(payment)
        for token, told in (taps | checkouts).items():
            bank = totals(self.books, token)
            faults = set(_faults(told, payments[token], bank))
            if told.late_failures:
                raised = _exceptions_about(payments[token])
                self.explained += [each.pk for each in raised]
                if sorted(each.kind for each in raised) != sorted(told.late_failures):
                    faults.add("other_faults")
            states = [(each.id, each.state) for each in payments[token]]
            for fault in faults:
                self._count(fault, [f"{token} {told} {bank} {states}"])

    def judge_troubled_sale(self, aftermath: Aftermath, *, waiting_for: str | None) -> None:
        token, told = aftermath.sale.token, aftermath.told
        bank = totals(self.books, token)
        bank["posted"] = sum(second_thoughts.postings(self.books, token))
        payments = list(Payment.objects.filter(token=token))
        states = [(each.id, each.state) for each in payments]
        for fault in {*_troubled_faults(aftermath, payments, bank), *_counter_faults(told)}:
            self._count(fault, [f"{token} {told} {bank} {states}"])
        if waiting_for:
            self._count("other_faults", [f"{token} waited in vain for {waiting_for}."])

    def judge_trade(self, *, taps: dict[str, Told], checkouts: dict[str, Told]) -> None:
        few = []
        if _count_sales(taps) < len(taps) // 2:
            few.append("Fewer than half of the taps became sales, which proves too little.")
        if len(checkouts) >= FEWEST_TO_JUDGE and _count_sales(checkouts) < len(checkouts) // 4:
            few.append("Under a quarter of the checkouts became sales, which proves too little.")
        self._count("other_faults", few)

    def judge_stores(self, *, gifts: Mapping[str, int]) -> None:
        self._count("wrong_balances", balances.wrong_balances(self.books, gifts=gifts))

    def judge_payouts(self, *, despite_a_brake: list[str]) -> None:
        assert Payout.objects.exists(), "The drill must have payouts to check."
        returned = {row[0] for row in self.books.execute(RETURNED)}
        unmatched = BankEntry.objects.filter(matched_by=None)
        wrong = [
            *(
                f"{each} {_fate(times, is_returned=each in returned)}."
                for each, times in payouts.paid_wrongly(self.world).items()
            ),
            *(f"{each} was paid although a brake held it." for each in despite_a_brake),
            *(f"No bank statement shows {each}, of {each.amount}." for each in _unmet()),
            *(f"Till did not expect {each.text}, of {each.amount}." for each in unmatched),
        ]
        self._count("wrong_payouts", wrong)

    def judge_the_rest(self, *, lapses: list[str]) -> None:
        unexplained = WorkException.objects.filter(resolved_at=None).exclude(pk__in=self.explained)
        others = [verdict.detail for verdict in audit() if not verdict.ok]
        others += [f"{each.kind}: {each.detail}" for each in unexplained]
        others += [
            f"{event.type} from {event.acquirer_id} is unhandled: {event.last_error}"
            for event in InboundEvent.objects.filter(handled_at=None)
        ]
        self._count("other_faults", [*lapses, *others])

    def _count(self, fault: str, details: Iterable[str]) -> None:
        for detail in details:
            self.counts[fault] += 1
            tell(f"{fault}: {detail}")


def _unmet() -> list[Expectation]:
    """A payout that never left shows on no statement, and nor does its return. The direct stores of
    `harbor` and `summit` give Till no statements."""
    unmet = Expectation.objects.filter(entry=None).exclude(kind=Expectation.Kind.DEPOSIT)
    sums = Counter[str]()
    for each in unmet:
        sums[each.deposit_id or each.id] += each.amount
    return [each for each in unmet if sums[each.deposit_id or each.id]]


def _fate(times_paid: int, *, is_returned: bool) -> str:
    """Of a payout on which the bank and Till disagree."""
    if times_paid > 1:
        return f"was paid {times_paid} times"
    if times_paid:
        return "was paid, but Till has taken it back or does not know it"
    return "came back, but Till has it as paid" if is_returned else "was never paid"


def _count_sales(cards: dict[str, Told]) -> int:
    return sum(told.captured > 0 for told in cards.values())


def _exceptions_about(payments: list[Payment]) -> list[WorkException]:
    subjects = [payment.id for payment in payments]
    subjects += [refund.id for payment in payments for refund in payment.refunds.all()]
    return list(WorkException.objects.filter(subject_id__in=subjects, resolved_at=None))


def _faults(told: Told, payments: list[Payment], bank: dict[str, int]) -> Iterator[str]:
    standing = [payment for payment in payments if not payment.written_off_at]
    settled = [payment for payment in standing if payment.settled_at]
    refunds = [refund for payment in payments for refund in payment.refunds.all()]
    captured = sum(payment.amount_captured for payment in standing)
    told_captured = captured if 0 < captured == told.may_be_captured else told.captured
    sales = (
        captured,
        sum(p.amount_captured for p in settled),
        bank["captured"],
        bank["filed_sales"],
    )
    credits_ = (
        sum(payment.amount_refunded for payment in payments),
        sum(refund.amount for refund in refunds if refund.state == RefundState.SETTLED),
        bank["refunded"],
        bank["filed_refunds"],
    )
    if max(sales) > told_captured or max(credits_) > told.refunded or _count_orders(payments) > 1:
        yield "double_charges"
    if min(sales) < told_captured or min(credits_) < told.refunded:
        yield "lost_sales"
    if bank["open_holds"] or any(payment.is_open or payment.recover_at for payment in payments):
        yield "orphan_holds"
    yield from _counter_faults(told)


def _count_orders(payments: list[Payment]) -> int:
    """A late copy of a reversed hold may stand at the bank when a restore loses it. Till rebuilds
    that as a payment of its own, only to release it."""
    if len(payments) < 2:
        return len(payments)
    rebuilt = AcquirerRecord.objects.filter(payment__in=payments, began_payment=True)
    copies = rebuilt.filter(payment__captured_at=None).exclude(stated_payment_id=F("payment"))
    return len(payments) - copies.count()


def _troubled_faults(
    aftermath: Aftermath, payments: list[Payment], bank: dict[str, int]
) -> Iterator[str]:
    """A refund may fail, or exceed what was posted, only if Till has told a person so."""
    told, warnings = aftermath.told, Counter(each.kind for each in aftermath.warnings())
    settled = [each for each in payments if each.settled_at and not each.written_off_at]
    paid = (bank["posted"], sum(each.amount_captured - each.amount_unposted for each in settled))
    credits_ = (bank["filed_refunds"], sum(each.amount_refunded for each in payments))
    refunded = 0 if warnings[ExceptionKind.REFUND_FAILED] else told.refunded
    most = refunded if warnings[ExceptionKind.REFUND_EXCESSIVE] else min(refunded, bank["posted"])
    if max(paid) > aftermath.due_to_post or max(credits_) > most or len(payments) > 1:
        yield "double_charges"
    if min(paid) < aftermath.due_to_post or min(credits_) < refunded:
        yield "lost_sales"
    if bank["refunded"] > told.refunded:
        yield "double_charges"
    if bank["captured"] != told.captured:
        yield "double_charges" if bank["captured"] > told.captured else "lost_sales"
    if bank["open_holds"]:
        yield "orphan_holds"


def _counter_faults(told: Told) -> Iterator[str]:
    if told.is_unfinished:
        yield "lost_sales"
    if told.server_errors:
        yield "server_errors"
    if told.surprises:
        yield "other_faults"
