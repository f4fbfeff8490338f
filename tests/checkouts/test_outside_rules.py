"""No change on the acquirer's site is dropped, or silently contradicts what a register heard."""

import pytest
import urllib3

from acquirers.capabilities.events import CallEnded, IssuerApproved
from acquirers.protocol import Approved, CallType, Declined, Pending, Unknown
from payments.models import Payment
from payments.recovery import confirmations
from tests.support.books import balances, events
from tests.support.decisions import raised
from tests.support.one_sale import kinds
from tests.support.point_of_sale import ok, problem
from tests.support.scripted import tapped, work_the_inbox
from tests.support.shops import (
    cancel_at_adyen,
    capture_at_adyen,
    ring_up,
    tap_unheard,
)

pytestmark = pytest.mark.usefixtures("no_webhook_comes_in_time")


def outside(call_type, hold_ref="hold1", **names):
    done = Approved(provider_ref="theirs", amount=475)
    return CallEnded(type=call_type, answer=done, hold_ref=hold_ref, provider_ref="theirs", **names)


def capture_newest_intent(banks):
    url = f"{banks.sandbox_url}/stripe/v1/payment_intents"
    headers = {"Authorization": "Bearer sk_test_sandbox"}
    intent = urllib3.request("GET", url, headers=headers).json()["data"][0]["id"]
    assert urllib3.request("POST", f"{url}/{intent}/capture", headers=headers).status == 200


@pytest.mark.parametrize("name", ["stripe", "adyen"])
def test_the_capture_of_a_checkout_that_was_told_as_given_up_goes_before_a_person(
    request, name, banks, wire, recover
):
    shop = request.getfixturevalue(name)
    wire.script("reply lost", *["refused"] * 50)
    assert ring_up(shop, key="k").status_code == 504
    if name == "stripe":
        banks.tap(shop.store.id)
        capture_newest_intent(banks)
    else:
        capture_at_adyen(banks, 5000, tap_unheard(shop)[0])
    for _ in range(4):
        recover(minutes=1)
    recover(seconds=5)
    assert "unless someone captures it" in ring_up(shop, key="k").json()["detail"]

    wire.script()
    shop.hear()
    recover(minutes=1)

    assert Payment.objects.get().amount_captured == 5000
    assert "begun to release it (abandoned)" in raised("captured_outside").detail


def test_the_capture_of_a_hold_whose_own_capture_was_declined_goes_before_a_person(
    register, script
):
    script.will(tapped(), Declined(code="do_not_honor", raw_code="Refused"))
    held = register.read(register.rung_up())
    assert register.capture(held).status_code == 402

    script.tell(outside(CallType.CAPTURE), times=2)

    assert (register.read(held)["state"], kinds()) == ("captured", ["captured_outside"])


def test_a_cancel_that_is_asked_after_the_time_out_gives_the_capture_back(adyen, banks, recover):
    payment = ok(ring_up(adyen, capture="automatic"), 202)
    hold, issuers, _ = tap_unheard(adyen)
    banks.change_reader(adyen.store.id, is_offline=True)
    banks.deliver(adyen.acquirer, issuers)
    for _ in range(4):
        recover(minutes=1)
    recover(seconds=5)
    assert adyen.cancel(payment, key="c").status_code == 504
    assert adyen.read(payment)["release_reason"] == "expired"

    capture_at_adyen(banks, 5000, hold)
    adyen.hear()
    banks.change_reader(adyen.store.id, is_offline=False)
    recover(minutes=6)

    assert ok(adyen.cancel(payment, key="c"))["state"] == "cancelled"
    assert (banks.books()["refunded"], kinds()) == (5000, ["capture_unbooked"])


@pytest.mark.parametrize("behind", ["a raise", "an expiry"])
def test_a_cancel_that_waits_behind_another_call_gives_the_capture_back(
    adyen, banks, wire, recover, behind
):
    held = adyen.paid(5000)
    if behind == "a raise":
        wire.script("delayed")
        assert adyen.raise_hold(held, 7000).status_code == 504
    else:
        wire.script("refused", "refused")
        recover(hours=9)
    assert adyen.cancel(held, key="c").status_code in (409, 503)
    capture_at_adyen(banks, 5000)

    for _ in range(4):
        adyen.hear()
        recover(minutes=1)

    assert ok(adyen.cancel(held, key="c"))["state"] == "cancelled"
    assert banks.books()["refunded"] == 5000
    assert "capture_unbooked" in kinds()


