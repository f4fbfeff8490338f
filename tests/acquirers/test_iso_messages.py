import asyncio
import json
import subprocess
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path
from string import ascii_uppercase, digits

import pytest
from django.core.exceptions import ValidationError

from acquirers import declines
from acquirers.connectors.iso8583 import messages
from acquirers.connectors.iso8583.dialect import Dialect
from acquirers.protocol import Approved, CallType, Declined, NotSent, Trace, Unknown
from tests.support.calls import AT, call

FRAMES = json.loads(Path(__file__).with_name("iso_vectors.json").read_text())
DIALECT = Dialect(merchant_ids={"store_1": "MERCHANT1"}, terminal_ids={"term_1": "LANE1"})
OTHER_CODEC = Path(sys.prefix) / "node_modules" / "iso_8583"


def traced(kind, stan, rrn="607300000001", **changes):
    trace = Trace(type=CallType(kind), stan=stan, rrn=rrn, sent_at=AT)
    original = None if kind == "authorize" else HOLD.trace
    return call(kind, trace=trace, original=original, **changes)


HOLD = traced("authorize", 1)
CALLS = {
    "authorization": HOLD,
    "increment": traced("increment", 2, amount=675, amount_on_hold=475),
    "completion": traced("capture", 3, amount=675, approval_code="A1B2C3"),
    "refund": traced("refund", 4, "607300000004", amount=75),
    "reversal": traced("cancel", 5),
    "repeated reversal": traced("cancel", 5, is_repeat=True),
}
MESSAGES = {name: messages.request(each, DIALECT) for name, each in CALLS.items()}
MESSAGES["sign-on"] = {"t": "0800", "7": "0314150926", "11": "000001", "70": "001"}


@pytest.mark.parametrize("name", FRAMES)
def test_each_message_has_exactly_its_pinned_bytes(name):
    assert DIALECT.frame(MESSAGES[name]).hex() == FRAMES[name]


@pytest.mark.skipif(not OTHER_CODEC.exists(), reason="needs npm's iso_8583, as .ci/run installs it")
@pytest.mark.parametrize("name", FRAMES)
def test_an_independent_codec_reads_the_same_fields_from_those_bytes(name):
    script = """const Codec = require(process.argv[1]), frame = Buffer.from(process.argv[2], "hex");
        console.log(JSON.stringify(new Codec().getIsoJSON(frame, {})))"""
    theirs = json.loads(subprocess.check_output(["node", "-e", script, OTHER_CODEC, FRAMES[name]]))

    assert {"t": theirs.pop("0"), **theirs} == MESSAGES[name]


@pytest.mark.parametrize(
    ("options", "start"),
    [
        ({}, b"\x00\x27"),
        ({"framing": "binary4", "length_counts_itself": True}, b"\x00\x00\x00\x2b"),
        ({"framing": "ascii4"}, b"0039"),
        ({"framing": "bcd2", "header": "6000010000"}, b"\x00\x44\x60\x00\x01\x00\x00"),
    ],
)
def test_framing_is_the_acquirers_choice(options, start):
    async def read_back():
        stream = asyncio.StreamReader()
        stream.feed_data(frame * 2)
        return [dialect.decode(await dialect.read_frame(stream))["70"] for _ in range(2)]

    dialect = Dialect(**options)
    frame = dialect.frame(MESSAGES["sign-on"])

    assert frame.startswith(start + b"0800")
    assert asyncio.run(read_back()) == ["001", "001"]


def test_the_layout_and_the_tokens_field_are_the_acquirers_choice():
    dialect = Dialect(token_field=120, layout={"4": {"data_enc": "b", "max_len": 6}})
    frame = dialect.frame(messages.request(HOLD, dialect))

    assert frame.endswith(b"840008tok_visa")
    assert b"000000\x00\x00\x00\x00\x04\x75" in frame


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"port": 0}, "a host and a port"),
        ({"port": "1"}, "port must be of type int"),
        ({"hots": "x"}, "'hots' is not one of"),
        ({"framing": "words"}, "framing is one of"),
        ({"token_field": 4}, "cannot carry the token"),
        ({"layout": {"129": {}}}, "no field '129'"),
        ({"constants": {"18": "1"}}, "field 18"),
        ({"terminal_ids": {"term_1": "far too long"}}, "field 41"),
        ({"header": "xyz"}, "hexadecimal"),
        ({"network_id_field": 2}, "cannot carry the network's id"),
        ({"network_id_field": 48}, "cannot carry the network's id"),
        ({"sign_off_codes": ["2"]}, "three digits"),
        ({"sign_off_codes": [2]}, "cannot be used"),
        ({"response_codes": {"void": {}}}, "an object for any of authorization"),
        ({"response_codes": {"refund": "85"}}, "an object for any of"),
        ({"response_codes": {"refund": {"5": "approved"}}}, "not two digits or capitals"),
        ({"response_codes": {"refund": {"85": "fine"}}}, "meaning of 85 is one of"),
        ({"response_codes": {"refund": {"00": "do_not_honor"}}}, "always an approval"),
        ({"response_codes": {"refund": {"10": "partly_approved"}}}, "only an authorization"),
    ],
)
def test_wrong_options_are_refused_with_their_cause(options, cause):
    with pytest.raises(ValidationError, match=cause):
        Dialect.read({"host": "127.0.0.1", "port": 1} | options)


