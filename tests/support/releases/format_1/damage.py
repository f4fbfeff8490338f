"""What the release's own faults let a bank or a person do to the books. It needs no bank."""

from unittest.mock import patch

from django.utils import timezone

from acquirers.http import HttpConnector
from acquirers.models import Acquirer
from acquirers.protocol import Approved
from format_1.decisions import give_notice
from format_1.trading import Clock, Register
from funding.deposits import confirm_received
from funding.models import Deposit

LARGEST_AMOUNT = 999_999_999_999


def approve_under_one_reference(connector, call, *, deadline):
    return Approved(provider_ref="ONE_REFERENCE", amount=call.amount)


def damage():
    """Gives the ids of the damaged records."""
    Acquirer.objects.update(skipped_until=None)  # The calls left in flight count as its failures.
    register = Register.of_new_store("damaged")
    with patch.object(HttpConnector, "send", approve_under_one_reference):
        twins = [register.sell(), register.sell()]
    give_notice(Clock(timezone.now()), twins[0], 1, "open", amount=LARGEST_AMOUNT)
    deposit = Deposit.objects.get(merchant="old_direct")
    confirm_received(deposit, deposit.amount * 100, now=timezone.now())
    return {"twins": twins, "deposit": deposit.id}
