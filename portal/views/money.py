"""Deposits, disputes and reports."""

from typing import Any

from django.contrib import messages
from django.db.models import F, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from core.api.problems import Problem
from corrections.queries import in_deposit
from disputes.models import Dispute
from disputes.queries import evidence_limits, limits_in_words
from disputes.services import accept_dispute, contest_dispute
from funding.models import Deposit, DepositItem, Reserve
from funding.models.deposit import COMPONENTS
from payments.services import Caller
from portal.forms import EvidenceForm
from portal.views.page import Page, Role
from reports import catalogue
from reports.api import download
from reports.forms import ReportForm

EXPLANATIONS = {
    "sales": ("Sales", "Settled by the bank, tips included, less any that it has taken back."),
    "refunds": ("Refunds", "Given back to customers."),
    "fees": ("Fees", "On each sale, and on each lost chargeback."),
    "tax": ("Tax on fees", ""),
    "chargebacks": ("Chargebacks", "Taken back by customers' banks, less any that you won."),
    "adjustments": (
        "Adjustments",
        "Sales that were paid short or not at all, and corrections.",
    ),
    "reserve_held": ("Held in reserve", "It is paid with a later deposit."),
    "reserve_released": ("Reserve released", "Held back from an earlier deposit."),
    "brought_forward": ("Brought forward", "An unpaid deposit, or a debt between two deposits."),
}


class Deposits(Page):
    section = "deposits"

    def get(self, request: HttpRequest) -> HttpResponse:
        owed = DepositItem.objects.filter(merchant__in=self.stores, deposit=None).values("currency")
        held = Reserve.objects.filter(merchant__in=self.stores, released_at=None).values("currency")
        with self.scoped():
            return self.show(
                "deposits",
                **self.newest(Deposit.objects.all()),
                coming=owed.annotate(total=Sum(sum(map(F, COMPONENTS), start=F("sales") * 0))),
                held=held.annotate(total=Sum("amount")),
            )


class OneDeposit(Page):
    section = "deposits"

    def get(self, request: HttpRequest, deposit_id: str) -> HttpResponse:
        deposit = self.find(Deposit.objects.all(), deposit_id)
        parts = [(*EXPLANATIONS[name], getattr(deposit, name)) for name in COMPONENTS]
        with self.scoped():
            reserve = Reserve.objects.filter(deposit=deposit).first()
            return self.show(
                "deposit",
                deposit=deposit,
                reserve=reserve,
                parts=[p for p in parts if p[2]],
                corrections=in_deposit(deposit),
            )


class Disputes(Page):
    section = "disputes"

    def get(self, request: HttpRequest) -> HttpResponse:
        with self.scoped():
            return self.show("disputes", **self.newest(Dispute.objects.all()))


class OneDispute(Page):
    section = "disputes"

    def get(self, request: HttpRequest, dispute_id: str) -> HttpResponse:
        dispute = self.find(Dispute.objects.all(), dispute_id)
        may_answer = (
            dispute.state == Dispute.State.OPEN and self.roles[dispute.merchant] >= Role.MANAGER
        )
        with self.scoped():
            limits = limits_in_words(evidence_limits(dispute.acquirer))
            return self.show("dispute", dispute=dispute, may_answer=may_answer, limits=limits)

    def do_contest(self, dispute_id: str) -> str:
        caller, answers = self._caller(dispute_id), self.answers(EvidenceForm)
        contest_dispute(caller, dispute_id, answers["text"], answers["files"], now=timezone.now())
        return "Your evidence is on its way to the bank."

    def do_accept(self, dispute_id: str) -> str:
        accept_dispute(self._caller(dispute_id), dispute_id, now=timezone.now())
        return "Accepted."

    def _caller(self, dispute_id: str) -> Caller:
        dispute = self.find(Dispute.objects.all(), dispute_id, role=Role.MANAGER)
        return Caller(merchant=dispute.merchant, name=self.by)


class Reports(Page):
    section = "reports"

    def get(self, request: HttpRequest) -> Any:
        form = ReportForm(
            request.GET, catalogue.FOR_STORES, [(each.id, each.name) for each in self.allowed]
        )
        if form.is_valid():
            try:
                return download(**form.cleaned_data, as_store=True)
            except Problem as problem:
                messages.error(request, problem.detail)
        return self.show("reports", form=form)
