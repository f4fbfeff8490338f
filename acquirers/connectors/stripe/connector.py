"""Stripe's connector. docs/reference/stripe.md gives the sources for what it assumes."""

import re
from dataclasses import replace
from datetime import timedelta

import stripe
from django.core.exceptions import ValidationError

from acquirers.connectors.stripe.amounts import can_be_charged
from acquirers.connectors.stripe.checkouts import Checkout
from acquirers.connectors.stripe.client import client_for, describe
from acquirers.connectors.stripe.disputes import StripeDisputes
from acquirers.connectors.stripe.holds import FLEXIBLE, Exchange
from acquirers.connectors.stripe.payouts import StripePayouts
from acquirers.connectors.stripe.readers import LOCATION, StripeReaders
from acquirers.connectors.stripe.records import StripeRecords
from acquirers.connectors.stripe.webhooks import StripeEvents
from acquirers.models import Acquirer
from acquirers.protocol import (
    NEVER_SEEN,
    Answer,
    Approved,
    Call,
    CallType,
    Connector,
    Declined,
    Pending,
    Unknown,
)


class StripeConnector(Connector):
    traits = {
        "bars_cancelled_keys": False,
        "remembers_declines": True,
        "reverses": False,
        "key_retention": timedelta(hours=24),
        "longest_hold_life": timedelta(days=2),  # A reader's, which is the shortest.
        "overcapture_basis_points": 0,  # Each charge states its own.
    }
    # Stripe names a sale only when it pays it out, which may be once a week.
    settles_within = timedelta(days=14)

    def __init__(self, acquirer: Acquirer) -> None:
        super().__init__(acquirer)
        if not re.fullmatch(r"[sr]k_\w+", acquirer.secret or "", re.ASCII):
            raise ValidationError("The stripe connector needs a secret key: sk_... or rk_...")
        _check_options(acquirer.options)
        self.readers = StripeReaders(acquirer)
        self.events = StripeEvents(acquirer)
        self.disputes = StripeDisputes(acquirer)
        self.payout_listing = StripePayouts(acquirer)
        self.records = StripeRecords(acquirer)

    @classmethod
    def is_hold(cls, token: str) -> bool:
        return token.startswith("pi_")

    @property
    def is_live(self) -> bool:
        return not self.acquirer.secret.startswith(("sk_test_", "rk_test_"))

    def send(self, call: Call, *, deadline: timedelta) -> Answer:
        if call.type == CallType.AUTHORIZE and self.is_hold(call.token):
            return Exchange(self.acquirer, call, deadline).adopt()
        if call.type == CallType.CANCEL and call.reader and call.hold_key and not call.hold_ref:
            return self._cancel_by_key(call, call.hold_key, deadline)
        if call.type != CallType.AUTHORIZE and not call.hold_ref:
            return NEVER_SEEN  # Stripe cannot act on a key alone.
        if call.type != CallType.CANCEL and not can_be_charged(call.amount, call.currency):
            return Declined(code="not_permitted", raw_code="amount_not_in_tens")
        if call.type == CallType.AUTHORIZE and call.reader:
            return Checkout(self.acquirer, call, deadline).send()
        return Exchange(self.acquirer, call, deadline).send()

    def find_fault(self, *, deadline: timedelta) -> str | None:
        try:
            client_for(self.acquirer, deadline=deadline).v1.payment_intents.list({"limit": 1})
        except stripe.StripeError as error:
            return describe(error)
        return None

    def _cancel_by_key(self, call: Call, hold_key: str, deadline: timedelta) -> Answer:
        """Abort a checkout that was never answered, and release its hold if it has one."""
        abort = replace(
            call, type=CallType.AUTHORIZE, key=hold_key, pending_ref=None, is_abort=True
        )
        match answer := Checkout(self.acquirer, abort, deadline / 2).send():
            case Declined():
                return Approved(provider_ref=hold_key, amount=0)
            case Approved(provider_ref=intent_id):
                reversal = replace(call, hold_ref=intent_id, is_reversal=True)
                return Exchange(self.acquirer, reversal, deadline / 2).send()
            case Pending():
                return Unknown("reader_authorizing")
        return answer


def _check_options(options: dict[str, object]) -> None:
    if unknown := options.keys() - {FLEXIBLE, LOCATION}:
        raise ValidationError(
            f"The stripe connector's options are {FLEXIBLE} and {LOCATION}, not {min(unknown)!r}."
        )
    if not isinstance(options.get(FLEXIBLE, False), bool):
        raise ValidationError(f"The stripe connector's {FLEXIBLE} is true or false.")
    if LOCATION in options and not re.fullmatch(r"tml_\w+", str(options[LOCATION]), re.ASCII):
        raise ValidationError(f"The stripe connector's {LOCATION} is a location's id: tml_...")
