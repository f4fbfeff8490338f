"""What a bank has told a person ends a stuck call, but never one that may yet move money."""

import pytest

from acquirers import reader_assignments
from acquirers.models import Route
from payments.models import Attempt, BankReference, Payment
from tests.support.books import events, failed_checks, open_exceptions
from tests.support.factories import StoreFactory, UserFactory
from tests.support.point_of_sale import PointOfSale, ok, problem
from tests.support.scripted import work_the_inbox

NOTHING = "confirm_nothing_happened"
OFFLINE = {"path": "/v1/offline_sales", "taken_at": "2026-06-02T10:00:00Z"}
OUTAGE = ["refused"] * 20


@pytest.fixture
def staff(client, database):
    """Takes an action on the one payment, and gives what the page then says."""

    def act(action, **answers):
        client.force_login(UserFactory(is_staff=True, is_superuser=True))
        form = {"action": action, "_selected_action": Payment.objects.get().id, "confirmed": 1}
        page = client.post(
            "/admin/payments/payment/", form | answers | {"reason": "r"}, follow=True
        )
        [message] = page.context["messages"]
        return str(message)

    yield act
    assert not failed_checks()


def test_a_call_is_not_stuck_before_an_hour(pos, wire, staff):
    held = pos.held()
    wire.script("delayed")
    pos.capture(held)

    assert "unanswered for an hour" in staff(NOTHING)


def test_a_denied_call_is_sent_no_more_and_ends_when_the_bank_has_still_not_seen_it(
    pos, wire, banks, recover, staff
):
    sold = pos.sold(1000)
    wire.script("delayed", "delayed")
    pos.refund(sold, 400, key="r")
    recover(minutes=61)

    assert "stopped sending" in staff(NOTHING)
    recover(minutes=4)
    assert "stopped sending" in staff(NOTHING)
    assert problem(pos.refund(sold, 400, key="r")) == (504, "outcome_unknown")
    recover(minutes=6)

    assert set(wire.story()[4:]) == {"inquire"}
    assert (events()[-1], open_exceptions()) == ("payment.refund_failed", [])
    assert problem(pos.refund(sold, 400, key="r")) == (402, "card_declined")
    assert banks.books() == {"captured": 1000}


@pytest.mark.parametrize("call", ["capture", "refund"])
def test_a_send_that_arrives_after_the_denial_is_booked(pos, wire, banks, recover, staff, call):
    payment = pos.held() if call == "capture" else pos.sold()
    wire.script("delayed", "delayed")
    getattr(pos, call)(payment, amount=400, key="k")
    recover(minutes=61)
    staff(NOTHING)

    wire.deliver_delayed()
    recover(minutes=10)

    assert getattr(pos, call)(payment, amount=400, key="k").status_code in (200, 201)
    assert banks.books()[{"capture": "captured", "refund": "refunded"}[call]] == 400


def test_a_send_that_arrived_since_the_bank_spoke_is_booked(pos, wire, recover, staff):
    sold = pos.sold()
    wire.script("delayed", "reply lost")
    pos.refund(sold, 400)
    recover(minutes=61)

    assert "it did act" in staff(NOTHING)
    assert pos.read(sold)["amount_refunded"] == 400


def test_where_the_bank_cannot_be_asked_only_a_second_confirmation_ends_the_call(
    pos, wire, recover, staff
):
    held = pos.held()
    wire.script("delayed", *OUTAGE)
    pos.capture(held, key="c")
    recover(minutes=61)
    staff(NOTHING)
    recover(minutes=30)
    assert open_exceptions() == [("unknown_outcome", held["payment_id"])]

    assert "done" in staff(NOTHING)
    assert problem(pos.capture(held, key="c")) == (402, "card_declined")


