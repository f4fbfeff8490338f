"""How a record's fields read on the staff's pages: in words, in money, and in the store's time."""

from collections.abc import Callable
from datetime import date, datetime
from functools import cache
from typing import Any

from django.apps import apps
from django.contrib import admin
from django.contrib.admin.utils import quote, unquote
from django.db.models import Field, Model
from django.urls import NoReverseMatch, reverse
from django.utils import timezone
from django.utils.formats import localize
from django.utils.html import format_html

from core.filters import words
from core.ids import IdField
from core.money import Money

Column = Callable[[Any], Any]
STATES = ("state", "status")
CODES = ("kind", "account", "rule", "stopped_by", "watcher", "decline_code", "bank_status")
TITLES = {"merchant": "store", "source_id": "about", "subject_id": "about", "url": "URL"}


@cache
def money(field: str, title: str = "") -> Column:
    """A column that shows minor units in the record's currency."""

    @admin.display(description=title or field.replace("_", " "))
    def show(record: Any) -> str | None:
        amount = getattr(record, field)
        return None if amount is None else str(Money(amount, record.currency))

    show.__name__ = f"{field}_as_money"
    return show


def column(model: Any, name: Any, *, links: bool = True, brief: bool = False) -> Any:
    """A field as a column. A name that is no field is left for the admin to resolve.

    `payment` shows the related record, and `payment_id` only its id, which needs no query.
    """
    return _column(model, name, links, brief)


@cache
def _column(model: type[Model], name: Any, links: bool, brief: bool) -> Any:
    field = next((f for f in model._meta.fields if name in (f.name, f.attname)), None)
    if field is None:
        return name

    @admin.display(description=TITLES.get(field.name, str(field.verbose_name).removesuffix(" at")))
    def show(record: Any) -> Any:
        value = getattr(record, name)
        if value in (None, "", []):
            return None
        if not (field.is_relation or isinstance(field, IdField)):
            return _in_words(record, field, value)
        target = field.related_model or (not field.primary_key and _models().get(_prefix(value)))
        text = _shortened(str(value)) if brief else value
        return link(target, getattr(value, "pk", value), text) if links and target else text

    show.__name__ = f"{name}_shown"
    return show


def link(model: Any, pk: Any, text: Any) -> Any:
    try:
        return format_html('<a class="till-link" href="{}">{}</a>', page_of(model, pk), text)
    except NoReverseMatch:
        return text


def page_of(model: Any, pk: Any) -> str:
    """With the id as it is, where Django would turn `pay_` into `pay_5F`.

    An id such as `store_22` must be escaped all the same, or Django would read `_22` as a quote.
    """
    pk = pk if unquote(str(pk)) == str(pk) else quote(pk)
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_change", args=[pk])


def whether(field: str, title: str, *, empty: str, filled: str) -> tuple[str, Any]:
    """A filter that says what an empty field means, such as "Open" and "Resolved"."""

    class Whether(admin.EmptyFieldListFilter):
        def choices(self, changelist: Any) -> Any:
            labels = ("All", empty, filled)
            for choice, label in zip(super().choices(changelist), labels, strict=True):
                yield {**choice, "display": label}

        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs)
            self.title = title

    return field, Whether


def _in_words(record: Any, field: "Field[Any, Any]", value: Any) -> Any:
    if isinstance(value, datetime):
        store = getattr(record, "merchant", None)
        value = timezone.localtime(value, store.time_zone if store else None)
    if isinstance(value, date):
        return format_html('<time datetime="{}">{}</time>', value.isoformat(), localize(value))
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    # An event's type is known by its dotted name.
    if not isinstance(value, str) or (field.name == "type" and "." in value):
        return value
    text = getattr(record, f"get_{field.name}_display", lambda: value)()
    if text == value and field.name in (*CODES, *STATES):
        text = words(value)
    if field.name in STATES:
        return format_html('<span class="state {}">{}</span>', value, text)
    return text


def is_id(text: str) -> bool:
    return _prefix(text) in _models() and len(text) > 26 and text.isidentifier()


def _prefix(record_id: str) -> str:
    return record_id.partition("_")[0]


def _shortened(text: str) -> Any:
    """A list has no room for whole ids, and their ends are what differ."""
    if not is_id(text):
        return text
    return format_html('<code title="{}">{}_…{}</code>', text, _prefix(text), text[-6:])


@cache
def _models() -> dict[str, type[Model]]:
    """By the prefix of their ids."""
    keys = ((getattr(model._meta.pk, "prefix", ""), model) for model in apps.get_models())
    return {prefix: model for prefix, model in keys if prefix}
