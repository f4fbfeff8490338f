"""What an ISO 8583 reversal states, and when it has ended."""

import pytest

from acquirers.connectors.iso8583 import messages
from payments.models import Payment
from sandbox.bank.iso import IsoSide
from tests.support.iso import UNKNOWN
from tests.support.point_of_sale import ok, problem


def test_a_second_reversal_is_not_taken_for_a_repeat_of_the_first(
    pos, banks, wire, recover, monkeypatch
):
    answer, answered = IsoSide._answer, {}

    async def once_for_each_stan(host, request):
        name = request["t"][:3], request["11"]
        answered[name] = answered.get(name) or await answer(host, request)
        return answered[name]

    monkeypatch.setattr(IsoSide, "_answer", once_for_each_stan)
    banks.behaves("summit", bars_cancelled_keys=False)
    sold = pos.sold(500)
    wire.script("delayed")
    assert [problem(pos.refund(sold, 100, key="r")) for _ in range(2)] == [UNKNOWN] * 2

    wire.deliver_delayed()
    recover(minutes=6)

    assert (pos.read(sold)["amount_refunded"], banks.books()["refunded"]) == (100, 100)


@pytest.mark.parametrize("code", ["76", "79"])
def test_a_reversal_ends_when_the_host_has_nothing_left_to_reverse(pos, code):
    held = pos.held(token=f"tok_visa__acts_and_says_{code}_to_0420")

    assert ok(pos.cancel(held))["state"] == "cancelled"


def test_a_reversal_that_is_called_a_duplicate_goes_again_under_a_new_stan(pos, sent, wire):
    held = pos.held(token="tok_visa__says_94_to_0420")
    assert [problem(pos.cancel(held, key="x")) for _ in range(2)] == [UNKNOWN] * 2
    sold = pos.sold(token="tok_visa__says_94_to_0420")
    wire.script("reply lost")
    assert [problem(pos.refund(sold, 100, key="r")) for _ in range(3)] == [UNKNOWN] * 3

    for first, second in (sent[1:3], sent[-2:]):
        assert (first["t"], second["t"], first["90"]) == ("0420", "0420", second["90"])
        assert first["11"] != second["11"]


def test_a_reversal_carries_the_approval_code_the_acquirer_and_the_networks_id(pos, banks, sent):
    held = pos.held()
    ok(pos.raise_hold(held, 900))
    ok(pos.cancel(held))

    payment, (hold, increment, reversal) = Payment.objects.get(), sent
    assert len(payment.network_transaction_id) == 15
    assert increment["61"] == reversal["61"] == payment.network_transaction_id
    assert (reversal["38"], reversal["39"]) == (payment.approval_code, "17")
    assert reversal["90"][20:31] == hold["32"].zfill(11)
    assert banks.books() == {}


@pytest.mark.parametrize("number", ["38", "61", "90"])
def test_the_sandbox_refuses_a_reversal_that_lacks_one_of_those(pos, banks, monkeypatch, number):
    held, request = pos.held(), messages.request

    def careless(call, dialect):
        message = request(call, dialect)
        left_out = message.pop(number)
        return message | ({"90": left_out[:20].ljust(42, "0")} if number == "90" else {})

    monkeypatch.setattr(messages, "request", careless)

    assert problem(pos.cancel(held)) == UNKNOWN
    assert banks.books() == {"open_holds": 1}


def test_the_reversal_of_a_lost_hold_never_names_the_approval_of_the_next(
    pos, banks, sent, wire, recover
):
    banks.behaves("summit", bars_cancelled_keys=False)
    wire.script("delayed")
    assert problem(pos.hold(key="k")) == UNKNOWN
    pos.held(key="k")
    wire.deliver_delayed()

    recover(minutes=6)

    assert (sent[-1]["t"], sent[-1]["39"], {"38", "61"} & {*sent[-1]}) == ("0420", "68", set())
    assert banks.books() == {"open_holds": 1}


@pytest.mark.parametrize(("call", "part"), [("hold", 250), ("increment", 200), ("refund", 150)])
def test_the_reversal_of_an_unwanted_partial_approval_states_what_was_approved(
    pos, sent, recover, call, part
):
    token = f"tok_visa__approves_half_of_{call}"
    if call == "hold":
        refused = pos.sale(500, token)
    elif call == "increment":
        refused = pos.raise_hold(pos.held(500, token), 900)
    else:
        refused = pos.refund(pos.sold(500, token), 300)
    recover(minutes=6)

    assert problem(refused) == (402, "card_declined")
    assert [int(each["4"]) for each in sent if each["t"] == "0420"] == [part]
