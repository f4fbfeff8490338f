"""A store that trades with the sandbox's ISO 8583 host."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from acquirers import traces
from acquirers.iso import messages
from acquirers.iso.connector import IsoConnector
from acquirers.iso.dialect import Dialect
from acquirers.models import Acquirer
from core.db import execute
from core.problems import OutcomeUnknown
from payments import confirmations
from payments.models import Attempt, Payment
from sandbox.bank.iso import IsoSide
from tests.support.books import failed_checks
from tests.support.factories import StoreFactory
from tests.support.faults import at
from tests.support.reader import ok, problem

UNKNOWN = (504, "outcome_unknown")


@pytest.fixture
def store(banks, clock):
    yield StoreFactory(with_route__primary_id="summit")
    assert not failed_checks()


@pytest.fixture
def sent(monkeypatch):
    """The messages that were put on the wire, network management aside."""
    seen, frame = [], Dialect.frame

    def record(dialect, message):
        if "3" in message:
            seen.append(message)
        return frame(dialect, message)

    monkeypatch.setattr(Dialect, "frame", record)
    return seen


@pytest.fixture
def impatient(settings):
    settings.BANK_DEADLINE = timedelta(seconds=0.6)


def types(sent):
    return [message["t"] for message in sent]


def names(later, earlier):
    return later["90"][:20] == earlier["t"] + earlier["11"] + earlier["7"]


def test_a_sale_with_a_large_tip_and_a_refund_reaches_the_banks_books(reader, banks, sent, night):
    sold = reader.sold(475, tip=200)
    ok(reader.refund(sold, 75), 201)
    night.passes()

    hold, increment, completion, refund = sent
    assert [(each["t"], int(each["4"])) for each in sent] == [
        ("0100", 475),
        ("0100", 200),
        ("0220", 675),
        ("0200", 75),
    ]
    assert all(names(each, hold) for each in sent[1:])
    assert hold["37"] == increment["37"] == completion["37"] != refund["37"]
    assert len({each["11"] for each in sent}) == 4
    assert banks.books() == {
        "captured": 675,
        "refunded": 75,
        "filed_sales": 675,
        "filed_refunds": 75,
    }


def test_the_trace_is_committed_before_the_message_is_sent(reader, sent):
    stored = []
    with at(IsoConnector, "send", before=lambda: stored.append(Attempt.objects.get())):
        reader.held()

    [attempt], [message] = stored, sent
    assert (message["11"], message["37"], message["7"]) == (
        f"{attempt.stan:06}",
        attempt.rrn,
        f"{attempt.traced_at:%m%d%H%M%S}",
    )


def test_the_stan_wraps_past_zero_and_is_never_shared():
    def take(_):
        try:
            return traces.next_numbers(timezone.now())
        finally:
            connection.close()

    execute("SELECT setval('trace_numbers', 999999 * 7 - 20)")
    with ThreadPoolExecutor(8) as pool:
        stans, rrns = zip(*pool.map(take, range(40)), strict=True)

    assert sorted(stans) == [*range(1, 21), *range(999_980, 1_000_000)]
    assert len(set(rrns)) == 40


@pytest.mark.parametrize(
    ("token", "raw_code", "decline_code", "retryable"),
    [
        ("tok_declined", "51", "insufficient_funds", True),
        ("tok_stolen", "43", "stolen_card", False),
        ("tok_nobodys", "14", "invalid_token", False),
    ],
)
def test_a_decline_has_tills_code_and_keeps_the_banks(
    reader, token, raw_code, decline_code, retryable
):
    answer = ok(reader.hold(token=token), 402)

    assert (answer["decline_code"], answer["retryable"]) == (decline_code, retryable)
    assert Attempt.objects.get().raw_code == raw_code


def test_a_partial_approval_holds_what_the_bank_says(reader):
    assert reader.held(500, "tok_partial", allow_partial=True)["amount_authorized"] == 250
    assert Attempt.objects.get().raw_code == "10"


def test_an_unanswered_hold_is_reversed_until_acknowledged_and_only_then_made_anew(
    reader, banks, sent, impatient, wire
):
    wire.script("arrives", "reply lost")
    answers = [problem(reader.hold(token="tok_lost_hold", key="k")) for _ in range(2)]
    reader.held(token="tok_lost_hold", key="k")

    lost, reversal, repeat, anew = sent
    assert (answers, types(sent)) == ([UNKNOWN] * 2, ["0100", "0420", "0421", "0100"])
    assert names(reversal, lost)
    assert repeat == reversal | {"t": "0421"}
    assert anew["11"] != lost["11"]
    assert banks.books("tok_lost_hold") == {"open_holds": 1}


def test_recovery_reverses_an_unanswered_hold_well_within_30_seconds(reader, banks, wire, recover):
    wire.script("reply lost")
    reader.hold()

    recover(seconds=15)

    assert (wire.story(), banks.books()) == (["authorize", "cancel"], {})


def test_a_late_reply_is_dropped_and_its_hold_reversed(reader, banks, impatient, recover, caplog):
    assert problem(reader.hold(token="tok_slow")) == UNKNOWN
    with caplog.at_level(logging.WARNING):
        time.sleep(0.7)
    assert "A late '0110'" in caplog.text
    assert reader.held(300)["amount_authorized"] == 300

    recover(seconds=15)

    assert banks.books("tok_slow") == {}


def test_an_unanswered_completion_is_repeated_as_it_was(reader, banks, sent, impatient):
    held = reader.held(token="tok_lost_capture")

    assert problem(reader.capture(held, key="c")) == UNKNOWN
    ok(reader.capture(held, key="c"))

    assert sent[2] == sent[1] | {"t": "0221"}
    assert banks.books("tok_lost_capture") == {"captured": 475}


@pytest.mark.parametrize("fate", ["reply lost", "delayed"])
def test_an_unanswered_increment_or_refund_is_reversed_and_asked_for_anew(
    reader, banks, wire, fate
):
    held = reader.held(500)
    for request in (
        lambda: reader.capture(held, tip=400, key="c"),
        lambda: reader.refund(held, 100, key="r"),
    ):
        wire.script(fate)
        assert problem(request()) == UNKNOWN
        assert request().status_code in (200, 201)
        wire.deliver_delayed()

    assert wire.story()[1:] == [
        *("increment", "cancel", "increment", "capture"),
        *("refund", "cancel", "refund"),
    ]
    assert banks.books() == {"captured": 900, "refunded": 100}


def test_where_a_refund_may_overtake_its_reversal_it_is_reversed_again_first(
    reader, banks, wire, recover
):
    banks.behaves("summit", bars_cancelled_keys=False)
    sold = reader.sold(500)
    wire.script("delayed")
    assert [problem(reader.refund(sold, 100, key="r")) for _ in range(2)] == [UNKNOWN] * 2

    wire.deliver_delayed()
    recover(minutes=6)

    assert wire.story()[2:] == ["refund", "cancel", "cancel", "refund"]
    assert (reader.read(sold)["amount_refunded"], banks.books()["refunded"]) == (100, 100)


def test_a_token_that_no_message_can_carry_is_declined_and_not_sent(reader, banks):
    summit = Acquirer.objects.get(pk="summit")
    summit.options["layout"] = {"48": {"max_len": 10}}
    summit.save()

    assert ok(reader.hold(token="tok_visa__1"), 402)["decline_code"] == "invalid_token"
    assert banks.books("tok_visa__1") == {}


def test_a_second_reversal_is_not_taken_for_a_repeat_of_the_first(
    reader, banks, wire, recover, monkeypatch
):
    answer, answered = IsoSide._answer, {}

    async def once_for_each_stan(host, request):
        name = request["t"][:3], request["11"]
        answered[name] = answered.get(name) or await answer(host, request)
        return answered[name]

    monkeypatch.setattr(IsoSide, "_answer", once_for_each_stan)
    banks.behaves("summit", bars_cancelled_keys=False)
    sold = reader.sold(500)
    wire.script("delayed")
    assert [problem(reader.refund(sold, 100, key="r")) for _ in range(2)] == [UNKNOWN] * 2

    wire.deliver_delayed()
    recover(minutes=6)

    assert (reader.read(sold)["amount_refunded"], banks.books()["refunded"]) == (100, 100)


@pytest.mark.parametrize(
    ("script", "confirm", "state", "books"),
    [
        ("says", "confirm_nothing_happened", "authorized", {"open_holds": 1}),
        ("acts_and_says", "confirm_capture", "captured", {"captured": 475}),
    ],
)
def test_a_completion_that_is_called_a_duplicate_is_unknown_until_a_person_decides(
    reader, banks, sent, recover, script, confirm, state, books
):
    token = f"tok_visa__{script}_94_to_0220"
    held = reader.held(token=token)

    assert [problem(reader.capture(held, key="c")) for _ in range(2)] == [UNKNOWN] * 2
    recover(minutes=61)
    assert reader.read(held)["state"] == "authorized"
    assert {each["11"] for each in sent[1:]} == {sent[1]["11"]}

    if confirm == "confirm_nothing_happened":  # This host cannot be asked, so it takes two.
        with pytest.raises(OutcomeUnknown):
            getattr(confirmations, confirm)(Payment.objects.get(), actor="ana", now=timezone.now())
        recover(minutes=6)
    getattr(confirmations, confirm)(Payment.objects.get(), actor="ana", now=timezone.now())
    assert (reader.read(held)["state"], banks.books(token)) == (state, books)
    assert not Attempt.objects.filter(processed_at=None).exists()


def test_85_approves_a_refund(reader, banks):
    token = "tok_visa__acts_and_says_85_to_0200"
    sold = reader.sold(500, token)

    ok(reader.refund(sold, 100), 201)

    assert (reader.read(sold)["amount_refunded"], banks.books(token)["refunded"]) == (100, 100)


@pytest.mark.parametrize("code", ["Q9", "91"])
def test_a_refund_with_a_doubtful_code_is_declined_only_once_it_is_reversed(
    reader, banks, wire, code
):
    token = f"tok_visa__acts_and_says_{code}_to_0200"
    sold = reader.sold(500, token)
    wire.script("arrives", "refused")
    assert problem(reader.refund(sold, 100, key="r")) == UNKNOWN
    assert banks.books(token)["refunded"] == 100

    assert problem(reader.refund(sold, 100, key="r")) == (402, "card_declined")
    assert banks.books(token) == {"captured": 500}


@pytest.mark.parametrize(
    "reply", [{"39": "06"}, {"39": "10"}, {"39": "00", "4": "000000000100"}], ids=str
)
def test_an_increment_with_a_doubtful_answer_is_reversed_and_leaves_its_hold_free(
    reader, banks, sent, monkeypatch, reply
):
    answer = IsoSide._answer

    async def doubtfully(host, request):
        usual = await answer(host, request)
        return usual | reply if request["t"] == "0100" and "90" in request else usual

    monkeypatch.setattr(IsoSide, "_answer", doubtfully)
    held = reader.held(1000)

    assert problem(reader.capture(held, tip=400)) == (402, "card_declined")
    ok(reader.capture(held))
    assert (types(sent), banks.books()) == (["0100", "0100", "0420", "0220"], {"captured": 1000})


def test_a_hosts_own_code_approves_a_refund(reader, banks, sent):
    token = "tok_visa__acts_and_says_Q9_to_0200"
    sold = reader.sold(500, token)
    assert problem(reader.refund(sold, 100)) == (402, "card_declined")

    summit = Acquirer.objects.get(pk="summit")
    summit.options["response_codes"] = {"refund": {"Q9": "approved"}}
    summit.save()
    ok(reader.refund(sold, 100, key="r"), 201)

    assert (types(sent)[2:], banks.books(token)["refunded"]) == (["0200", "0420", "0200"], 100)
    assert not {"38", "61"} & {*sent[2], *sent[3]}


def test_a_refund_that_could_not_be_backed_out_is_not_sent_again(reader, banks, wire):
    token = "tok_visa__says_21_to_0420"
    sold = reader.sold(500, token)
    wire.script("reply lost")

    assert [problem(reader.refund(sold, 100, key="r")) for _ in range(3)] == [UNKNOWN] * 3
    assert banks.books(token)["refunded"] == 100


@pytest.mark.parametrize(
    ("code", "decline"), [("Q9", "do_not_honor"), ("91", "issuer_unavailable")]
)
def test_a_hold_with_a_doubtful_code_is_declined_and_reversed(
    reader, banks, recover, code, decline
):
    token = f"tok_visa__acts_and_says_{code}_to_0100"
    assert ok(reader.hold(token=token), 402)["decline_code"] == decline
    assert banks.books(token) == {"open_holds": 1}

    recover(seconds=15)

    assert banks.books(token) == {}


@pytest.mark.parametrize("code", ["76", "79"])
def test_a_reversal_ends_when_the_host_has_nothing_left_to_reverse(reader, code):
    held = reader.held(token=f"tok_visa__acts_and_says_{code}_to_0420")

    assert ok(reader.cancel(held))["state"] == "cancelled"


def test_a_reversal_that_is_called_a_duplicate_goes_again_under_a_new_stan(reader, sent, wire):
    held = reader.held(token="tok_visa__says_94_to_0420")
    assert [problem(reader.cancel(held, key="x")) for _ in range(2)] == [UNKNOWN] * 2
    sold = reader.sold(token="tok_visa__says_94_to_0420")
    wire.script("reply lost")
    assert [problem(reader.refund(sold, 100, key="r")) for _ in range(3)] == [UNKNOWN] * 3

    for first, second in (sent[1:3], sent[-2:]):
        assert (first["t"], second["t"], first["90"]) == ("0420", "0420", second["90"])
        assert first["11"] != second["11"]


def test_65_asks_a_contactless_mastercard_for_its_pin(reader):
    tap = reader.hold(token="tok_mastercard__says_65_to_0100", entry_mode="contactless")

    assert ok(tap, 402)["advice"] == "ask_for_pin"


def test_a_reversal_carries_the_approval_code_the_acquirer_and_the_networks_id(reader, banks, sent):
    held = reader.held()
    ok(reader.raise_hold(held, 900))
    ok(reader.cancel(held))

    payment, (hold, increment, reversal) = Payment.objects.get(), sent
    assert len(payment.network_transaction_id) == 15
    assert increment["61"] == reversal["61"] == payment.network_transaction_id
    assert (reversal["38"], reversal["39"]) == (payment.approval_code, "17")
    assert reversal["90"][20:31] == hold["32"].zfill(11)
    assert banks.books() == {}


@pytest.mark.parametrize("number", ["38", "61", "90"])
def test_the_sandbox_refuses_a_reversal_that_lacks_one_of_those(reader, banks, monkeypatch, number):
    held, request = reader.held(), messages.request

    def careless(call, dialect):
        message = request(call, dialect)
        left_out = message.pop(number)
        return message | ({"90": left_out[:20].ljust(42, "0")} if number == "90" else {})

    monkeypatch.setattr(messages, "request", careless)

    assert problem(reader.cancel(held)) == UNKNOWN
    assert banks.books() == {"open_holds": 1}


def test_the_reversal_of_a_lost_hold_never_names_the_approval_of_the_next(
    reader, banks, sent, wire, recover
):
    banks.behaves("summit", bars_cancelled_keys=False)
    wire.script("delayed")
    assert problem(reader.hold(key="k")) == UNKNOWN
    reader.held(key="k")
    wire.deliver_delayed()

    recover(minutes=6)

    assert (sent[-1]["t"], sent[-1]["39"], {"38", "61"} & {*sent[-1]}) == ("0420", "68", set())
    assert banks.books() == {"open_holds": 1}


def test_options_that_name_no_network_id_or_institution_still_trade(reader, banks):
    summit = Acquirer.objects.get(pk="summit")
    kept = ("host", "port", "payment_id_field", "card_field", "partial_constants")
    summit.options = {name: summit.options[name] for name in kept}
    summit.save()

    ok(reader.cancel(reader.held()))
    ok(reader.refund(reader.sold(), 75), 201)

    assert banks.books() == {"captured": 475, "refunded": 75}


def test_a_sale_goes_through_when_the_host_signs_off_in_the_middle(reader, banks):
    assert reader.sold(token="tok_visa__signs_off")["state"] == "captured"
    assert banks.books("tok_visa__signs_off") == {"captured": 475}


@pytest.mark.parametrize("stated", ["000000000250", "000000000500"])
def test_a_partial_approval_that_was_not_allowed_ends_an_offline_sale(
    reader, banks, sent, recover, monkeypatch, stated
):
    read = messages.read

    def approve_a_part(call, reply, dialect):
        changes = {"39": "10", "4": stated} if call.type == "authorize" else {}
        return read(call, reply | changes, dialect)

    monkeypatch.setattr(messages, "read", approve_a_part)

    sale = reader.sale(500, path="/v1/offline_sales", taken_at="2026-06-02T10:00:00Z")
    for _ in range(2):
        recover(minutes=6)

    assert problem(sale) == (402, "card_declined")
    assert (types(sent), banks.books()) == (["0100", "0420"], {})


@pytest.mark.parametrize(("call", "part"), [("hold", 250), ("increment", 200), ("refund", 150)])
def test_the_reversal_of_an_unwanted_partial_approval_states_what_was_approved(
    reader, sent, recover, call, part
):
    token = f"tok_visa__approves_half_of_{call}"
    if call == "hold":
        refused = reader.sale(500, token)
    elif call == "increment":
        refused = reader.raise_hold(reader.held(500, token), 900)
    else:
        refused = reader.refund(reader.sold(500, token), 300)
    recover(minutes=6)

    assert problem(refused) == (402, "card_declined")
    assert [int(each["4"]) for each in sent if each["t"] == "0420"] == [part]
