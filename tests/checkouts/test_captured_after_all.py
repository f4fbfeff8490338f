"""Money that Adyen has moved is never reported as unmoved, although Till's own call has failed."""

import json

import pytest

from payments import by_hand
from payments.models import Payment
from tests.checkouts import test_expiry
from tests.checkouts.test_expiry import capture_at_adyen
from tests.support.adyen import webhook
from tests.support.books import events, open_exceptions
from tests.support.night import Night
from tests.support.reader import ok, problem
from tests.support.scripted import work_the_inbox
from worklist.models import WorkException

adyen, no_webhook_comes_in_time = test_expiry.adyen, test_expiry.no_webhook_comes_in_time


def kinds():
    return sorted(kind for kind, _ in open_exceptions())


def pay_out(adyen):
    adyen.clock.advance(days=1)
    adyen.banks.close_batches()
    adyen.hear()
    work_the_inbox(adyen.clock, minutes=1)
    Night(adyen.clock).work(2)


@pytest.mark.parametrize(("amount", "status"), [(5000, 200), (4000, 409)])
def test_an_outside_capture_takes_the_place_of_tills_unanswered_one(
    adyen, banks, wire, recover, amount, status
):
    held = adyen.paid(5000)
    wire.script("delayed")
    assert adyen.capture(held, key="c").status_code == 504
    capture_at_adyen(banks, amount)

    adyen.hear()
    recover(minutes=1)
    pay_out(adyen)

    sale = adyen.read(held)
    assert (sale["state"], sale["amount_captured"], kinds()) == ("settled", amount, [])
    assert adyen.capture(held, key="c").status_code == status


@pytest.mark.parametrize(
    ("amount", "left"), [(5000, []), (4000, ["amount_mismatch", "stray_approval"])]
)
def test_a_sale_stands_if_tills_capture_fails_behind_an_outside_one(adyen, banks, amount, left):
    held = adyen.paid(5000)
    capture_at_adyen(banks, amount)
    ok(adyen.capture(held))

    adyen.hear()
    pay_out(adyen)

    assert "payment.capture_failed" not in events()
    assert (Payment.objects.get().written_off_at, kinds()) == (None, left)


def test_the_store_hears_of_an_outside_capture_that_is_told_after_the_failure(adyen, banks):
    held = adyen.paid(5000)
    capture_at_adyen(banks, 5000)
    late = banks.collect_webhooks("adyen")
    ok(adyen.capture(held))
    adyen.hear()

    banks.deliver(adyen.acquirer, late)

    assert events()[-1] == "payment.capture_remade"
    assert kinds() == ["capture_failed", "stray_approval"]


@pytest.mark.parametrize(
    ("call", "names"),
    [
        ("capture", {}),
        ("refund", {}),
        ("capture", {"pspReference": "REMADE0000000001", "merchantReference": "other"}),
        ("refund", {"pspReference": "REMADE0000000001", "merchantReference": "other"}),
    ],
)
def test_what_adyen_remakes_is_told_once_and_cannot_be_refunded_again(adyen, banks, call, names):
    held = adyen.paid(5000)
    ok(adyen.capture(held))
    if call == "refund":
        adyen.hear()
        ok(adyen.refund(held, 2000), 201)
    [first] = banks.collect_webhooks("adyen")
    getattr(banks, f"fail_{call}s")("tok_visa")
    adyen.hear()
    banks.deliver(adyen.acquirer, [first])  # The first success, when it comes late, is no remake.
    assert kinds() == [f"{call}_failed"]

    item = json.loads(first["body"])["notificationItems"][0]["NotificationRequestItem"]
    again = first | {"body": webhook(item | names | {"reason": "Transaction Recaptured"})}
    assert banks.deliver(adyen.acquirer, [again, again]) == [200, 200]

    assert events()[-2:] == [f"payment.{call}_failed", f"payment.{call}_remade"]
    told = WorkException.objects.get(kind="stray_approval")
    assert (told.severity, "after all" in told.detail) == ("high", True)
    if call == "refund":
        assert by_hand.refundable(Payment.objects.get()) == 3000
        assert problem(adyen.refund(held, 3001))[1] == "amount_too_large"
        ok(adyen.refund(held, 3000), 201)
