"""The calls that move money."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request

from acquirers.problems import AcquirerUnavailable
from core import tenancy
from core.api import problems as p
from core.api.inputs import KeyedInput, read_keyed
from core.api.openapi import problems
from core.api.problems import OutcomeUnknown
from core.api.views import send
from merchants.access.authentication import StoreView
from payments import documents, holds, money_calls, refunds
from payments.api import bodies
from payments.checkouts import CheckoutOrder
from payments.engine.idempotency import IdempotentRequest
from payments.engine.steps import Caller
from payments.models import Payment
from payments.problems import (
    AmountTooLarge,
    CardDeclined,
    ReaderBusy,
    ReaderNotPaired,
    ReaderOffline,
    RiskBlocked,
)

Handler = TypeVar("Handler", bound=Callable[..., HttpResponse])


def money_call(
    operation_id: str, body: type[KeyedInput], status: int, answer: Any, *more: type[p.Problem]
) -> Callable[[Handler], Handler]:
    failures = problems(
        p.InvalidRequest,
        p.IncompleteRequest,
        p.CardDataRefused,
        CardDeclined,
        RiskBlocked,
        p.Forbidden,
        p.NotFound,
        p.RequestTimeout,
        p.RequestInProgress,
        p.InvalidState,
        p.TooLarge,
        p.IdempotencyKeyReused,
        AmountTooLarge,
        AcquirerUnavailable,
        OutcomeUnknown,
        *more,
    )
    return extend_schema(operation_id, request=body, responses={status: answer, **failures})


class TillView(StoreView):
    def read(self, body: type[KeyedInput]) -> tuple[IdempotentRequest, dict[str, Any]]:
        idempotency_key, values = read_keyed(self.request, body, is_token=self.is_token)
        caller = Caller(
            merchant=self.key.merchant,
            terminal_id=self.key.terminal_id,
            name=self.key.terminal_id or self.key.id,
            is_register=True,
            key=self.key,
        )
        chip_data = values.pop("chip_data", None)
        keyed = IdempotentRequest(
            caller=caller, key=idempotency_key, now=timezone.now(), chip_data=chip_data
        )
        return keyed, values

    def is_token(self, text: str) -> bool:
        """Asked only of a `payment_method` that looks like a card number."""
        with tenancy.scope(self.key.merchant_id):
            routes = holds.ROUTE(self.key.merchant_id)
        return any(route.declares_token(text) for route in routes())

    def tap(self, body: type[KeyedInput], kind: Payment.Kind) -> HttpResponse:
        keyed, values = self.read(body)
        self.require_own_store(values.pop("merchant_id", None))
        tip = values.pop("tip", 0)
        return send(money_calls.place_hold(keyed, holds.HoldOrder(kind=kind, **values), tip=tip))


class Holds(TillView):
    @money_call("hold", bodies.HoldRequest, 201, documents.PaymentSerializer)
    def post(self, request: Request) -> HttpResponse:
        """Hold an amount on a card."""
        return self.tap(bodies.HoldRequest, Payment.Kind.HOLD)


class Sales(TillView):
    @money_call("sale", bodies.SaleRequest, 201, documents.PaymentSerializer)
    def post(self, request: Request) -> HttpResponse:
        """Hold and capture in one call, for a tip chosen before the tap."""
        return self.tap(bodies.SaleRequest, Payment.Kind.SALE)


class OfflineSales(TillView):
    @money_call("offline_sale", bodies.OfflineSaleRequest, 201, documents.PaymentSerializer)
    def post(self, request: Request) -> HttpResponse:
        """Forward a sale that the terminal took while it had no connection."""
        return self.tap(bodies.OfflineSaleRequest, Payment.Kind.OFFLINE)


class Checkouts(TillView):
    @money_call(
        "checkout",
        bodies.CheckoutRequest,
        202,
        documents.PaymentSerializer,
        *(ReaderBusy, ReaderNotPaired, ReaderOffline),
    )
    def post(self, request: Request) -> HttpResponse:
        """Ask a terminal's reader to collect a card. Read the payment for the outcome."""
        keyed, values = self.read(bodies.CheckoutRequest)
        self.require_own_store(values.pop("merchant_id", None))
        values.setdefault("terminal_id", self.key.terminal_id)
        is_sale = values.pop("capture", None) == "automatic"
        order = CheckoutOrder(kind=Payment.Kind.SALE if is_sale else Payment.Kind.HOLD, **values)
        return send(money_calls.start_checkout(keyed, order))


class Raise(TillView):
    @money_call("raise_hold", bodies.RaiseRequest, 200, documents.PaymentSerializer)
    def post(self, request: Request, hold_id: str) -> HttpResponse:
        """Hold more, as a tab grows."""
        keyed, values = self.read(bodies.RaiseRequest)
        return send(
            money_calls.raise_hold(keyed, payment_id=documents.payment_id_of(hold_id), **values)
        )


class Capture(TillView):
    @money_call("capture", bodies.CaptureRequest, 200, documents.PaymentSerializer)
    def post(self, request: Request, hold_id: str) -> HttpResponse:
        """Take the held money, with the tip."""
        keyed, values = self.read(bodies.CaptureRequest)
        return send(
            money_calls.capture(keyed, payment_id=documents.payment_id_of(hold_id), **values)
        )


class Cancel(TillView):
    @money_call("cancel", bodies.CancelRequest, 200, documents.PaymentSerializer)
    def post(self, request: Request, hold_id: str) -> HttpResponse:
        """Release a hold, or stop a checkout that is pending."""
        keyed, _ = self.read(bodies.CancelRequest)
        return send(money_calls.cancel(keyed, payment_id=documents.payment_id_of(hold_id)))


class CancelByKey(TillView):
    answer = inline_serializer(
        "Released",
        {
            "state": serializers.ChoiceField(["cancelled", "failed", "written_off"]),
            "payment_id": serializers.CharField(required=False),
        },
    )

    @money_call("cancel_by_key", bodies.CancelByKeyRequest, 200, answer)
    def post(self, request: Request) -> HttpResponse:
        """Release a hold that got no answer, whether or not it has arrived.

        If it has arrived, the answer is the whole payment.
        """
        keyed, values = self.read(bodies.CancelByKeyRequest)
        return send(money_calls.cancel_by_key(keyed, **values))


class Refunds(TillView):
    @money_call("refund", bodies.RefundRequest, 201, documents.RefundSerializer)
    def post(self, request: Request, payment_id: str) -> HttpResponse:
        """Give back some or all of a sale."""
        keyed, values = self.read(bodies.RefundRequest)
        return send(
            money_calls.refund(keyed, payment_id=payment_id, order=refunds.RefundOrder(**values))
        )
