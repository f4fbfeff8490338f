"""The sandbox's first bank, made into an acquirer that reports its payouts and hears disputes."""

from datetime import date, datetime, timedelta
from io import BytesIO
from itertools import count

from django.utils import timezone

from acquirers import registry
from acquirers.capabilities.disputes import AnswerRefused, EvidenceLimits, Notice
from acquirers.capabilities.events import DisputeChanged
from acquirers.capabilities.payouts import Movement, Payout
from acquirers.models import Acquirer
from acquirers.protocol import Approved
from core.files.tables import UnreadableFile
from disputes import cases, correspondence
from payments.models import Attempt, Payment, Refund
from settlement.late_failures import failed_calls, remade_calls
from settlement.results.imports import import_result
from tests.support.roles import as_role

SETTLES_WITHIN = timedelta(days=5)


def record(shown):
    """The row of a payment or a refund that the API has shown."""
    if "refund_id" in shown:
        return Refund.objects.get(pk=shown["refund_id"])
    return Payment.objects.get(pk=shown["payment_id"])


def row(kind, about, amount, fee=0):
    reference = about if isinstance(about, str) else record(about).provider_ref
    return kind, reference, amount, fee


@as_role("till_staff")
def fail(shown):
    """As when the acquirer's webhook says so."""
    act = failed_calls.fail_refund if "refund_id" in shown else failed_calls.fail_capture
    act(record(shown), reason="expired", now=timezone.now())


@as_role("till_staff")
def remake(shown):
    """As when the acquirer's webhook says that it has made the failed call after all."""
    made = Attempt.objects.filter(payment=shown["payment_id"], refund=shown.get("refund_id"))
    call = made.get(type__in=["capture", "refund"], status="success")
    remade_calls.book_remake(
        call, Approved(provider_ref="remade1", amount=call.amount), now=timezone.now()
    )


class PayingAcquirer:
    """Its report has one row to a line, with spaces between the values. A fifth is its id."""

    evidence_limits = EvidenceLimits(total_bytes=2_000_000, most_files=2, extensions=("pdf",))

    def __init__(self, monkeypatch, acquirer=None):
        self.monkeypatch = monkeypatch
        self.acquirer = acquirer or Acquirer.objects.get(pk="harbor")
        self.connector = registry.connector_class(self.acquirer.connector)
        self.numbers, self.sequences = count(1), count(2**40)
        self.published, self.answers, self.refusal = {}, [], None
        monkeypatch.setattr(self.connector, "report_files", self)
        monkeypatch.setattr(self.connector, "disputes", self)
        self.report_payouts()

    def report_payouts(self, within=SETTLES_WITHIN):
        self.monkeypatch.setattr(self.connector, "settles_within", within)

    def report(self, *rows, off_by=0):
        """Of its next payout, which arrives today."""
        amount = sum(amount - fee for _, _, amount, fee, *_ in rows) + off_by
        payout = ("payout", f"batch-{next(self.numbers):04}", amount, timezone.now().isoformat())
        return "\n".join(" ".join(map(str, each)) for each in (*rows, payout)).encode()

    @as_role("till_staff")
    def upload(self, report, dry_run=False):
        file, now = BytesIO(report), timezone.now()
        return import_result(self.acquirer, "report.csv", file, dry_run=dry_run, now=now)

    def pay(self, *rows):
        return self.upload(self.report(*rows))

    @as_role("till_staff")
    def charge_back(self, sale, amount, status="open", **changes):
        fields = {
            "case": "case-1",
            "sequence": next(self.sequences),
            "payment_id": record(sale).provider_ref,
            "kind": "chargeback",
            "status": status,
            "amount": amount,
            "currency": "USD",
            "reason_code": "10.4",
            "respond_by": timezone.now() + timedelta(days=30),
        }
        notice = Notice(**fields | changes)
        event = DisputeChanged(case=notice.case, notice=notice)
        correspondence.hear_of_dispute(self.acquirer, event, now=timezone.now())

    # The protocols.

    def download(self, location, into):
        into.write(self.published[location])

    def read(self, file):
        for number, line in enumerate(file.read().decode().splitlines(), start=1):
            match line.split():
                case "payout", name, amount, at:
                    made = {"created_at": datetime.fromisoformat(at)}
                    made["paid_on"] = date.fromisoformat(at[:10])
                    yield number, Payout(id=name, currency="USD", amount=int(amount), **made)
                case kind, reference, amount, fee, *row_id:
                    money = {"amount": int(amount), "fee": int(fee), "created_at": timezone.now()}
                    money["id"] = row_id[0] if row_id else None
                    yield number, Movement(kind=Movement.Kind(kind), reference=reference, **money)
                case _:
                    raise UnreadableFile(f"Line {number}: it has no four values.")

    def cases(self, *, since):
        return []

    def notice(self, case, *, sequence):
        return None

    def answer(self, case, *, accepts, text, files):
        if self.refusal:
            raise AnswerRefused(self.refusal)
        self.answers.append((case, accepts, text, files))


def charge_back(sale, amount):
    """As any acquirer's notice would."""
    payment, now = record(sale), timezone.now()
    facts = {"kind": "chargeback", "status": "open", "reason_code": "10.4"}
    facts["currency"] = payment.currency
    notice = Notice(
        case="case-1", sequence=1, payment_id=payment.id, amount=amount, respond_by=None, **facts
    )
    cases.take_notice(notice, payment, now=now)
