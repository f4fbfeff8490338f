"""`till check_acquirer ID --trade`, on the sandbox's Stripe and Adyen. No worker runs."""

import signal
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from urllib3 import HTTPConnectionPool

from acquirers import reader_assignments
from acquirers.connectors.stripe.readers import StripeReaders
from acquirers.models import Acquirer
from acquirers.protocol import TryLater
from core.db import restores
from inbox import handlers
from operations.trial import console
from operations.trial.register import Register
from payments.lookup import long_polls
from payments.models import Payment
from tests.support.banks import ACCOUNTS
from tests.support.books import failed_checks, open_exceptions
from tests.support.factories import StoreFactory, TerminalFactory

at_both = pytest.mark.parametrize("protocol", ["stripe", "adyen"])
at_adyen = pytest.mark.parametrize("protocol", ["adyen"])
at_stripe = pytest.mark.parametrize("protocol", ["stripe"])


class Counter:
    """A store with a paired reader. It is also the command's clock: in each of the command's
    pauses, time leaps, the next of `deeds` is done, and webhooks are delivered."""

    def __init__(self, banks, clock, protocol):
        self.banks, self.clock, self.protocol = banks, clock, protocol
        self.acquirer = banks.add_acquirer(protocol)
        self.terminal = self.add_store()
        self.store = self.terminal.merchant
        self.deeds, self.gets_webhooks, self.output = [], True, StringIO()

    def add_store(self, **reader):
        currency = ACCOUNTS[self.protocol]["currency"]
        store = StoreFactory(with_route__primary_id=self.acquirer.id, currency=currency)
        terminal = TerminalFactory(merchant=store)
        reference = self.banks.add_reader(store.id, self.protocol, **reader)
        who = {"by": "staff", "is_staff": True, "now": self.clock.now()}
        reader_assignments.pair(terminal, acquirer=self.acquirer, reference=reference, **who)
        return terminal

    def monotonic(self):
        return self.clock.now().timestamp()

    def sleep(self, seconds):
        self.clock.advance(seconds=14)
        if self.deeds:
            self.deeds.pop(0)()
        if self.gets_webhooks:
            self.banks.deliver(self.acquirer)

    def tap(self, token="tok_visa", tip=0):
        return lambda: self.banks.tap(self.store.id, token, tip=tip)

    def trade(self, *deeds, options=()):
        self.deeds = list(deeds)
        call_command("check_acquirer", self.acquirer.id, "--trade", *options, stdout=self.output)
        return self.output.getvalue()

    def fails(self, *deeds, options=(), status=1):
        with pytest.raises(CommandError) as error:
            self.trade(*deeds, options=options)
        assert error.value.returncode == status
        return str(error.value)


@pytest.fixture
def counter(banks, clock, protocol, monkeypatch):
    counter = Counter(banks, clock, protocol)
    monkeypatch.setattr(console, "time", counter)
    monkeypatch.setattr(long_polls.CALLS, "wait", lambda *_: False)  # No webhook comes meanwhile.
    yield counter
    assert not failed_checks()


@pytest.fixture
def physical(monkeypatch):
    monkeypatch.setattr(StripeReaders, "simulate_tap", lambda *_, **__: False)


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def sale():
    payment = Payment.objects.get()
    return payment.state, payment.amount_captured, payment.tip


@at_stripe
def test_a_simulated_reader_is_shown_its_card_and_tip_by_the_command(counter, banks):
    output = counter.trade()

    assert "Till has presented a test card" in output
    assert "were verified: terminal.reader.action_succeeded." in output
    assert output.endswith("stripe took, tipped, captured and refunded a sale.\n")
    assert sale() == ("refunded", 1200, 200)
    assert banks.books() == {"captured": 1200, "refunded": 1200}


@at_both
def test_a_person_is_asked_to_tap_and_the_sale_settles_from_the_payout(
    counter, banks, physical, night
):
    output = counter.trade(counter.tap(tip=150))

    assert "tap your test card" in output
    assert "did not arrive" not in output
    assert sale() == ("refunded", 1150, 150)
    banks.close_batches(), banks.deliver(counter.acquirer)
    while handlers.handle_next(now=counter.clock.now()):
        pass
    night.work()
    assert Payment.objects.get().settled_at
    assert open_exceptions() == []


@at_both
def test_a_reader_that_gives_no_tip_has_one_added_at_the_capture(counter, banks, physical):
    assert "The reader gave no tip" in counter.trade(counter.tap())

    assert sale() == ("refunded", 1200, 200)
    assert banks.books() == {"captured": 1200, "refunded": 1200}


@at_stripe
def test_a_simulated_reader_that_refuses_a_tip_is_shown_the_card_alone(counter, monkeypatch):
    simulate_tap = StripeReaders.simulate_tap

    def without_tips(readers, reference, *, tip):
        if tip:
            raise TryLater("Stripe answered with HTTP 400.")
        return simulate_tap(readers, reference, tip=tip)

    monkeypatch.setattr(StripeReaders, "simulate_tap", without_tips)

    assert "The reader gave no tip" in counter.trade()
    assert sale() == ("refunded", 1200, 200)


@at_adyen
def test_a_tip_whose_raise_is_declined_is_taken_out_of_the_hold(counter):
    assert "declined: insufficient_funds" in counter.trade(counter.tap("tok_no_increment"))

    assert sale() == ("refunded", 1000, 200)


