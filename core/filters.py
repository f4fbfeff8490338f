"""Available in every template."""

from typing import Any
from uuid import uuid4

from django import template
from django.template.backends.utils import csrf_input
from django.utils.html import format_html

from core.form_tokens import FIELD
from core.money import Money

register = template.Library()

# Codes that do not explain themselves.
PHRASES = {
    "rejected": "Rejected by the bank",
    "missing_theirs": "Left out by the bank",
    "extra_theirs": "Unknown line from the bank",
    "payout_unexplained": "Unexplained row in a payout",
    "adjustment_missing": "Left out of the payouts",
    "unknown_outcome": "No answer from the bank",
}
# Visa's codes by their category, and Mastercard's.
DISPUTE_REASONS = {
    ("10", "4837", "4870", "4871"): "The cardholder says it was fraud",
    ("11", "4808"): "The sale was not properly authorised",
    ("12", "4834"): "An error in processing, such as a wrong amount or a double charge",
    ("13", "4853"): "A complaint about the goods, the service or a refund",
}


@register.filter
def money(amount: int, currency: str) -> str:
    return str(Money(amount, currency))


@register.filter
def words(code: str | None) -> str:
    return PHRASES.get(code or "") or (code or "").replace("_", " ").capitalize()


@register.filter
def dispute_reason(code: str) -> str:
    family = code.partition(".")[0]
    reason = next((text for codes, text in DISPUTE_REASONS.items() if family in codes), None)
    return f"{reason} (code {code})" if reason else f"Code {code}"


@register.simple_tag(takes_context=True)
def form_tokens(context: Any) -> str:
    hidden = '{}<input type="hidden" name="{}" value="{}">'
    return format_html(hidden, csrf_input(context["request"]), FIELD, uuid4())
