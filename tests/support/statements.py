from datetime import date
from io import BytesIO

from django.utils import timezone

from funding.models import BankEntry
from funding.statements.imports import import_statement
from sandbox.accounts import OPERATOR_ACCOUNTS

OPERATOR = OPERATOR_ACCOUNTS["USD"]["number"]


def mt940(day, *entries, account=OPERATOR, opening=0, currency="USD"):
    """For that date, or that day of June 2026. Each entry is an amount, or an amount and a text."""
    entries = [each if isinstance(each, tuple) else (each, "") for each in entries]

    def amount(units, between=""):
        return f"{'C' if units >= 0 else 'D'}{between}{abs(units) // 100},{abs(units) % 100:02}"

    day = day if isinstance(day, date) else date(2026, 6, day)
    dated, closing = f"{day:%y%m%d}", opening + sum(units for units, _ in entries)
    lines = [
        *(":20:X", f":25:{account}", f":60F:{amount(opening, dated + currency)}"),
        *(f":61:{dated}{amount(units)}NTRFNONREF\n:86:{text}" for units, text in entries),
        f":62F:{amount(closing, dated + currency)}",
    ]
    return "\n".join(lines)


def take(text, despite_faults=False):
    file = BytesIO(text.encode() if isinstance(text, str) else text)
    return import_statement("statement", file, despite_faults=despite_faults, now=timezone.now())


def matches():
    return list(BankEntry.objects.order_by("pk").values_list("matched_by", flat=True))
