"""How staff finish the exceptions that a restore has raised."""

from typing import Any

from django import forms
from django.http import HttpRequest

from acquirers.models import Acquirer
from core.admin.actions import ReasonForm, asks_first
from core.refusals import Refusal
from funding.services import record_lost_payouts
from merchants.models import Merchant
from payments.models import AcquirerRecord
from payments.services import complete_record
from settlement.admin.files import decision
from settlement.services import store_copy
from worklist.exceptions import resolve_exceptions
from worklist.losses import Loss, open_losses, told_apart_by
from worklist.models import WorkException

Answers = dict[str, Any]
LOSSES = {
    "rebuild_record": Loss.RECORD,
    "upload_copy": Loss.PART,
    "record_payouts": Loss.PAYOUT_FILE,
}


class RecordForm(ReasonForm):
    store = forms.ModelChoiceField(
        Merchant.objects.order_by("name"), required=False, label="For a sale: its store"
    )
    payment_id = forms.SlugField(required=False, label="For a refund: its payment's id")


class CopyForm(ReasonForm):
    file = forms.FileField(label="The bank's copy")


class PayoutsForm(ReasonForm):
    file = forms.FileField(
        label="Whom it paid",
        help_text="A CSV file with the columns store, amount and reference, which is each payout's "
        "trace number or end-to-end id. Include any that came back, and then upload those returns.",
    )
    total = forms.CharField(help_text="The whole file's, as the bank states it.")
    paid_on = forms.DateField(help_text="The file's effective date, such as 2026-06-04.")


@asks_first("Rebuild it", permission="resolve", form=RecordForm)
def rebuild_record(request: HttpRequest, exception: WorkException, answers: Answers) -> None:
    """Say what the acquirer's record leaves out, and Till books it as a real sale or refund."""
    _require(exception, "rebuild_record")
    complete_record(
        AcquirerRecord.objects.get(pk=exception.subject_id),
        store=answers["store"],
        payment_id=answers["payment_id"],
        decision=decision(request, answers),
    )


@asks_first("Upload the bank's copy", permission="resolve", form=CopyForm)
def upload_copy(request: HttpRequest, exception: WorkException, answers: Answers) -> None:
    """Till counts its lines as filed when the restore is next reconciled."""
    _require(exception, "upload_copy")
    store_copy(
        Acquirer.objects.get(pk=told_apart_by(exception)), exception.subject_id, answers["file"]
    )
    resolve_exceptions(decision(request, answers), pk=exception.pk)


@asks_first("Record its payouts", permission="resolve", form=PayoutsForm)
def record_payouts(request: HttpRequest, exception: WorkException, answers: Answers) -> None:
    """Each store's next deposit is less by what this file has paid it."""
    _require(exception, "record_payouts")
    made = decision(request, answers)
    record_lost_payouts(
        exception.subject_id,
        answers["file"],
        total=answers["total"],
        paid_on=answers["paid_on"],
        decision=made,
    )


def restore_actions(exception: WorkException) -> dict[str, bool]:
    """By action, whether it applies."""
    return {action: _applies(exception, action) for action in LOSSES}


def _applies(exception: WorkException, action: str) -> bool:
    return open_losses(LOSSES[action]).filter(pk=exception.pk).exists()


def _require(exception: WorkException, action: str) -> None:
    if not _applies(exception, action):
        raise Refusal("That does not apply to this exception.")
