"""The pretend Stripe, as Stripe's own SDK sees it."""

from io import BytesIO

import pytest
import stripe

from sandbox.bank import quirks
from sandbox.client import wait_for
from tests.support.banks import ACCOUNTS

STORE, READER = "store", ACCOUNTS["stripe"]["reader"]


def client_of(banks, key=ACCOUNTS["stripe"]["api_key"]):
    url = f"{banks.sandbox_url}/stripe"
    addresses = dict.fromkeys(("api", "files", "connect", "meter_events"), url)
    return stripe.StripeClient(key, base_addresses=addresses, max_network_retries=0).v1


@pytest.fixture
def api(banks):
    banks.add_reader(STORE, "stripe")
    return client_of(banks)


def new_intent(api, **order):
    usual = {"amount": 1000, "currency": "usd", "capture_method": "manual"}
    order = usual | {"allowed_payment_method_types": ["card_present"]} | order
    return api.payment_intents.create(order).id


def process(api, intent, **config):
    order = {"payment_intent": intent, "process_config": config}
    return api.terminal.readers.process_payment_intent(READER, order)


def hold(api, banks, token="tok_visa", *, tip=0, **order):
    process(api, intent := new_intent(api, **order), skip_tipping=not tip)
    assert banks.tap(STORE, token, tip=tip)
    return intent


def sale(api, banks, token="tok_visa"):
    return api.payment_intents.capture(hold(api, banks, token)).id


def code_of(call, *arguments):
    with pytest.raises(stripe.StripeError) as refusal:
        call(*arguments)
    return refusal.value.code


def events(banks):
    """Each is verified by the SDK."""
    secret = ACCOUNTS["stripe"]["webhook_secret"]
    return [
        stripe.Webhook.construct_event(each["body"], each["headers"]["Stripe-Signature"], secret)
        for each in banks.collect_webhooks("stripe")
    ]


def action(api):
    return api.terminal.readers.retrieve(READER).action


def rows(api, payout):
    page = api.balance_transactions.list({"payout": payout, "limit": 2})
    return [(each.type, each.amount, each.fee) for each in page.auto_paging_iter()][::-1]


def test_a_tap_holds_the_amount_with_its_tip_and_is_announced(api, banks):
    name = hold(api, banks, tip=150)

    intent = api.payment_intents.retrieve(name, {"expand": ["latest_charge"]})
    assert (intent.status, intent.amount_capturable) == ("requires_capture", 1150)
    assert intent.amount_details.tip.amount == 150
    assert intent.latest_charge.payment_method_details.card_present.brand == "visa"
    assert action(api).status == "succeeded"
    assert events(banks)[-1].type == "terminal.reader.action_succeeded"
    assert banks.books() == {"open_holds": 1}


def test_a_customer_who_is_not_asked_for_a_tip_gives_none(api, banks):
    process(api, name := new_intent(api), skip_tipping=True)
    banks.tap(STORE, tip=150)

    assert api.payment_intents.retrieve(name).amount == 1000


@pytest.mark.parametrize(
    ("token", "code"),
    [
        ("tok_declined", "insufficient_funds"),
        ("tok_stolen", "stolen_card"),
        ("tok_needs_pin", "online_or_offline_pin_required"),
        ("tok_partial", "insufficient_funds"),
        ("tok_interac", "card_not_supported"),
    ],
)
def test_a_decline_fails_the_action_and_leaves_the_intent_payable(api, banks, token, code):
    intent = api.payment_intents.retrieve(hold(api, banks, token))

    assert intent.status == "requires_payment_method"
    assert intent.last_payment_error.decline_code == code
    assert action(api).failure_code == "card_declined"
    assert banks.books(token) == {}


def test_a_reader_that_loses_its_reply_reports_a_failure_although_the_card_is_held(api, banks):
    name = hold(api, banks, "tok_lost_hold")

    assert action(api).failure_code == "connection_error"
    assert api.payment_intents.retrieve(name).status == "requires_capture"


def test_interac_is_charged_at_once_and_never_refunded_from_afar(api, banks):
    name = hold(
        api,
        banks,
        "tok_interac",
        allowed_payment_method_types=["card_present", "interac_present"],
        capture_method="automatic",
        payment_method_options={"card_present": {"capture_method": "manual_preferred"}},
    )

    with pytest.raises(stripe.InvalidRequestError, match="in person"):
        api.refunds.create({"payment_intent": name})
    assert banks.books("tok_interac") == {"captured": 1000}


@pytest.mark.parametrize(
    ("condition", "code", "state"),
    [
        ("is_offline", "terminal_reader_offline", "idle"),
        ("is_busy", "terminal_reader_busy", "idle"),
        ("is_silent", "terminal_reader_timeout", "waiting"),
    ],
)
def test_only_a_timeout_may_still_have_reached_the_reader(api, banks, condition, code, state):
    banks.change_reader(STORE, **{condition: True})

    assert code_of(process, api, new_intent(api)) == code
    assert banks.screen(STORE)["state"] == state


