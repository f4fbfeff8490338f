"""Once a capture has failed, nothing tells the register or the owner that the sale is paid."""

import pytest
from django.urls import reverse

from acquirers.capabilities.events import CallEnded
from acquirers.protocol import CallType, Declined
from payments.models import Attempt
from tests.support.factories import member
from tests.support.point_of_sale import ok
from tests.support.scripted import tapped


@pytest.fixture
def sale(register, script):
    script.will(tapped())
    held = register.read(register.rung_up(key="ring", reference="bill 7"))
    return ok(register.capture(held, tip=50))


def fail_capture(script):
    failure = CallEnded(
        type=CallType.CAPTURE,
        answer=Declined(code="do_not_honor", raw_code="Refused"),
        hold_ref="hold1",
        provider_ref=Attempt.objects.get(type=CallType.CAPTURE).provider_ref,
    )
    script.tell(failure)


def test_a_split_sales_totals_leave_it_out(register, script, sale):
    def totals():
        bill = ok(register.get(f"/v1/merchants/{register.store.id}/payments?reference=bill 7"))
        return bill["totals"]["captured"], bill["totals"]["tips"]

    assert totals() == (sale["amount_captured"], 50)
    fail_capture(script)
    assert totals() == (0, 0)


def test_its_receipt_says_not_paid(client, register, script, sale):
    client.force_login(member(register.store))
    receipt = reverse("portal:receipt", args=[sale["payment_id"]])

    assert "<td>Paid</td>" in client.get(receipt).text
    fail_capture(script)
    assert "<td>Not paid</td>" in client.get(receipt).text


def test_a_cancel_by_key_does_not_say_that_the_sale_went_through(register, script, sale):
    assert register.cancel_by_key("ring").status_code == 409
    fail_capture(script)
    assert ok(register.cancel_by_key("ring"))["state"] == "written_off"