def test_a_capture_that_never_left_ends_at_once_and_is_not_made_on_expiry(
    pos, wire, banks, recover, staff
):
    wire.script("arrives", *OUTAGE)
    pos.sale(key="k")
    recover(minutes=61)

    staff(NOTHING)
    wire.script()
    recover(minutes=1)

    assert (problem(pos.sale(key="k")), banks.books()) == ((402, "card_declined"), {})


@pytest.mark.parametrize("bank", ["harbor", "summit"])
def test_a_cancel_that_the_bank_never_acted_on_is_still_sent(
    pos, wire, banks, recover, staff, bank
):
    Route.objects.update(primary=bank)
    held = pos.held()
    wire.script(*OUTAGE)
    pos.cancel(held)
    recover(minutes=61)

    assert "Till is cancelling this hold" in staff(NOTHING)
    wire.script()
    recover(minutes=10)

    assert (pos.read(held)["state"], banks.books()) == ("cancelled", {})


def test_a_cancel_ends_when_the_bank_says_that_it_holds_nothing(pos, wire, recover, staff):
    held = pos.held()
    wire.script("reply lost", *OUTAGE)
    pos.cancel(held)
    recover(minutes=61)

    staff("confirm_release")
    recover(minutes=1)

    assert (pos.read(held)["state"], open_exceptions()) == ("cancelled", [])


@pytest.mark.parametrize("fates", [["delayed"], ["arrives", "delayed"]], ids=["hold", "capture"])
def test_an_offline_sale_that_the_bank_never_acted_on_is_sent_anew(
    pos, wire, banks, recover, staff, fates
):
    wire.script(*fates, *OUTAGE)
    pos.sale(key="k", **OFFLINE)
    recover(minutes=61)
    staff(NOTHING)

    wire.script()
    recover(minutes=10)

    assert banks.books() == {"captured": 575}
    assert pos.sale(key="k", **OFFLINE).status_code == 201


@pytest.mark.parametrize("name", ["stripe", "adyen"])
@pytest.mark.parametrize(("minutes", "has_webhook"), [(0, True), (0, False), (10, False)])
def test_a_denied_checkout_holds_nothing_of_whoever_taps_its_prompt(
    banks, wire, clock, recover, staff, name, minutes, has_webhook
):
    acquirer = banks.add_acquirer(name)
    store = StoreFactory(with_route__primary_id=name, currency="USD" if name == "stripe" else "EUR")
    register, device = PointOfSale(store), banks.add_reader(store.id, name)
    reader_assignments.pair(
        register.terminal,
        acquirer=acquirer,
        reference=device,
        by="s",
        is_staff=True,
        now=clock.now(),
    )
    checkout = ok(register.post("/v1/checkouts", amount=475, currency=store.currency), 202)
    wire.script(*OUTAGE)
    for wait in (4, 1, 61):
        recover(minutes=wait)
    staff(NOTHING)

    wire.script()
    recover(minutes=minutes)
    banks.tap(store.id)
    if has_webhook:
        banks.deliver(acquirer)
    work_the_inbox(clock, minutes=1)
    recover(minutes=10)

    assert (register.read(checkout)["state"], banks.books()) == ("expired", {})


