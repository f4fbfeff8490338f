"""The books of a platform store's one sale of 1000, whose fee is 50."""

from django.utils import timezone

from funding.deposits import deposit_items
from funding.models import DepositItem
from tests.support.books import open_exceptions

FEE = {"fee_revenue": -50}
UNSETTLED = {"acquirer_clearing": 1000, "merchant_payable": -950, **FEE}
SETTLED = {"acquirer_receivable": 1000, "merchant_payable": -950, **FEE}


def kinds():
    return [kind for kind, _ in open_exceptions()]


def funded():
    deposit_items.gather(now=timezone.now())
    return sum(item.net for item in DepositItem.objects.exclude(journal=None))