@pytest.mark.parametrize(("mode", "waits"), [("automatic", 0), ("manual", 0), ("manual", 3)])
def test_a_pending_checkout_whose_approval_is_cancelled_never_becomes_a_hold(
    adyen, banks, recover, mode, waits
):
    payment = ok(ring_up(adyen, capture=mode), 202)
    hold, issuers, readers = tap_unheard(adyen)
    banks.change_reader(adyen.store.id, is_offline=True)
    banks.deliver(adyen.acquirer, issuers)
    for _ in range(waits):
        recover(minutes=5)

    cancel_at_adyen(banks, hold)
    adyen.hear()
    banks.change_reader(adyen.store.id, is_offline=False)
    banks.deliver(adyen.acquirer, readers)

    ending = "expired" if waits else "cancelled"
    assert adyen.read(payment)["state"] == ending
    adyen.hear()
    assert events() == ["payment.pending", f"payment.{ending}"]
    assert (banks.books(), balances(), kinds()) == ({}, {}, [])


def test_a_cancel_that_names_no_known_approval_waits_for_the_checkout(register, script, clock):
    script.will(Pending())
    payment = register.rung_up()
    script.tell(outside(CallType.CANCEL))

    script.tell(CallEnded(type=CallType.AUTHORIZE, answer=tapped(), key=script.calls[0].key))
    work_the_inbox(clock, minutes=1)

    assert register.read(payment)["state"] == "cancelled"


@pytest.mark.parametrize("is_cancel_first", [True, False])
def test_the_cancel_of_another_approval_of_the_checkout_leaves_its_hold(
    register, script, is_cancel_first
):
    script.will(Pending())
    payment, key = register.rung_up(), script.calls[0].key
    news = [
        CallEnded(type=CallType.AUTHORIZE, answer=tapped(reference="hold2"), key=key),
        outside(CallType.CANCEL, key=key),
    ]

    for each in reversed(news) if is_cancel_first else news:
        script.tell(each, times=2)
    script.tell(IssuerApproved(key=key, approval=tapped(reference="hold1")))

    assert (register.read(payment)["state"], kinds()) == ("authorized", [])
    assert ok(register.capture(payment))["state"] == "captured"
    assert script.asked == ["authorize", "capture"]


@pytest.mark.parametrize(
    ("answers", "state"), [([], "captured"), ([Unknown("timeout")], "cancelled")]
)
def test_the_cancel_of_a_hold_that_the_register_has_captured_goes_before_a_person(
    register, script, answers, state
):
    script.will(tapped(), *answers)
    held = register.read(register.rung_up())
    register.capture(held)

    script.tell(outside(CallType.CANCEL), times=2)

    assert (register.read(held)["state"], kinds()) == (state, ["cancelled_outside"])


@pytest.mark.parametrize(
    ("path", "amount", "status"),
    [("/v1/holds", None, 409), ("/v1/sales", None, 201), ("/v1/sales", 4000, 409)],
)
def test_a_token_payment_that_staff_book_as_captured_is_never_pending(
    stripe, banks, wire, recover, clock, path, amount, status
):
    wire.script("reply lost")
    assert stripe.sale(5000, path=path, key="k").status_code == 504
    capture_newest_intent(banks)
    recover(minutes=3)
    recover(minutes=61)
    assert problem(stripe.sale(5000, path=path, key="k")) == (409, "invalid_state")

    word = {"amount": amount, "actor": "ana", "now": clock.now()}
    confirmations.confirm_capture(Payment.objects.get(), **word)

    assert stripe.sale(5000, path=path, key="k").status_code == status
    assert events() == ["payment.authorized", "payment.captured"]
    assert "captured_outside" in kinds()


@pytest.mark.parametrize(
    ("approval", "state", "clearing", "left"),
    [
        ("hold1", "captured", 475, ["remade"]),
        ("hold2", "written_off", 0, ["capture_failed", "capture_unbooked"]),
    ],
)
def test_only_a_capture_of_its_own_hold_puts_back_a_sale_that_is_written_off(
    register, script, approval, state, clearing, left
):
    script.will(tapped())
    held, key = register.read(register.rung_up()), script.calls[0].key
    ok(register.capture(held))
    refused, its_key = Declined(code="do_not_honor", raw_code="Refused"), script.calls[-1].key
    script.tell(CallEnded(type=CallType.CAPTURE, answer=refused, hold_ref="hold1", key=its_key))
    assert register.read(held)["state"] == "written_off"

    script.tell(outside(CallType.CAPTURE, approval, key=key), times=2)

    assert register.read(held)["state"] == state
    assert (balances().get("acquirer_clearing", 0), kinds()) == (clearing, left)