def test_a_capture_that_a_cancel_runs_into_can_be_booked(pos, wire, banks, recover, staff, night):
    wire.script("arrives", "reply lost", *OUTAGE)
    sale = pos.sale(1000, tip=100, key="s").json()
    for _ in range(2):  # The bank's word is wrong, twice.
        recover(minutes=61)
        staff(NOTHING)
    wire.script()
    assert problem(pos.cancel_by_key("s", key="x")) == (504, "outcome_unknown")
    recover(minutes=61)

    staff("confirm_capture")
    night.passes()

    booked = pos.read(sale)
    assert (booked["amount_captured"], booked["tip"], booked["release_reason"]) == (1000, 100, None)
    assert problem(pos.cancel_by_key("s", key="x")) == (409, "invalid_state")
    assert banks.books() == {"captured": 1000, "filed_sales": 1000}


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("last_word", "state"), [("confirm_capture", "captured"), (NOTHING, "cancelled")]
)
def test_a_capture_behind_a_reversal_is_booked_only_once_no_reversal_can_arrive(
    pos, wire, recover, staff, client, last_word, state
):
    Route.objects.update(primary="summit")
    held = pos.held()
    wire.script("delayed", *OUTAGE)
    pos.capture(held)
    for _ in range(2):
        recover(minutes=61)
        staff(NOTHING)
    wire.script("delayed", "delayed")
    pos.cancel(held)
    recover(minutes=61)
    sent = len(wire.sent)

    for minutes in (4, 2):
        assert "stopped sending" in staff("confirm_capture")
        recover(minutes=minutes)
    assert (pos.read(held)["state"], set(wire.story()[sent:])) == ("authorized", {"inquire"})
    page = client.get(f"/admin/payments/payment/{held['payment_id']}/change/", follow=True)
    assert "Confirm that nothing happened" in page.text
    staff(last_word)

    assert pos.read(held)["state"] == state


@pytest.mark.parametrize("call", ["sale", "cancel"])
def test_a_capture_that_never_left_cannot_be_confirmed(pos, wire, recover, staff, call):
    wire.script("arrives", *OUTAGE)
    pos.sale() if call == "sale" else pos.cancel(pos.held())
    recover(minutes=61)

    assert "reached the bank" in staff("confirm_capture")
    assert Payment.objects.get().state == "authorized"


def test_a_refund_is_confirmed_only_with_its_amount_and_a_reference_of_its_own(
    pos, wire, clock, staff
):
    sold = pos.sold(1000)
    ok(pos.refund(sold, 100), 201)
    taken = BankReference.objects.get(type="refund").reference
    wire.script("reply lost")
    assert pos.refund(sold, 300).status_code == 504
    clock.advance(hours=2)
    before = list(Attempt.objects.order_by("number").values())

    assert "Type an amount in USD" in staff("confirm_refund", amount="three", reference="R1")
    assert "No refund of that amount" in staff("confirm_refund", amount="0.03", reference="R1")
    assert "belongs to another refund" in staff("confirm_refund", amount="3", reference=taken)
    assert (list(Attempt.objects.order_by("number").values()), open_exceptions()) == (before, [])

    staff("confirm_refund", amount="3", reference="R1")
    assert pos.read(sold)["amount_refunded"] == 400


def test_the_banks_word_ends_only_the_call_that_it_is_about(pos, wire, banks, recover, staff):
    sold = pos.sold(1000)
    wire.script("delayed", "reply lost", *OUTAGE)
    for key in ("lost", "made"):
        pos.refund(sold, 400, key=key)
    recover(minutes=61)
    lost, made = Attempt.objects.filter(type="refund").order_by("number")
    refund = {"amount": "4", "reference": "R1"}
    assert "Give the key" in staff(NOTHING)
    assert "Give the key" in staff("confirm_refund", **refund)

    for _ in range(2):
        staff(NOTHING, key=lost.bank_key)
        recover(minutes=6)
    staff("confirm_refund", **refund, key=made.bank_key)

    assert [pos.refund(sold, 400, key=key).status_code for key in ("lost", "made")] == [402, 201]
    assert pos.read(sold)["amount_refunded"] == banks.books()["refunded"] == 400


def test_a_refund_that_till_is_reversing_is_confirmed_only_once_no_reversal_can_arrive(
    pos, wire, banks, recover, staff
):
    Route.objects.update(primary="summit")
    sold = pos.sold(1000)
    wire.script("reply lost", "delayed")
    pos.refund(sold, 400)
    recover(minutes=61)

    assert "stopped sending" in staff("confirm_refund", amount="4", reference="R1")
    recover(minutes=6)
    assert pos.read(sold)["amount_refunded"] == 0
    staff("confirm_refund", amount="4", reference="R1")

    assert pos.read(sold)["amount_refunded"] == banks.books()["refunded"] == 400