@pytest.mark.parametrize(("protocol", "total"), [("stripe", 1200), ("adyen", 1000)])
def test_with_no_server_the_trade_ends_and_says_what_to_check(counter, banks, physical, total):
    counter.gets_webhooks = False

    output = counter.trade(counter.tap())

    assert f"/{counter.protocol}/{counter.acquirer.id}/events" in output
    assert "were verified" not in output
    assert "its webhooks are not proven" in output
    assert output.count("Waiting up to 30 seconds") == 1
    assert banks.books() == {"captured": total, "refunded": total}


@at_adyen
@pytest.mark.parametrize(
    ("secret", "missing", "advice"),
    [
        ("webhook_secret", "AUTHORISATION, CAPTURE, REFUND", "HMAC key"),
        ("webhook_password", "PaymentResponse", "webhook password"),
    ],
)
def test_one_wrong_secret_is_not_hidden_by_the_webhooks_of_the_other(
    counter, secret, missing, advice
):
    setattr(counter.acquirer, secret, "ABCD")
    counter.acquirer.save()

    output = counter.trade(counter.tap(tip=100))

    assert f"did not arrive, or were refused: {missing}." in output
    [check] = [line for line in output.splitlines() if "- Check" in line]
    assert advice in check


@at_both
def test_a_decline_is_named(counter, banks, physical):
    cause = counter.fails(counter.tap("tok_declined"))

    assert "not approved: insufficient_funds" in cause
    assert "Nothing is held" in cause
    assert banks.books("tok_declined") == {}


@at_both
@pytest.mark.parametrize("condition", ["busy", "offline"])
def test_a_reader_that_cannot_take_the_sale_is_named(counter, banks, physical, condition):
    banks.change_reader(counter.store.id, **{f"is_{condition}": True})

    cause = counter.fails()

    assert condition in cause
    assert "Nothing is held" in cause
    assert not Payment.objects.get().is_open


@at_both
def test_a_sale_that_gets_no_card_is_taken_off_the_reader(counter, banks, physical):
    assert counter.fails() == "The reader reported no card in time. Nothing is held or charged."

    assert banks.screen(counter.store.id)["state"] == "idle"


@at_both
def test_ctrl_c_as_the_card_is_tapped_releases_the_hold(counter, banks, physical):
    handler, counter.gets_webhooks = signal.getsignal(signal.SIGINT), False

    cause = counter.fails(lambda: (ctrl_c(), counter.tap()()), status=130)

    assert cause == "The trade was interrupted. Nothing is held or charged."
    assert (sale(), banks.books()) == (("cancelled", 0, 0), {})
    assert signal.getsignal(signal.SIGINT) == handler


@at_stripe
def test_ctrl_c_during_the_capture_lets_it_finish_and_refunds_it(counter, banks, monkeypatch):
    capture = Register.capture
    monkeypatch.setattr(Register, "capture", lambda *it, **how: (ctrl_c(), capture(*it, **how)))

    assert "Nothing is held or charged" in counter.fails(status=130)
    assert banks.books() == {"captured": 1200, "refunded": 1200}


@at_stripe
def test_a_crash_of_the_command_releases_the_hold(counter, banks, monkeypatch):
    monkeypatch.setattr(Register, "capture", lambda *_, **__: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        counter.trade()

    assert (sale(), banks.books()) == (("cancelled", 0, 0), {})


@at_adyen
def test_a_refund_that_fails_after_it_was_accepted_fails_the_trade(counter):
    cause = counter.fails(counter.tap("tok_refund_declined", tip=100))

    assert "then failed the refund" in cause
    assert "keeps €11.00" in cause


@at_adyen
def test_a_cancel_that_is_not_confirmed_is_never_called_released(counter, banks):
    cause = counter.fails(lambda: (banks.set("adyen", mode="down"), ctrl_c()), status=130)

    assert f"has not yet confirmed how {Payment.objects.get().id} ends" in cause


@pytest.mark.parametrize(
    ("protocol", "live"),
    [
        ("stripe", {"secret": "sk_live_real"}),
        ("adyen", {"options": {"merchant_account": "Shop", "live_prefix": "a-b", "region": "eu"}}),
    ],
)
def test_live_credentials_are_refused_before_anybody_is_contacted(counter, live, monkeypatch):
    Acquirer.objects.filter(pk=counter.acquirer.pk).update(**live)
    monkeypatch.setattr(HTTPConnectionPool, "urlopen", lambda *_, **__: pytest.fail("It called."))

    assert "has live credentials" in counter.fails()
    assert not Payment.objects.exists()


@at_stripe
def test_the_person_is_told_how_to_choose_or_pair_a_reader(counter):
    first, second = counter.terminal, counter.add_store(reader="tmr_Second")

    for options in ([], ["--terminal", "mistyped"]):
        choices = counter.fails(options=options)
        assert f"--terminal {first.id}" in choices
        assert f"--terminal {second.id}" in choices
    counter.trade(options=["--terminal", second.id])
    assert Payment.objects.get().terminal == second

    reader_assignments.unpair(first, by="staff"), reader_assignments.unpair(second, by="staff")
    assert "pair it under Readers" in counter.fails()


@at_stripe
def test_a_trade_that_could_not_be_finished_is_not_begun(counter):
    with pytest.raises(CommandError, match="drives no readers"):
        call_command("check_acquirer", "harbor", "--trade")
    with pytest.raises(CommandError, match="only for --trade"):
        call_command("check_acquirer", "stripe", "--terminal", "term_1")
    assert "--wait takes" in counter.fails(options=["--wait=-1"])
    restores.pause(by="staff", reason="A snapshot was restored.")
    assert "till resume" in counter.fails()

    assert not Payment.objects.exists()
