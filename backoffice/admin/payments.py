"""The list of payments, and the page that tells one payment's whole story."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest
from django.utils import timezone

from acquirers.capabilities.payouts import reports_payouts
from acquirers.protocol import CallType
from backoffice import timeline
from core import form_tokens
from core.admin.actions import ReasonForm, asks_first
from core.admin.pages import RecordAdmin, money
from core.money import Money, typed_amount
from core.refusals import Refusal
from merchants.models import Merchant
from payments import services
from payments.models import BlockedToken, Payment, PaymentState
from payments.models.payment import UNDECIDED
from payments.queries import SEARCH_HINT, refundable, search_payments
from reports import charts
from reports.story import story_of

Answers = dict[str, Any]


def _who(request: HttpRequest) -> dict[str, Any]:
    return {
        "by": request.user.get_username(),
        "token": form_tokens.token_of(request),
        "now": timezone.now(),
    }


def _has_known_card(payment: Payment) -> bool:
    """A checkout's token is its own id until a reader names the card."""
    return payment.token != payment.id


class RefundForm(ReasonForm):
    amount = forms.CharField(
        required=False, help_text="Such as 4.75. Empty means all that is left."
    )
    field_order = ["amount"]


@asks_first("Refund", permission="act", form=RefundForm)
def refund(request: HttpRequest, payment: Payment, answers: Answers) -> None:
    """The money goes back to the card."""
    services.refund_by_hand(
        payment,
        answers["amount"],
        reason=answers["reason"],
        author=services.Author(name=request.user.get_username(), is_staff=True),
        token=form_tokens.token_of(request),
        now=timezone.now(),
    )


@asks_first("Cancel the hold", permission="act")
def cancel(request: HttpRequest, payment: Payment, answers: Answers) -> None:
    """The bank releases the money, and the register can no longer capture it."""
    services.cancel_by_hand(payment, **_who(request))


@asks_first("Cancel the checkout", permission="act")
def cancel_checkout(request: HttpRequest, payment: Payment, answers: Answers) -> None:
    """The reader stops asking for a card. If the customer has just paid, that is undone."""
    if not payment.is_checkout:
        raise Refusal("It is not a checkout.")
    services.cancel_by_hand(payment, **_who(request))


@asks_first("Check with the bank", permission="act")
def check_with_bank(request: HttpRequest, payment: Payment, answers: Answers) -> None:
    """Ask now what became of its unanswered calls."""
    services.check_with_bank(payment, actor=request.user.get_username(), now=timezone.now())


class StuckCallForm(ReasonForm):
    key = forms.CharField(
        label="The call's key",
        required=False,
        max_length=64,
        help_text="From its exception. It is needed only if several calls are stuck.",
    )
    field_order = ["key"]


@asks_first("Confirm that nothing happened", permission="resolve", form=StuckCallForm)
def confirm_nothing_happened(request: HttpRequest, payment: Payment, answers: Answers) -> None:
    """Only if the bank has told you that it never acted on this payment's unanswered call. Till
    stops sending the call, and asks the bank once more before it ends it."""
    services.confirm_nothing_happened(
        payment, key=answers["key"], actor=request.user.get_username(), now=timezone.now()
    )


@asks_first("Confirm that the bank holds nothing", permission="resolve", form=StuckCallForm)
def confirm_release(request: HttpRequest, payment: Payment, answers: Answers) -> None:
    """Only if the bank has told you that it neither holds nor has taken the money that Till is
    trying to release. Till stops sending the cancel."""
    services.confirm_release(
        payment, key=answers["key"], actor=request.user.get_username(), now=timezone.now()
    )


class ConfirmedCaptureForm(ReasonForm):
    amount = forms.CharField(
        required=False,
        help_text="Such as 4.75. Leave it empty for Till's latest capture, or else the whole hold.",
    )
    field_order = ["amount"]


@asks_first("Confirm that the bank captured it", permission="resolve", form=ConfirmedCaptureForm)
def confirm_capture(request: HttpRequest, payment: Payment, answers: Answers) -> None:
    """Only if the bank has told you that it took this payment's latest capture in full, or that
    the hold was captured on the acquirer's own site."""
    amount = typed_amount(answers["amount"], payment.currency) if answers["amount"] else None
    if answers["amount"] and not amount:
        raise Refusal("Type the amount that the bank captured, such as 4.75.")
    services.confirm_capture(
        payment, amount=amount, actor=request.user.get_username(), now=timezone.now()
    )


