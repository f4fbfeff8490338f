"""Available in every template."""

from typing import Any
from uuid import uuid4

from django import template
from django.template.backends.utils import csrf_input
from django.utils.html import format_html

from core.form_tokens import FIELD
from core.money import Money

register = template.Library()


@register.filter
def money(amount: int, currency: str) -> str:
    return str(Money(amount, currency))


@register.filter
def words(code: str | None) -> str:
    return (code or "").replace("_", " ").capitalize()


@register.simple_tag(takes_context=True)
def form_tokens(context: Any) -> str:
    hidden = '{}<input type="hidden" name="{}" value="{}">'
    return format_html(hidden, csrf_input(context["request"]), FIELD, uuid4())