def test_a_waiting_payment_can_be_replaced_or_cancelled_until_a_card_is_presented(
    api, banks, monkeypatch
):
    monkeypatch.setattr(quirks, "LATE_SECONDS", 0.5)
    process(api, new_intent(api))
    process(api, second := new_intent(api, amount=2000))
    assert banks.screen(STORE)["amount"] == 2000
    assert api.terminal.readers.cancel_action(READER).action is None
    assert not banks.tap(STORE)

    process(api, second)
    banks.tap(STORE, "tok_late_hold")

    assert code_of(api.terminal.readers.cancel_action, READER) == "terminal_reader_busy"
    wait_for(lambda: action(api).status == "succeeded", "the issuer")
    assert code_of(process, api, second) == "intent_invalid_state"


def test_an_intent_cancelled_behind_the_reader_takes_no_money(api, banks):
    process(api, name := new_intent(api))
    api.payment_intents.cancel(name)

    assert banks.tap(STORE)
    assert (action(api).status, banks.books()) == ("failed", {})


def test_the_cancel_button_is_there_only_if_it_is_asked_for(api, banks):
    process(api, name := new_intent(api))
    assert not banks.press_cancel(STORE)

    process(api, name, enable_customer_cancellation=True)
    assert banks.press_cancel(STORE)
    assert action(api).failure_code == "customer_canceled"


def test_a_reader_joins_the_account_by_its_code_which_works_once(api, banks):
    banks.add_reader("other", "stripe", reader="tmr_New", registration_code="sepia-cerulean-aqua")
    location = api.terminal.locations.list().data[0].id
    order = {"registration_code": "sepia-cerulean-aqua", "location": location, "label": "Bar"}
    assert [each.id for each in api.terminal.readers.list()] == [READER]

    assert api.terminal.readers.create(order).id == "tmr_New"
    assert api.terminal.readers.retrieve("tmr_New").label == "Bar"
    with pytest.raises(stripe.InvalidRequestError, match="registration code"):
        api.terminal.readers.create(order)


def test_a_simulated_reader_takes_a_test_card(api, banks):
    place = api.terminal.locations.create({"display_name": "Lab", "address": {"country": "US"}})
    order = {"registration_code": "simulated-wpe", "location": place.id}
    reader, name = api.terminal.readers.create(order).id, new_intent(api)
    api.terminal.readers.process_payment_intent(reader, {"payment_intent": name})

    api.test_helpers.terminal.readers.present_payment_method(reader, {"amount_tip": 25})

    assert api.payment_intents.retrieve(name).amount_capturable == 1025


def test_it_enforces_what_may_be_raised_captured_and_refunded(api, banks):
    options = {"card_present": {"request_incremental_authorization_support": True}}
    name, intents = hold(api, banks, payment_method_options=options), api.payment_intents

    assert intents.increment_authorization(name, {"amount": 2000}).amount_capturable == 2000
    assert code_of(intents.capture, name, {"amount_to_capture": 7001}) == "amount_too_large"
    assert intents.capture(name, {"amount_to_capture": 7000}).amount_received == 7000
    assert code_of(intents.cancel, name) == "payment_intent_unexpected_state"
    assert api.refunds.create({"payment_intent": name, "amount": 6000}).status == "succeeded"
    with pytest.raises(stripe.InvalidRequestError):
        api.refunds.create({"payment_intent": name, "amount": 1001})
    assert banks.books() == {"captured": 7000, "refunded": 6000}


def test_a_capture_adds_to_the_intents_metadata(api, banks):
    name = hold(api, banks, metadata={"first": "1"})

    api.payment_intents.capture(name, {"metadata": {"second": "2"}})

    assert api.payment_intents.retrieve(name).metadata.to_dict() == {"first": "1", "second": "2"}


def test_a_sale_that_asked_for_a_tip_on_the_reader_cannot_be_overcaptured(api, banks):
    process(api, name := new_intent(api))
    banks.tap(STORE, tip=0)

    assert code_of(api.payment_intents.capture, name, {"amount_to_capture": 1001}) == (
        "amount_too_large"
    )


def test_a_key_replays_a_lost_reply_and_refuses_other_parameters(api, banks):
    name, key = hold(api, banks, "tok_lost_capture"), {"idempotency_key": "k"}
    with pytest.raises(stripe.APIConnectionError):
        api.payment_intents.capture(name, {"amount_to_capture": 900}, key)

    again = api.payment_intents.capture(name, {"amount_to_capture": 900}, key)

    assert again.last_response.headers["Idempotent-Replayed"] == "true"
    with pytest.raises(stripe.IdempotencyError):
        api.payment_intents.capture(name, {"amount_to_capture": 800}, key)
    assert banks.books("tok_lost_capture") == {"captured": 900}


