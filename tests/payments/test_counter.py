"""Partial approvals, sales, tabs, offline sales, receipts, and what a crashed reader needs."""

from datetime import timedelta
from urllib.parse import quote

import pytest
from django.apps import apps

from core.db.sql import execute
from merchants.access.keys import issue_key
from merchants.models import Merchant
from payments.models import Payment
from tests.support.books import failed_checks
from tests.support.factories import StoreFactory, member
from tests.support.point_of_sale import Caller, PointOfSale, calls, ok, problem


def listed(pos, query):
    return ok(pos.get(f"/v1/merchants/{pos.store.id}/payments?{query}"))


def test_a_partial_approval_takes_no_tip_and_a_second_card_pays_the_rest(pos):
    half = pos.held(1000, "tok_partial", allow_partial=True, reference="bill 7")
    assert (half["amount"], half["amount_authorized"]) == (1000, 500)
    assert problem(pos.capture(half, tip=1)) == (422, "amount_too_large")
    assert problem(pos.raise_hold(half, 900)) == (422, "amount_too_large")
    pos.capture(half)
    pos.sold(500, tip=100, reference="bill 7")
    pos.sold(300, reference="bill 8")

    bill = listed(pos, "reference=bill+7")

    assert len(bill["results"]) == 2
    assert bill["totals"] == {"held": 0, "captured": 1100, "tips": 100, "refunded": 0}


def test_a_sale_holds_and_captures_its_total_in_one_call(pos, banks):
    sale = ok(pos.sale(875, tip=400), 201)

    assert (sale["state"], sale["amount_captured"], sale["tip"]) == ("captured", 875, 400)
    assert calls(pos.read(sale)) == [("authorize", "success"), ("capture", "success")]
    assert banks.books() == {"captured": 875}
    assert problem(pos.sale(100, tip=100)) == (400, "invalid_request")
    assert problem(pos.sale(6000, tip=5500)) == (422, "amount_too_large")
    assert not failed_checks()


def test_a_partly_approved_sale_takes_what_was_approved_and_no_tip(pos):
    sale = ok(pos.sale(1000, "tok_partial", tip=200, allow_partial=True), 201)

    assert (sale["amount_captured"], sale["tip"]) == (500, 0)


def test_a_sale_whose_capture_cannot_be_sent_is_never_left_as_a_hold(pos, wire, banks, recover):
    wire.script("arrives", "refused")
    assert problem(pos.sale(500, key="k")) == (504, "outcome_unknown")

    recover(seconds=10)

    assert banks.books() == {"captured": 500}
    assert ok(pos.sale(500, key="k"), 201)["state"] == "captured"


def test_a_raised_tab_is_the_base_that_the_tip_counts_from(pos, banks):
    tab = pos.held(2000)
    assert ok(pos.raise_hold(tab, 8000))["amount_authorized"] == 8000
    assert problem(pos.raise_hold(tab, 8000)) == (400, "invalid_request")
    assert problem(pos.raise_hold(tab, 10**7)) == (402, "risk_blocked")

    assert ok(pos.capture(tab, amount=9000))["tip"] == 1000
    assert banks.books() == {"captured": 9000}
    assert not failed_checks()


def test_a_declined_raise_leaves_the_tab_as_it_was(pos):
    tab = pos.held(2000, "tok_no_increment")

    assert problem(pos.raise_hold(tab, 8000)) == (402, "card_declined")
    assert ok(pos.capture(tab))["amount_captured"] == 2000


@pytest.fixture
def forward(pos, clock):
    def send(amount=500, token="tok_visa", age=timedelta(days=1), **body):
        taken_at = (clock.now().replace(second=0, microsecond=0) - age).isoformat()
        return pos.sale(amount, token, "/v1/offline_sales", **{"taken_at": taken_at} | body)

    return send


def test_an_offline_sale_keeps_its_own_time_and_takes_the_date_it_is_forwarded(forward):
    sale = ok(forward(tip=100), 201)

    assert (sale["taken_at"], sale["business_date"]) == ("2026-06-01T19:00:00Z", "2026-06-02")
    assert (sale["state"], sale["kind"], sale["tip"]) == ("captured", "offline", 100)


@pytest.mark.parametrize("fate", ["reply lost", "refused"])
def test_recovery_sees_an_offline_sale_through(forward, wire, banks, recover, fate):
    wire.script(fate)
    assert forward(tip=100).status_code in (503, 504)

    recover(minutes=5)

    assert (Payment.objects.get().tip, banks.books()) == (100, {"captured": 500})


@pytest.mark.parametrize("taken_at", ["2026-06-01T12:00:00", "2026-06-01"])
def test_an_offline_sales_time_must_be_unambiguous(forward, taken_at):
    assert forward(taken_at=taken_at).json()["errors"][0]["pointer"] == "/taken_at"


def test_offline_sales_that_are_declined_or_over_a_cap_are_listed_for_the_owner(
    client, store, pos, forward
):
    Merchant.objects.update(max_offline_total=1000)
    approved = ok(forward(600), 201)
    refused = [
        forward(100, "tok_declined"),
        forward(20_001),
        forward(age=timedelta(days=4)),
        forward(),
    ]
    online = pos.hold(token="tok_declined").json()
    client.force_login(member(store))

    page = client.get("/portal/declined-offline/").text

    codes = [response.json()["decline_code"] for response in refused]
    assert codes == ["insufficient_funds", "offline_amount", "offline_age", "offline_total"]
    assert all(response.json()["payment_id"] in page for response in refused)
    assert not any(each["payment_id"] in page for each in (approved, online))


