"""One payment's story as a list of moments, in the order in which they happened."""

from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any, NamedTuple

from django.utils import timezone

from core.admin.columns import column, page_of
from core.admin.pages import acts_on
from core.filters import money, words
from payments.models import PaymentState
from reports.story import Story


class Moment(NamedTuple):
    when: date
    """A day, where the bank gives no time."""
    what: str
    by: Any
    url: str = ""
    state: str = ""


def of(story: Story) -> list[Moment]:
    """Requires the store's time zone to be active."""
    return sorted([*_at_the_counter(story), *_at_the_banks(story)], key=_instant)


def _instant(moment: Moment) -> datetime:
    if isinstance(moment.when, datetime):
        return moment.when
    return timezone.make_aware(datetime.combine(moment.when, time.max))


def _at_the_counter(story: Story) -> Iterator[Moment]:
    payment = story.payment
    for move in payment.moves.order_by("pk"):
        by = payment.terminal if move.actor == payment.terminal_id else move.actor
        what = move.get_target_display()
        if move.target == PaymentState.AUTHORIZED and payment.tip_on_reader:
            tip = money(payment.tip_on_reader, payment.currency)
            what += f", with a tip of {tip} chosen on the reader"
        yield Moment(move.moved_at, what, by)
    for risk in payment.risk_decisions.all():
        yield Moment(risk.decided_at, f"{words(risk.action)}: {risk.detail}", words(risk.rule))
    for act in acts_on(payment):
        yield Moment(act.action_time, act.change_message, act.user)


def _at_the_banks(story: Story) -> Iterator[Moment]:
    for line in story.lines:
        what = f"The {line.kind} was filed in {line.part}"
        yield _about(line.part, line.part.created_at, what, "night", _badge(line, "status"))
    for result in story.results:
        yield _about(result, result.received_at, "The bank's result came", result.acquirer)
    for was in story.reopenings:
        what = f"The {was.line.kind} was reopened. {was.reason}"
        yield _about(was, was.reopened_at, what, was.reopened_by)
    for each in story.corrections:
        people = " and ".join(str(user) for user in (each.proposed_by, each.decided_by) if user)
        when = each.decided_at or each.proposed_at
        yield _about(each, when, f"{each.summary} {each.reason}", people, _badge(each))
    for item in story.items:
        if deposit := item.deposit:
            what = f"In a deposit of {money(deposit.amount, deposit.currency)}"
            yield _about(deposit, deposit.funding_date, what, "funding", _badge(deposit))
        else:
            yield Moment(item.due_date, "Due in a deposit", "funding")
    for entry in story.bank_entries:
        way = "came in" if entry.amount > 0 else "went out"
        what = f"On the statement, as part of {money(abs(entry.amount), entry.currency)} that {way}"
        yield _about(entry, entry.booked_on, what, entry.account)
    for case in story.disputes:
        what = f"{case.get_kind_display()} of {money(case.amount, case.currency)}"
        yield _about(case, case.created_at, what, case.acquirer, _badge(case))


def _about(record: Any, when: date, what: str, by: Any, state: str = "") -> Moment:
    return Moment(when, what, by, page_of(record, record.pk), state)


def _badge(record: Any, field: str = "state") -> Any:
    return column(record._meta.model, field)(record)
