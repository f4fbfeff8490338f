"""Sales, refunds and traces at the sandbox's ISO 8583 host."""

from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from django.utils import timezone

from acquirers.connectors.iso8583.connector import IsoConnector
from acquirers.gateway import traces
from acquirers.models import Acquirer
from core.db.sql import execute
from payments.models import Attempt
from tests.support.faults import at
from tests.support.iso import names
from tests.support.point_of_sale import ok


def test_a_sale_with_a_large_tip_and_a_refund_reaches_the_banks_books(pos, banks, sent, night):
    sold = pos.sold(475, tip=200)
    ok(pos.refund(sold, 75), 201)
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


def test_the_trace_is_committed_before_the_message_is_sent(pos, sent):
    stored = []
    with at(IsoConnector, "send", before=lambda: stored.append(Attempt.objects.get())):
        pos.held()

    [attempt], [message] = stored, sent
    assert (message["11"], message["37"], message["7"]) == (
        f"{attempt.stan:06}",
        attempt.rrn,
        f"{attempt.traced_at:%m%d%H%M%S}",
    )


def test_the_stan_wraps_past_zero_and_is_never_shared():
    def take(_):
        try:
            return traces.next_trace_numbers(timezone.now())
        finally:
            connection.close()

    execute("SELECT setval('trace_numbers', 999999 * 7 - 20)")
    with ThreadPoolExecutor(8) as pool:
        stans, rrns = zip(*pool.map(take, range(40)), strict=True)

    assert sorted(stans) == [*range(1, 21), *range(999_980, 1_000_000)]
    assert len(set(rrns)) == 40


def test_a_token_that_no_message_can_carry_is_declined_and_not_sent(pos, banks):
    summit = Acquirer.objects.get(pk="summit")
    summit.options["layout"] = {"48": {"max_len": 10}}
    summit.save()

    assert ok(pos.hold(token="tok_visa__1"), 402)["decline_code"] == "invalid_token"
    assert banks.books("tok_visa__1") == {}


def test_options_that_name_no_network_id_or_institution_still_trade(pos, banks):
    summit = Acquirer.objects.get(pk="summit")
    kept = ("host", "port", "payment_id_field", "card_field", "partial_constants")
    summit.options = {name: summit.options[name] for name in kept}
    summit.save()

    ok(pos.cancel(pos.held()))
    ok(pos.refund(pos.sold(), 75), 201)

    assert banks.books() == {"captured": 475, "refunded": 75}


def test_a_sale_goes_through_when_the_host_signs_off_in_the_middle(pos, banks):
    assert pos.sold(token="tok_visa__signs_off")["state"] == "captured"
    assert banks.books("tok_visa__signs_off") == {"captured": 475}
