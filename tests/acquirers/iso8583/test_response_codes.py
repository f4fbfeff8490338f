"""What each response code of the ISO 8583 host leads to."""

import pytest

from acquirers.connectors.iso8583 import messages
from acquirers.models import Acquirer
from payments.models import Attempt
from sandbox.bank.iso import IsoSide
from tests.support.iso import UNKNOWN, types
from tests.support.point_of_sale import ok, problem


@pytest.mark.parametrize(
    ("token", "raw_code", "decline_code", "retryable"),
    [
        ("tok_declined", "51", "insufficient_funds", True),
        ("tok_stolen", "43", "stolen_card", False),
        ("tok_nobodys", "14", "invalid_token", False),
    ],
)
def test_a_decline_has_tills_code_and_keeps_the_banks(
    pos, token, raw_code, decline_code, retryable
):
    answer = ok(pos.hold(token=token), 402)

    assert (answer["decline_code"], answer["retryable"]) == (decline_code, retryable)
    assert Attempt.objects.get().raw_code == raw_code


def test_a_partial_approval_holds_what_the_bank_says(pos):
    assert pos.held(500, "tok_partial", allow_partial=True)["amount_authorized"] == 250
    assert Attempt.objects.get().raw_code == "10"


def test_85_approves_a_refund(pos, banks):
    token = "tok_visa__acts_and_says_85_to_0200"
    sold = pos.sold(500, token)

    ok(pos.refund(sold, 100), 201)

    assert (pos.read(sold)["amount_refunded"], banks.books(token)["refunded"]) == (100, 100)


@pytest.mark.parametrize("code", ["Q9", "91"])
def test_a_refund_with_a_doubtful_code_is_declined_only_once_it_is_reversed(pos, banks, wire, code):
    token = f"tok_visa__acts_and_says_{code}_to_0200"
    sold = pos.sold(500, token)
    wire.script("arrives", "refused")
    assert problem(pos.refund(sold, 100, key="r")) == UNKNOWN
    assert banks.books(token)["refunded"] == 100

    assert problem(pos.refund(sold, 100, key="r")) == (402, "card_declined")
    assert banks.books(token) == {"captured": 500}


@pytest.mark.parametrize(
    "reply", [{"39": "06"}, {"39": "10"}, {"39": "00", "4": "000000000100"}], ids=str
)
def test_an_increment_with_a_doubtful_answer_is_reversed_and_leaves_its_hold_free(
    pos, banks, sent, monkeypatch, reply
):
    answer = IsoSide._answer

    async def doubtfully(host, request):
        usual = await answer(host, request)
        return usual | reply if request["t"] == "0100" and "90" in request else usual

    monkeypatch.setattr(IsoSide, "_answer", doubtfully)
    held = pos.held(1000)

    assert problem(pos.capture(held, tip=400)) == (402, "card_declined")
    ok(pos.capture(held))
    assert (types(sent), banks.books()) == (["0100", "0100", "0420", "0220"], {"captured": 1000})


def test_a_hosts_own_code_approves_a_refund(pos, banks, sent):
    token = "tok_visa__acts_and_says_Q9_to_0200"
    sold = pos.sold(500, token)
    assert problem(pos.refund(sold, 100)) == (402, "card_declined")

    summit = Acquirer.objects.get(pk="summit")
    summit.options["response_codes"] = {"refund": {"Q9": "approved"}}
    summit.save()
    ok(pos.refund(sold, 100, key="r"), 201)

    assert (types(sent)[2:], banks.books(token)["refunded"]) == (["0200", "0420", "0200"], 100)
    assert not {"38", "61"} & {*sent[2], *sent[3]}


@pytest.mark.parametrize(
    ("code", "decline"), [("Q9", "do_not_honor"), ("91", "issuer_unavailable")]
)
def test_a_hold_with_a_doubtful_code_is_declined_and_reversed(pos, banks, recover, code, decline):
    token = f"tok_visa__acts_and_says_{code}_to_0100"
    assert ok(pos.hold(token=token), 402)["decline_code"] == decline
    assert banks.books(token) == {"open_holds": 1}

    recover(seconds=15)

    assert banks.books(token) == {}


def test_65_asks_a_contactless_mastercard_for_its_pin(pos):
    tap = pos.hold(token="tok_mastercard__says_65_to_0100", entry_mode="contactless")

    assert ok(tap, 402)["advice"] == "ask_for_pin"


@pytest.mark.parametrize("stated", ["000000000250", "000000000500"])
def test_a_partial_approval_that_was_not_allowed_ends_an_offline_sale(
    pos, banks, sent, recover, monkeypatch, stated
):
    read = messages.read

    def approve_a_part(call, reply, dialect):
        changes = {"39": "10", "4": stated} if call.type == "authorize" else {}
        return read(call, reply | changes, dialect)

    monkeypatch.setattr(messages, "read", approve_a_part)

    sale = pos.sale(500, path="/v1/offline_sales", taken_at="2026-06-02T10:00:00Z")
    for _ in range(2):
        recover(minutes=6)

    assert problem(sale) == (402, "card_declined")
    assert (types(sent), banks.books()) == (["0100", "0420"], {})
