"""Proves the books."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from django.db import transaction

from core.db.sql import execute
from reports.checks import (
    MOST_NAMED,
    Check,
    decisions,
    deposits,
    disputes,
    fees,
    journals,
    payments,
    payout_reports,
    restores,
    settlement,
    totals,
)

CHECKS = [
    *journals.CHECKS,
    *fees.CHECKS,
    *payments.CHECKS,
    *restores.CHECKS,
    *settlement.CHECKS,
    *decisions.CHECKS,
    *payout_reports.CHECKS,
    *disputes.CHECKS,
    *deposits.CHECKS,
    *totals.CHECKS,
]


@dataclass(frozen=True)
class Verdict:
    name: str
    ok: bool
    detail: str


def audit(*, after_each_check: Callable[[], None] = lambda: None) -> list[Verdict]:
    """Opens a transaction. All checks see one moment, so the tills need not stop."""
    with transaction.atomic(durable=True):
        execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        verdicts = []
        for check in CHECKS:
            verdicts.append(_run(check))
            after_each_check()
        return verdicts


def _run(check: Check) -> Verdict:
    faults = list(islice(check.find_faults(), MOST_NAMED + 1))
    if not faults:
        return Verdict(check.name, True, check.claim)
    named = ", ".join(faults[:MOST_NAMED]) + (" and more" if len(faults) > MOST_NAMED else "")
    return Verdict(check.name, False, f"{check.claim} Not so for {named}.")
