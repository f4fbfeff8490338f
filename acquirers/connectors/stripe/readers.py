"""The account's Terminal readers. `checkouts.py` has what they do during a sale."""

import re

import stripe
from stripe.params.terminal import ReaderCreateParams

from acquirers.capabilities.readers import Device, Readers
from acquirers.connectors.stripe.answers import Document
from acquirers.connectors.stripe.client import PAGE, asking, reason_for
from acquirers.models import Acquirer
from acquirers.protocol import WORD
from core.refusals import Refusal

LOCATION = "location"
"""The option that names the Terminal location to which new readers are registered."""
# Only an app with one of Stripe's Terminal SDKs can drive these, and no server can.
NEEDS_AN_APP = (
    *("bbpos_chipper2x", "bbpos_wisepad3", "mobile_phone_reader"),
    *("stripe_m2", "verifone_P400"),
)


class StripeReaders(Readers):
    registers_by_code = True

    def __init__(self, acquirer: Acquirer) -> None:
        self.acquirer = acquirer

    def devices(self) -> list[Device]:
        with asking(self.acquirer) as api:
            page = api.terminal.readers.list({"limit": PAGE})
            readers = [each.to_dict() for each in page.auto_paging_iter()]
        return [_device(each) for each in readers if each["device_type"] not in NEEDS_AN_APP]

    def device(self, reference: str) -> Device | None:
        with asking(self.acquirer) as api:
            reader = find_reader(api, reference)
        return _device(reader) if reader and reader["device_type"] not in NEEDS_AN_APP else None

    def register(self, code: str, *, label: str) -> Device:
        with asking(self.acquirer) as api:
            order: ReaderCreateParams = {
                "registration_code": code.strip(),
                "location": self.acquirer.options.get(LOCATION) or _only_location(api),
            }
            if label:
                order["label"] = label
            try:
                return _device(api.terminal.readers.create(order).to_dict())
            except stripe.InvalidRequestError as error:
                raise Refusal(f"The reader was not registered. {reason_for(error)}") from None

    def simulate_tap(self, reference: str, *, tip: int) -> bool:
        with asking(self.acquirer) as api:
            reader = find_reader(api, reference)
            if (
                not reader
                or reader["livemode"]
                or not reader["device_type"].startswith("simulated")
            ):
                return False
            api.test_helpers.terminal.readers.present_payment_method(
                reference, {"amount_tip": tip} if tip else {}
            )
        return True


def find_reader(api: stripe.V1Services, reference: str) -> Document | None:
    """None if the account has never had it, or has deleted it."""
    if not re.fullmatch(WORD, reference):
        return None
    try:
        reader = api.terminal.readers.retrieve(reference).to_dict()
    except stripe.InvalidRequestError as error:
        if error.code != "resource_missing":
            raise
        return None
    return None if reader.get("deleted") else reader


def _only_location(api: stripe.V1Services) -> str:
    """A location sets a reader's country and its tips, so Till does not choose among several."""
    locations = api.terminal.locations.list({"limit": 2}).data
    if not locations:
        raise Refusal("This Stripe account has no Terminal location. Add one in its Dashboard.")
    if len(locations) > 1:
        raise Refusal(
            "This Stripe account has several Terminal locations. Register the reader in Stripe's "
            f'Dashboard, or name one in the acquirer\'s options, as {{"{LOCATION}": "tml_..."}}.'
        )
    return locations[0].id


def _device(reader: Document) -> Device:
    return Device(
        reference=reader["id"], label=reader["label"], is_online=reader["status"] == "online"
    )