def test_a_token_pays_without_a_reader_and_is_found_by_its_metadata(api, banks):
    order = {"allowed_payment_method_types": ["card"], "confirm": True}
    name = new_intent(api, payment_method="tok_visa", metadata={"key": "k1"}, **order)
    with pytest.raises(stripe.CardError) as declined:
        new_intent(api, payment_method="tok_stolen", **order)

    assert declined.value.error.decline_code == "stolen_card"
    found = api.payment_intents.search({"query": "metadata['key']:'k1'"})
    assert [each.id for each in found] == [name]


def test_a_payout_is_its_rows_less_their_fees(api, banks):
    api.refunds.create({"payment_intent": sale(api, banks), "amount": 300})
    sale(api, banks, "tok_settle_short")
    sale(api, banks, "tok_settle_missing")
    assert api.balance.retrieve().available[0].amount == 1539

    (payout,) = banks.close_batches()["stripe"]

    assert rows(api, payout) == [
        ("charge", 1000, 32),
        ("refund", -300, 0),
        ("charge", 900, 29),
        ("payout", -1539, 0),
    ]
    assert api.payouts.retrieve(payout).amount == 1539
    assert "payout.reconciliation_completed" in [each.type for each in events(banks)]
    filed = {"filed_sales": 1000, "filed_refunds": 300}
    assert banks.books() == {"captured": 1000, "refunded": 300, **filed}
    assert banks.close_batches()["stripe"] == []


def test_a_manual_payout_draws_on_the_balance_and_is_a_row_of_the_next_automatic_one(api, banks):
    sale(api, banks)
    with pytest.raises(stripe.InvalidRequestError, match="does not cover"):
        api.payouts.create({"amount": 969, "currency": "usd"})

    drawn = api.payouts.create({"amount": 900, "currency": "usd"})

    assert (drawn.automatic, drawn.reconciliation_status) == (False, "not_applicable")
    swept = rows(api, *banks.close_batches()["stripe"])
    assert swept == [("charge", 1000, 32), ("payout", -900, 0), ("payout", -68, 0)]


def test_a_refund_that_fails_late_comes_back_in_the_next_payout(api, banks):
    refund = api.refunds.create({"payment_intent": sale(api, banks)}).id
    banks.close_batches()

    assert banks.fail_refunds("tok_visa") == [refund]

    assert events(banks)[-1].type == "refund.failed"
    assert rows(api, *banks.close_batches()["stripe"])[0] == ("refund_failure", 1000, 0)
    assert banks.books() == {"captured": 1000, "filed_sales": 1000}


def test_evidence_wins_a_dispute_and_closing_loses_one(api, banks):
    sale(api, banks, "tok_chargeback")
    banks.close_batches()
    sale(api, banks)
    (conceded,) = banks.dispute("tok_visa")
    fought = api.disputes.list({"created": {"gte": 1}}).data[-1].id
    file = BytesIO(b"%PDF")
    file.name = "receipt.pdf"
    upload = api.files.create({"purpose": "dispute_evidence", "file": file})

    api.disputes.update(fought, {"evidence": {"receipt": upload.id}, "submit": True})
    api.disputes.close(conceded)

    won = api.disputes.retrieve(fought)
    assert (won.status, [each.net for each in won.balance_transactions]) == ("won", [-2500, 1000])
    assert api.disputes.retrieve(conceded).status == "lost"
    assert upload.size == 4


def test_it_wants_its_key_and_can_be_taken_down(api, banks):
    with pytest.raises(stripe.AuthenticationError):
        client_of(banks, "sk_test_other").balance.retrieve()
    banks.set("stripe", mode="down")
    with pytest.raises(stripe.APIError):
        api.balance.retrieve()


def undeclared(value, path=""):
    """The members of an object that the SDK's types, which follow Stripe's OpenAPI file, do not
    have, and the values that are not in their enums."""
    if isinstance(value, list):
        return {fault for each in value for fault in undeclared(each, path)}
    if not isinstance(value, stripe.StripeObject):
        return set()
    declared, faults = type(value).__annotations__, set()
    for name in value.to_dict():
        member, hint = value[name], str(declared.get(name))
        is_outside_enum = isinstance(member, str) and "Literal" in hint and repr(member) not in hint
        if is_outside_enum or (name not in declared and type(value) is not stripe.StripeObject):
            faults.add(f"{path}.{name}")
        faults |= undeclared(member, f"{path}.{name}")
    return faults


def test_its_objects_have_only_the_members_and_values_that_stripes_types_declare(api, banks):
    for token in ("tok_declined", "tok_lost_hold"):
        hold(api, banks, token, tip=100)
    new_intent(api, allowed_payment_method_types=["card"], confirm=True, payment_method="tok_visa")
    api.refunds.create({"payment_intent": sale(api, banks)})
    banks.fail_refunds("tok_visa")
    banks.dispute("tok_visa")
    sale(api, banks, "tok_settle_rejected")
    banks.close_batches()

    objects = [
        *events(banks),
        *api.payment_intents.list({"expand": ["data.latest_charge"]}),
        *api.balance_transactions.list({"expand": ["data.source"]}),
        *api.terminal.locations.list(),
        api.balance.retrieve(),
    ]

    assert len(objects) > 30
    assert undeclared(objects) == set()