@pytest.mark.parametrize("reference", [{}, {"reference": "bill 7"}])
def test_a_declined_offline_sale_is_listed_once_until_it_is_paid_under_a_new_key(
    client, store, forward, reference
):
    Merchant.objects.update(max_offline_total=100)
    retried, another = ok(forward(**reference), 402), ok(forward(reference="bill 8"), 402)
    again = ok(forward(reference="bill 8"), 402)
    Merchant.objects.update(max_offline_total=1000)
    ok(forward(**reference), 201)
    client.force_login(member(store))

    page = client.get("/portal/declined-offline/").text

    assert retried["payment_id"] not in page
    assert sum(each["payment_id"] in page for each in (another, again)) == 1


def test_a_payment_has_what_its_receipt_needs(pos):
    held = pos.held(entry_mode="chip", application_id="A0000000031010")

    receipt = held["receipt"]
    assert (receipt["entry_mode"], receipt["application_id"]) == ("chip", "A0000000031010")
    assert (len(receipt["approval_code"]), len(receipt["retrieval_reference"])) == (6, 12)
    assert held["terminal_id"] == pos.terminal.id


@pytest.mark.parametrize("token", ["tok_visa", "tok_declined"])
def test_chip_data_goes_to_the_bank_and_back_and_is_kept_nowhere(pos, wire, caplog, token):
    caplog.set_level("DEBUG")
    sent = "9F2608C2C12B098F3DA6E35A084111111111111111"

    reply = pos.sale(token=token, chip_data=sent)["Chip-Data"]

    tables = [model._meta.db_table for model in apps.get_models()]
    stored = str([execute(f"SELECT row::text FROM {table} row") for table in tables])
    assert wire.sent[0].chip_data == sent
    assert not any(each in stored + caplog.text + repr(wire.sent) for each in (sent, reply))


@pytest.mark.parametrize(
    ("token", "retryable", "advice"),
    [
        ("tok_declined", True, "try_less"),
        ("tok_needs_pin", True, "ask_for_pin"),
        ("tok_stolen", False, "never_retry"),
    ],
)
def test_a_decline_says_whether_another_try_can_help(pos, token, retryable, advice):
    decline = pos.hold(token=token).json()

    assert (decline["retryable"], decline["advice"]) == (retryable, advice)


def test_a_register_looks_up_its_keys_without_touching_the_bank(pos, wire):
    def look_up(key, who=pos):
        return who.get(f"/v1/requests?idempotency_key={quote(key)}")

    held = pos.held(key="a/b c")
    pos.capture(held)
    pos.hold(token="tok_lost_hold", key="lost")
    pos.cancel_by_key("barred")
    wire.sent.clear()

    found = ok(look_up("a/b c"))
    assert (found["status"], found["answer"], found["payment"]["state"]) == (201, held, "captured")
    assert [ok(look_up(key))["outcome"] for key in ("lost", "barred")] == ["pending", "released"]
    assert problem(look_up("new")) == problem(look_up("lost", PointOfSale(StoreFactory())))
    assert wire.sent == []


def test_the_list_filters_by_terminal_and_employee(pos):
    other = PointOfSale(pos.store)
    mine, theirs = pos.held(employee="e1"), other.held(employee="e2")

    assert listed(pos, f"terminal_id={other.terminal.id}")["results"] == [theirs]
    assert listed(pos, "employee=e1")["results"] == [mine]


def test_a_key_tells_which_store_and_terminal_it_belongs_to(pos, store):
    me = ok(pos.get("/v1/me"))

    assert (me["merchant_id"], me["terminal_id"]) == (store.id, pos.terminal.id)
    assert me["offline"] == {"max_amount": 20_000, "max_total": 10**6, "max_age_seconds": 259_200}
    assert ok(Caller(issue_key(store)).get("/v1/me"))["terminal_id"] is None


def test_an_offline_sale_that_till_refuses_always_leaves_a_record(pos, forward):
    from_the_future = forward(age=timedelta(days=-2)).json()
    Merchant.objects.update(status="suspended")

    payments = [pos.read(each) for each in (from_the_future, forward().json())]

    assert [each["decline_code"] for each in payments] == ["offline_clock", "store_suspended"]


def test_a_look_up_says_when_nothing_will_happen_without_a_repeat(pos, wire):
    held = pos.held()
    wire.script("refused")
    pos.raise_hold(held, 900, key="k")

    assert outcome(pos, "k") == "not_sent"


def outcome(pos, key):
    return ok(pos.get(f"/v1/requests?idempotency_key={key}"))["outcome"]


def test_a_look_up_calls_pending_the_capture_that_till_will_make_on_expiry(pos, wire):
    held = pos.held()
    wire.script("refused", "refused")
    assert [pos.capture(held, key=key).status_code for key in "ab"] == [503, 503]

    assert [outcome(pos, key) for key in "ab"] == ["not_sent", "pending"]


def test_a_cancel_that_till_has_promised_comes_before_any_capture(pos, wire, banks, recover):
    held = pos.held(2000)
    wire.script("reply lost")
    assert pos.raise_hold(held, 3000, key="r").status_code == 504
    assert problem(pos.cancel(held, key="x")) == (409, "request_in_progress")
    ok(pos.raise_hold(held, 3000, key="r"))

    assert outcome(pos, "x") == "pending"
    assert problem(pos.capture(held)) == (409, "invalid_state")
    assert problem(pos.raise_hold(held, 4000)) == (409, "invalid_state")
    recover(seconds=1)

    assert (pos.read(held)["state"], banks.books()) == ("cancelled", {})


@pytest.mark.parametrize("token", ["tok_visa", "tok_partial"])
def test_the_audit_agrees_with_a_one_call_sale_that_has_a_tip(pos, token):
    ok(pos.sale(1000, token, tip=100, allow_partial=True), 201)

    assert not failed_checks()
