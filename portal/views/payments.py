from decimal import Decimal
from typing import Any

from django.db.models import Count, Q, Sum, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from core import form_tokens
from core.money import decimals
from corrections.models import CorrectionState
from disputes.models import Dispute
from funding.models import DepositItem
from merchants.access import people
from merchants.business_days import DAY, business_date, closes_at
from merchants.models import Merchant
from payments.models import Payment
from payments.queries import (
    SEARCH_HINT,
    is_lost_offline_sale,
    page_of_payments,
    refundable,
    search_payments,
)
from payments.services import Author, refund_by_hand
from portal.forms import RefundForm
from portal.views.page import PAGE_SIZE, Page, Role
from reports import charts
from settlement.models import Line


class Payments(Page):
    section = template = "payments"
    only = Q()

    def get(self, request: HttpRequest) -> HttpResponse:
        with self.scoped():
            return self.show(self.template, **self.listed(PAGE_SIZE), hint=SEARCH_HINT)

    def listed(self, limit: int) -> dict[str, Any]:
        after, text = self.request.GET.get("after", ""), self.request.GET.get("q", "")
        payments = Payment.objects.filter(self.only, merchant__in=self.stores)
        if day := charts.day_of(self.request.GET.get("business_date")):
            payments = payments.filter(charts.sold_on(day))
        if currency := {store.currency for store in self.stores} & {
            self.request.GET.get("currency")
        }:
            payments = payments.filter(currency__in=currency)
        stores = Merchant.objects.filter(pk__in=[store.id for store in self.stores])
        found = search_payments(payments, text, stores=stores)
        page, older = page_of_payments(
            among=found, limit=limit, after=after if after.isidentifier() else None
        )
        prefetch_related_objects(page, "merchant")
        return {
            "rows": page,
            "after": older,
            "day": day,
            "q": "" if found.query.is_empty() else text,
        }


class DeclinedOfflineSales(Payments):
    template = "declined_offline"
    only = is_lost_offline_sale()


class Home(Payments):
    section = "home"

    def get(self, request: HttpRequest) -> HttpResponse:
        now = timezone.now()
        todays = {store: business_date(store, now) for store in self.stores}
        is_todays = Q(pk=None)
        for store, day in todays.items():
            tapped_after = closes_at(store, day - DAY) - store.hold_life - DAY
            is_todays |= Q(merchant=store, business_date=day, created_at__gt=tapped_after)
        sums = {"sales": Count("*"), "sold": Sum("amount_captured"), "tips": Sum("tip")}
        with self.scoped():
            return self.show(
                "home",
                **self.listed(10),
                today=Payment.objects.filter(is_todays, charts.capture_stands())
                .values("currency")
                .annotate(**sums)
                .order_by("currency"),
                charts=charts.sales(
                    max(todays.values(), default=now.date()), [each.id for each in todays]
                ),
                open_disputes=Dispute.objects.filter(
                    merchant__in=todays, state=Dispute.State.OPEN
                ).count(),
            )


class OnePayment(Page):
    section = "payments"
    template = "payment"

    def get(self, request: HttpRequest, payment_id: str) -> HttpResponse:
        payment = self.find(Payment.objects.all(), payment_id)
        may_refund = self.roles[payment.merchant] >= Role.MANAGER
        journals = Line.objects.filter(merchant=payment.merchant, source_id=payment.id).values(
            "journal_id"
        )
        with self.scoped():
            left = refundable(payment) if may_refund else 0
            return self.show(
                self.template,
                payment=payment,
                corrections=payment.corrections.filter(state=CorrectionState.APPROVED).order_by(
                    "pk"
                ),
                refunds=payment.refunds.order_by("pk"),
                item=DepositItem.objects.filter(journal_id__in=journals).first(),
                refundable=left and str(Decimal(left).scaleb(-decimals(payment.currency))),
            )

    def do_refund(self, payment_id: str) -> str:
        payment, answers = (
            self.find(Payment.objects.all(), payment_id, role=Role.MANAGER),
            self.answers(RefundForm),
        )
        token = form_tokens.token_of(self.request)
        refund_by_hand(
            payment,
            answers["amount"],
            reason=answers["reason"],
            author=Author(name=self.by, access_from=people.inviter_of(self.by, payment.merchant)),
            token=token,
            now=timezone.now(),
        )
        return "Refunded."


class Receipt(OnePayment):
    template = "receipt"
