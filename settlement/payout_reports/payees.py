"""Whose bank account a payout goes to, and how its stores split the fees and reserves on no sale.

An account at an acquirer pays out to one bank account. That is the operator's if its stores have
platform funding, and otherwise one that those stores share.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import TypeVar

from django.db.models import Q, QuerySet, Sum

from acquirers.capabilities.payouts import FAILED
from ledger.kinds import JournalKind
from ledger.models import Account, Entry, Journal
from merchants.models import Merchant
from settlement.models import ResultFile
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

Key = TypeVar("Key")

DIRECT = Merchant.Funding.DIRECT


def likely_store(report: ResultFile) -> Merchant | None:
    """Before any line has settled: as for the last payout, or else by the stores' routes."""
    reports = ResultFile.objects.filter(acquirer=report.acquirer, currency=report.currency)
    if last := reports.exclude(payout=None).exclude(applied_at=None).order_by("pk").last():
        return last.paid_store
    routed = routed_stores(report)
    return None if routed.exclude(funding=DIRECT).exists() else routed.first()


def follow_first_line(report: ResultFile) -> None:
    """The first store that has a line settled shows who is paid. Requires that transaction."""
    if first := _results(report).select_related("merchant").order_by("pk").first():
        _note_payee(report, first.merchant)


def follow_answers(report: ResultFile) -> None:
    """For a report that states no payout, and may have settled nothing."""
    _note_payee(report, next(iter(_stores_answered(report)), None) or likely_store(report))


def _note_payee(report: ResultFile, store: Merchant | None) -> None:
    report.paid_store = store if store and store.funding == DIRECT else None
    ResultFile.objects.filter(pk=report.pk).update(paid_store=report.paid_store)


def _stores_answered(report: ResultFile) -> list[Merchant]:
    """Those with a line that it has settled, and then those with one that it has disputed."""
    raised = report.exceptions_of_lines()
    settled = _results(report).order_by("pk").values_list("merchant", flat=True)
    disputed = raised.exclude(merchant=None).order_by("pk").values_list("merchant", flat=True)
    ids = list(dict.fromkeys([*settled, *disputed]))
    stores = Merchant.objects.in_bulk(ids)
    return [stores[each] for each in ids]


def routed_stores(report: ResultFile) -> QuerySet[Merchant]:
    routed = Q(route__primary=report.acquirer) | Q(route__backup=report.acquirer)
    return Merchant.objects.filter(routed, currency=report.currency).order_by("pk")


def sales_by_store(report: ResultFile) -> dict[Merchant, int]:
    """Of the direct stores in this payout, or in the one whose failure it reports. If that has no
    sales, each store counts the same."""
    assert report.paid_store
    sold = Entry.objects.filter(
        journal__in=_results(_payout_of(report)),
        account=Account.ACQUIRER_RECEIVABLE,
        amount__gt=0,
    )
    if sales := by_store(sold):
        return sales
    answered = _stores_answered(report) if report.payout is None else []
    stores = [each for each in answered or routed_stores(report) if each.funding == DIRECT]
    return dict.fromkeys(stores or [report.paid_store], 1)


def shares_by_store(failure: ResultFile) -> dict[Merchant, int]:
    """What each direct store had in the payout that has failed. A share may be negative."""
    payout = _payout_of(failure)
    sources = [payout.id, *payout.adjustments.values_list("pk", flat=True)]
    # A fee's correction names the journal that it corrects.
    sources += Journal.objects.filter(source_id=payout.id).values_list("pk", flat=True)
    posted = Entry.objects.filter(
        journal__source_id__any=sources, account=Account.ACQUIRER_RECEIVABLE
    )
    return by_store(posted)


def _payout_of(report: ResultFile) -> ResultFile:
    """Itself, unless it reports the failure of another."""
    payout_id = str(report.file_id).removesuffix(FAILED)
    payouts = ResultFile.objects.filter(acquirer=report.acquirer, payout__isnull=False)
    return payouts.filter(file_id=payout_id, refusal=None).first() or report


def split_among_stores(amount: int, weights: Mapping[Key, int]) -> dict[Key, int]:
    """In proportion to the positive weights, and to the last minor unit."""
    shares, given, passed, total = {}, 0, 0, sum(weights.values())
    for key, weight in weights.items():
        passed += weight
        shares[key] = amount * passed // total - given
        given += shares[key]
    return shares


def raise_if_mixed(report: ResultFile, *, now: datetime) -> None:
    if len(set(_results(report).values_list("merchant__funding"))) > 1:
        finding = Finding(
            kind=ExceptionKind.MIXED_FUNDING,
            severity=WorkException.Severity.HIGH,
            subject_id=report.id,
            detail=(
                f"{report.name} pays stores with direct and with platform funding into one bank "
                f"account. Give each kind an account of its own at {report.acquirer}."
            ),
        )
        raise_exceptions([finding], now=now)


def _results(report: ResultFile) -> QuerySet[Journal]:
    return Journal.objects.filter(source_id=report.id, kind=JournalKind.RESULT)


def by_store(entries: QuerySet[Entry]) -> dict[Merchant, int]:
    sums = dict(entries.values_list("merchant").annotate(Sum("amount")))
    stores = Merchant.objects.filter(pk__in=sums, funding=DIRECT).order_by("pk")
    return {store: sums[store.id] for store in stores}