class ConfirmedRefundForm(StuckCallForm):
    amount = forms.CharField(help_text="Such as 4.75.")
    reference = forms.RegexField(r"\A[\w.:-]{1,64}\Z", label="The bank's reference for the refund")
    field_order = ["amount", "reference", "key"]


@asks_first("Confirm that the bank refunded it", permission="resolve", form=ConfirmedRefundForm)
def confirm_refund(request: HttpRequest, payment: Payment, answers: Answers) -> None:
    """Only if the bank has told you that it made this payment's unanswered refund."""
    if not (amount := typed_amount(answers["amount"], payment.currency)):
        raise Refusal(
            f"Type an amount in {payment.currency}, such as {Money(475, payment.currency)}."
        )
    services.confirm_refund(
        payment,
        amount=amount,
        reference=answers["reference"],
        key=answers["key"],
        actor=request.user.get_username(),
        now=timezone.now(),
    )


@asks_first("Block the card", permission="block")
def block_card(request: HttpRequest, payment: Payment, answers: Answers) -> None:
    """This store takes the card no more, and its open holds there are released."""
    if not _has_known_card(payment):
        raise Refusal("The reader has not said which card it was.")
    token, reason = payment.card_token or payment.token, answers["reason"][:255]
    services.block_token(BlockedToken(merchant=payment.merchant, token=token, reason=reason))


@admin.register(Payment)
class PaymentAdmin(RecordAdmin):
    list_display = (
        "created_at",
        "merchant",
        money("shown_amount", "amount"),
        "state",
        "card",
        "reference",
    )
    list_filter = ("state",)
    ordering = ("-created_at", "-pk")
    sortable_by = ()
    record_template = "admin/story.html"
    when_empty = "Each tap shows here at once."
    search_fields = ("id",)
    search_help_text = SEARCH_HINT
    actions = (
        refund,
        cancel,
        cancel_checkout,
        check_with_bank,
        confirm_nothing_happened,
        confirm_release,
        confirm_capture,
        confirm_refund,
        block_card,
    )

    def card(self, payment: Payment) -> str:
        return f"{payment.card_brand or ''} {payment.card_last4 or ''}".strip().capitalize()

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        return search_payments(queryset, search_term, stores=Merchant.objects.all()), False

    def get_queryset(self, request: HttpRequest) -> Any:
        day = charts.day_of(request.GET.get("business_date"))
        return super().get_queryset(request).filter(charts.sold_on(day) if day else Q())

    def headline(self, record: Payment) -> str:
        amount, card = Money(record.shown_amount, record.currency), self.card(record)
        return f"{amount} at {record.merchant}" + (f", {card}" if card else "")

    def applies(self, record: Payment) -> dict[str, Any]:
        unanswered = set(record.attempts.filter(processed_at=None).values_list("type", flat=True))
        sent_captures = record.attempts.filter(type=CallType.CAPTURE, sends_in_doubt__gt=0)
        may_be_captured = sent_captures.exists() or (
            (record.amount_authorized or record.is_checkout) and reports_payouts(record.acquirer)
        )
        is_on_reader = record.is_checkout and record.state in UNDECIDED
        is_customers_turn = record.state == PaymentState.PENDING and not record.release_began_at
        stopped = record.attempts.filter(processed_at=None, sends_stopped_at__isnull=False)
        can_be_denied = unanswered - {"cancel"} or stopped.exists()
        return {
            "refund": refundable(record),
            "cancel": record.is_open and not is_on_reader,
            "cancel_checkout": is_on_reader,
            "check_with_bank": unanswered,
            "confirm_nothing_happened": can_be_denied and not is_customers_turn,
            "confirm_release": "cancel" in unanswered,
            "confirm_capture": (
                unanswered and record.is_open and may_be_captured and not is_customers_turn
            ),
            "confirm_refund": CallType.REFUND in unanswered,
            "block_card": _has_known_card(record),
        }

    def page_context(self, request: HttpRequest, record: Payment) -> dict[str, Any]:
        story = story_of(record)
        return {
            "payment": record,
            "story": story,
            "attempts": record.attempts.select_related("acquirer").order_by("number"),
            "timeline": timeline.of(story),
        }

    def has_act_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("payments.act_on_payment")

    def has_resolve_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("worklist.resolve_workexception")

    def has_block_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("payments.add_blockedtoken")
