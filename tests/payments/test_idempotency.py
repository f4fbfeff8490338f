import json

import pytest

from payments.models import Payment
from tests.support.factories import StoreFactory
from tests.support.faults import together
from tests.support.point_of_sale import PointOfSale, ok, problem

ORDER = {"amount": 475, "currency": "USD", "payment_method": "tok_visa"}


@pytest.mark.parametrize("token", ["tok_visa", "tok_declined"])
def test_a_final_answer_is_replayed_byte_for_byte_without_the_bank(pos, banks, token):
    first = pos.hold(token=token, key="k")
    banks.set(mode="down")

    again = pos.hold(token=token, key="k")

    assert (again.status_code, again.content) == (first.status_code, first.content)
    assert (first.get("Idempotent-Replayed"), again["Idempotent-Replayed"]) == (None, "true")


def test_a_replay_shows_the_payment_as_it_was(pos):
    pos.sold(key="k")

    assert pos.held(key="k")["state"] == "authorized"


@pytest.mark.parametrize("key", ["k", "clé-€", "4111111111111111", "k" * 255])
def test_the_header_and_the_body_carry_the_same_key(pos, key):
    first = pos.held(key=key)
    reordered = json.dumps(dict(reversed(ORDER.items())), indent=2)

    header = {"Idempotency-Key": key.encode().decode("latin-1")}
    assert ok(pos.send("POST", "/v1/holds", reordered, **header), 201) == first


def test_a_key_is_needed_and_both_copies_must_agree(pos):
    both = json.dumps({**ORDER, "idempotency_key": "a"})
    responses = [
        pos.send("POST", "/v1/holds", json.dumps(ORDER)),
        pos.send("POST", "/v1/holds", both, **{"Idempotency-Key": "b"}),
        pos.hold(key="k" * 256),
    ]

    assert {each.json()["errors"][0]["pointer"] for each in responses} == {"/idempotency_key"}


def test_a_key_that_came_with_another_request_is_refused(pos):
    held = pos.held(475, key="k")

    assert problem(pos.hold(476, key="k")) == (422, "idempotency_key_reused")
    assert problem(pos.capture(held, key="k")) == (422, "idempotency_key_reused")


def test_other_errors_are_not_saved(pos):
    held = pos.held()
    assert problem(pos.refund(held, 100, key="k")) == (409, "invalid_state")
    pos.capture(held)

    assert ok(pos.refund(held, 100, key="k"), 201)["amount"] == 100


def test_keys_are_scoped_to_the_store(pos):
    first = pos.held(key="k")

    assert PointOfSale(pos.store).held(key="k") == first
    assert PointOfSale(StoreFactory()).held(key="k")["payment_id"] != first["payment_id"]


def test_one_key_sent_many_times_at_once_makes_one_hold(pos, banks):
    responses = together(*[lambda: pos.hold(key="k")] * 8)

    assert {response.status_code for response in responses} <= {201, 409}
    assert Payment.objects.get().state == "authorized"
    assert banks.books() == {"open_holds": 1}