@pytest.mark.parametrize(
    ("name", "reply", "kind"),
    [
        ("authorization", {"39": "08"}, Approved),
        ("authorization", {"39": "10"}, Declined),
        ("authorization", {}, Unknown),
        ("authorization", {"39": "68"}, Unknown),
        ("authorization", {"39": "96"}, Unknown),
        ("authorization", {"39": "90"}, NotSent),
        ("authorization", {"39": "91"}, Declined),
        ("authorization", {"39": "Q9"}, Declined),
        ("refund", {"39": "94"}, Unknown),
        ("completion", {"39": "94"}, Unknown),
        ("completion", {"39": "91"}, Unknown),
        ("reversal", {"39": "25"}, Approved),
        ("reversal", {"39": "30"}, Declined),
        ("repeated reversal", {"39": "94"}, Unknown),
        ("authorization", {"39": "10", "4": "000000000475"}, Declined),
        ("authorization", {"39": "00", "49": "978"}, Declined),
        ("completion", {"39": "00", "49": "978"}, Unknown),
    ],
)
def test_only_a_clear_reply_is_an_approval_or_a_decline(name, reply, kind):
    assert type(messages.read(CALLS[name], reply, DIALECT)) is kind


ALL_CODES = ["".join(each) for each in product(digits + ascii_uppercase, repeat=2)]
ASKED = CALLS | {
    "repeated completion": replace(CALLS["completion"], is_repeat=True),
    "refund's reversal": replace(CALLS["reversal"], original=CALLS["refund"].trace),
}


def answers_to(name):
    return {code: messages.read(ASKED[name], {"39": code}, DIALECT) for code in ALL_CODES}


@pytest.mark.parametrize(
    ("name", "approvals"),
    [
        ("authorization", "00 08 11"),
        ("increment", "00 08 11"),
        ("refund", "00 08 11 85"),
        ("completion", "00 08 11"),
        ("repeated completion", "00 08 11"),
        ("reversal", "00 21 25 76 79"),
        ("repeated reversal", "00 21 25 76 79"),
        ("refund's reversal", "00 25 76 79"),
    ],
)
def test_of_all_codes_only_these_approve_each_message(name, approvals):
    approved = [code for code, answer in answers_to(name).items() if type(answer) is Approved]

    assert approved == approvals.split()


@pytest.mark.parametrize("name", ASKED)
def test_a_code_that_may_have_moved_money_is_never_declined_without_a_reversal(name):
    doubtful = {"06", "09", "10", "16", "20", "21", "22", "26", "32", "68", "77", "85", "87"}
    doubtful |= {"91", "94", "96", "Q9"}
    declined = {
        code
        for code, answer in answers_to(name).items()
        if type(answer) is Declined and not answer.needs_reversal
    }

    assert not declined & doubtful


@pytest.mark.parametrize(
    ("entry_mode", "card", "advice"),
    [
        ("contactless", "mastercard 1234", "ask_for_pin"),
        ("contactless", "", "ask_for_pin"),
        ("contactless", "visa 1234", "try_less"),
        ("chip", "mastercard 1234", "try_less"),
    ],
)
def test_65_asks_a_tap_for_its_pin_unless_the_card_is_a_visa(entry_mode, card, advice):
    hold, reply = replace(HOLD, entry_mode=entry_mode), {"39": "65", "63": card}

    assert declines.ADVICE[messages.read(hold, reply, Dialect(card_field=63)).code] == advice


def test_a_hosts_own_meaning_holds_for_that_message_only():
    own = {"authorization": {"65": "limit_exceeded"}, "repeated_completion": {"94": "approved"}}
    dialect = Dialect.read({"host": "127.0.0.1", "port": 1, "response_codes": own})

    assert messages.read(HOLD, {"39": "65"}, dialect).code == "limit_exceeded"
    assert messages.read(ASKED["repeated completion"], {"39": "94"}, dialect).amount == 675
    assert type(messages.read(ASKED["completion"], {"39": "94"}, dialect)) is Unknown


def test_a_network_id_that_passes_for_a_card_number_is_kept():
    held = messages.read(HOLD, {"39": "00", "62": "378282246310005"}, Dialect(network_id_field=62))

    assert held.network_transaction_id == "378282246310005"


def test_field_90_names_the_institutions_that_the_original_named():
    dialect = Dialect(constants={"32": "400012", "33": "77"})

    assert messages.request(CALLS["reversal"], dialect)["90"][20:] == "00000400012" + "00000000077"


@pytest.mark.parametrize("code", ["04", "07", "12", "14", "15", "41", "43", "46", "57", "R0"])
def test_the_networks_never_retry_codes_are_never_retried(code):
    declined = messages.read(HOLD, {"39": code}, DIALECT)

    assert (declines.ADVICE[declined.code], declined.raw_code) == ("never_retry", code)


@pytest.mark.parametrize("code", ["05", "12", "19", "25", "30", "51"])
def test_refusing_the_repeat_of_a_completion_says_nothing_of_the_first(code):
    first = CALLS["completion"]
    repeat = replace(first, is_repeat=True)

    assert type(messages.read(first, {"39": code}, DIALECT)) is Declined
    assert messages.read(repeat, {"39": code}, DIALECT) == Unknown(code)


@pytest.mark.parametrize("kind", ["increment", "capture", "cancel"])
def test_a_hosts_short_rrn_goes_back_to_it_padded(kind):
    held = messages.read(HOLD, {"39": "00", "37": "12345678    "}, DIALECT)

    frame = DIALECT.frame(messages.request(traced(kind, 2, held.provider_ref), DIALECT))

    assert b"12345678    " in frame
