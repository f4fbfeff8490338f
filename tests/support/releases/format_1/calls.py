"""A call for every purpose, and one of every kind that is left without its answer."""

from datetime import timedelta

import urllib3
from django.utils import timezone

from acquirers.models import Acquirer
from format_1.trading import Clock, Register
from payments import unknowns
from payments.models import Payment

STORE, STORE_ON_ISO = "store_oakland_12", "store_berkeley_3"


def make_every_attempt(old, keys):
    """`payments` has each one's name, its id, and what each of its attempts was for."""
    register, made = Register(keys[STORE]["terminal_key"]), {}
    made["raised"] = register.act(register.hold(), "raise", amount=2000), "hold raise"
    made["tipped"] = register.sell(tip=900), "hold tip capture"
    made["cancelled"] = register.act(register.hold(), "cancel"), "hold undo"
    register.refund(register.sell())
    register.hold("tok_declined", 402)
    asked = register.sell("tok_lost_capture", status=504)
    unknowns.check_with_bank(Payment.objects.get(pk=asked), actor="staff", now=timezone.now())
    made["asked about"] = asked, "hold capture inquiry"
    open_hold = register.hold(reference="Open tab, für Tisch 4")

    made |= leave_unanswered(old, register)
    made["precaution"] = take_a_precaution(Register(keys[STORE_ON_ISO]["terminal_key"]))
    return {
        "key": register.key,
        "payments": made,
        "cards": register.cards,
        "requests": register.requests,
        "open_hold": open_hold["hold_id"],
    }


def leave_unanswered(old, register):
    def set_bank(**health):
        urllib3.request("POST", f"{old.sandbox_url}/acquirers/harbor", json=health)

    made = {}
    with Clock(timezone.now() - timedelta(minutes=5)).running():  # Its reader has given up.
        made["unanswered hold"] = register.hold("tok_lost_hold", 504)["payment_id"], "hold"
    made["unanswered capture"] = register.sell("tok_lost_capture", status=504), "hold capture"
    register.refund(sold := register.sell("tok_lost_refund"), 504)
    made["unanswered refund"] = sold, "hold capture refund"

    # A raise and a tip are both increments, and only the tip's may go on to a capture.
    tab, bill, mistake = register.hold(), register.hold(), register.hold()
    set_bank(mode="hang")
    made["unanswered raise"] = register.act(tab, "raise", 504, amount=2000), "hold raise"
    made["unanswered tip"] = register.act(bill, "capture", 504, tip=900), "hold tip"
    made["unanswered cancel"] = register.act(mistake, "cancel", 504), "hold undo"
    set_bank(mode="up")
    return made


def take_a_precaution(register):
    """This bank takes reversals, and a late authorization could overtake one."""
    Acquirer.objects.filter(pk="summit").update(bars_cancelled_keys=False)
    lost = register.hold("tok_lost_hold", 504, idempotency_key="lost")
    register.post("/v1/holds/cancel", 200, hold_key="lost")
    Acquirer.objects.filter(pk="summit").update(bars_cancelled_keys=True)
    return lost["payment_id"], "hold undo precaution"
