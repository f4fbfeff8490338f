"""Any order of requests, repeats, network faults and waits leaves three sets of books agreeing."""

from collections import Counter
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    initialize,
    rule,
    run_state_machine_as_test,
)

from acquirers.gateway import health
from payments.models import Payment
from tests.support.books import failed_checks
from tests.support.factories import StoreFactory
from tests.support.point_of_sale import PointOfSale

FATES = st.lists(st.sampled_from(["arrives", "reply lost", "delayed", "refused"]), max_size=2)
TOKENS = st.sampled_from(["tok_visa", "tok_visa", "tok_declined", "tok_no_increment"])
TRAITS = [
    {},
    {"bars_cancelled_keys": False},
    {"remembers_declines": False},
    {"reverses": True, "bars_cancelled_keys": False},
    {"acquirer": "summit"},
    {"acquirer": "summit", "bars_cancelled_keys": False},
]


class Register(RuleBasedStateMachine):
    taps = Bundle("taps")

    def __init__(self, banks, wire, recover, night, primary):
        super().__init__()
        self.banks, self.wire, self.recover, self.night = banks, wire, recover, night
        [backup] = {"harbor", "summit"} - {primary}
        self.pos = PointOfSale(
            StoreFactory(with_route__primary_id=primary, with_route__backup_id=backup)
        )
        self.requests, self.answers = [], {}

    def ask(self, tap, kind, send, fates):
        """Send a new request, under a key of its own."""
        key = tap["key"] if kind == "tap" else str(uuid4())
        self.requests.append((tap, kind, key, send))
        self.repeat(len(self.requests) - 1, fates)

    @rule(which=st.integers(-3, -1), fates=FATES)
    def repeat(self, which, fates):
        tap, _, key, send = self.requests[which % len(self.requests)]
        self.wire.script(*fates)
        response = send(key=key)
        self.wire.script()
        assert response.status_code in (200, 201, 402, 404, 409, 422, 503, 504)
        if payment_id := response.json().get("payment_id"):
            tap.update(payment_id=payment_id, hold_id=payment_id.replace("pay_", "hold_"))
        if key in self.answers:
            assert response.content == self.answers[key].content
        elif response.status_code in (200, 201, 402):
            self.answers[key] = response

    @initialize(target=taps, fates=FATES)
    def first_tap(self, fates):
        return self.tap("tok_visa", "/v1/holds", fates)

    @rule(target=taps, token=TOKENS, path=st.sampled_from(["/v1/holds", "/v1/sales"]), fates=FATES)
    def tap(self, token, path, fates):
        token = f"{token}__{uuid4()}"
        tap = {"key": token, "payment_id": "none", "hold_id": "none"}
        self.ask(tap, "tap", lambda key: self.pos.sale(500, token, path, key=key), fates)
        return tap

    @rule(tap=taps, tip=st.sampled_from([0, 400]), fates=FATES)
    def capture(self, tap, tip, fates):
        self.ask(tap, "capture", lambda key: self.pos.capture(tap, tip=tip, key=key), fates)

    @rule(tap=taps, amount=st.sampled_from([200, 500]), fates=FATES)
    def refund(self, tap, amount, fates):
        self.ask(tap, "refund", lambda key: self.pos.refund(tap, amount, key=key), fates)

    @rule(tap=taps, fates=FATES)
    def cancel(self, tap, fates):
        self.ask(tap, "cancel", lambda key: self.pos.cancel_by_key(tap["key"], key=key), fates)

    @rule(seconds=st.sampled_from([6, 130, 400]), fates=FATES)
    def wait(self, seconds, fates):
        if seconds > 130:  # No request is later than the bank's longest delay.
            self.wire.deliver_delayed()
        self.wire.script(*fates)
        self.recover(seconds=seconds)
        self.wire.script()
        self.wire.deliver_delayed()

    def teardown(self):
        self.wire.deliver_delayed()
        for hours in (1, 9, 1):
            self.recover(hours=hours)
        self.night.passes()
        for acquirer in ("harbor", "summit"):
            health.take_back(acquirer)
        told, unheard = Counter(), set()
        for tap, kind, key, _ in self.requests:
            saved = self.pos.get(f"/v1/requests?idempotency_key={key}").json()
            if saved.get("status") == 201 and kind == "refund":
                told[tap["key"], "refunded"] += saved["answer"]["amount"]
            elif saved.get("status") in (200, 201):
                told[tap["key"], "captured"] += saved["answer"].get("amount_captured", 0)
            elif kind == "capture" and saved.get("outcome") == "not_sent":
                unheard.add(tap["key"])
        for payment in Payment.objects.filter(merchant=self.pos.store):
            books = Counter(self.banks.books(payment.token))
            captured, refunded = told[payment.token, "captured"], told[payment.token, "refunded"]
            changes = payment.attempts.exclude(type="inquire").order_by("-number")
            last_two = list(changes.values_list("purpose", "status")[:2])
            if payment.token in unheard and last_two == [("capture", "success"), ("tip", "failed")]:
                captured = captured or 500  # On expiry, the bill without its refused tip.
            assert captured == payment.amount_captured == books["captured"] == books["filed_sales"]
            assert (
                refunded == payment.amount_refunded == books["refunded"] == books["filed_refunds"]
            )
            assert (books["open_holds"], payment.recover_at) == (0, None)
        assert not failed_checks()


@pytest.mark.slow
@pytest.mark.parametrize("traits", TRAITS, ids=str)
def test_registers_till_and_the_banks_always_end_up_agreeing(banks, wire, recover, night, traits):
    banks.behaves(**{"bars_cancelled_keys": True} | traits)
    primary = traits.get("acquirer", "harbor")
    seeded = settings(
        derandomize=True,
        max_examples=20,
        stateful_step_count=20,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )

    run_state_machine_as_test(
        lambda: Register(banks, wire, recover, night, primary), settings=seeded
    )
