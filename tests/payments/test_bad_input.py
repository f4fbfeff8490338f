import json
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from payments.models import KeyedRequest, Payment
from tests.support.point_of_sale import problem

CARD = "4111111111111111"


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("amount", bad) for bad in (0, -1, 4.75, 475.0, "475", True, None, [], 10**12, 10**400)),
        *(("currency", bad) for bad in ("EUR", "usd", "", 840, None)),
        *(("payment_method", bad) for bad in ("", None, 7, {}, "a\0b", "x" * 256)),
        *(("reference", bad) for bad in ("\0", "\ud800", 7, "x" * 256)),
        ("allow_partial", "yes"),
        ("colour", "red"),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_written(pos, field, value):
    body = {"amount": 475, "currency": "USD", "payment_method": "tok_visa", field: value}

    response = pos.send("POST", "/v1/holds", json.dumps(body), **{"Idempotency-Key": "k"})

    assert problem(response) == (400, "invalid_request")
    assert [error["pointer"] for error in response.json()["errors"]] == [f"/{field}"]
    assert not Payment.objects.exists()
    assert not KeyedRequest.objects.exists()


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b"null",
        b"\xff\xfe\xfd",
        b"[" * 5000,
        b'{"a":' + b"[" * 9 + b"]" * 9 + b"}",
        b'{"amount": 1, "amount": 2}',
    ],
)
def test_a_body_that_is_no_json_object_is_refused(pos, body):
    assert problem(pos.send("POST", "/v1/holds", body)) == (400, "invalid_request")


def test_a_large_body_is_refused(pos):
    assert problem(pos.hold(reference="x" * 20_000)) == (413, "too_large")


@pytest.mark.parametrize(
    "fields",
    [
        {"payment_method": CARD},
        {"reference": "card 4111 1111 1111 1111 exp 12/29"},
        {"employee": "4111-1111-1111-1111"},
        {"card_number": CARD},
        {"cvc": "123"},
        {"card": {"number": CARD}},
        {CARD: 1},
    ],
)
def test_card_data_is_refused_and_never_echoed_or_logged(pos, fields, caplog):
    response = pos.hold(**fields)

    assert problem(response) == (400, "card_data_refused")
    assert "4111" not in response.text + caplog.text
    assert not Payment.objects.exists()


def test_unknown_paths_and_methods_get_problems(pos):
    assert problem(pos.get("/v1/nothing")) == (404, "not_found")
    assert problem(pos.get("/v1/payments/pay_%00")) == (404, "not_found")
    assert problem(pos.get("/v1/holds")) == (405, "method_not_allowed")


FIELDS = ["amount", "tip", "currency", "payment_method", "reference", "hold_key", "reason"]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(body=st.dictionaries(st.sampled_from(FIELDS) | st.text(st.characters()), VALUES, max_size=3))
def test_no_body_causes_a_500(pos, body):
    held = pos.held(token=f"tok_visa__{uuid4()}")
    paths = [
        "holds",
        "holds/cancel",
        "offline_sales",
        "holds/{hold_id}/capture",
        "payments/{payment_id}/refunds",
    ]
    for path in paths:
        document = json.dumps({"idempotency_key": path + held["hold_id"], **body})
        assert pos.send("POST", f"/v1/{path.format(**held)}", document).status_code < 500


@pytest.mark.parametrize("taken_at", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])
def test_a_time_at_the_end_of_the_calendar_is_refused(pos, taken_at):
    response = pos.sale(path="/v1/offline_sales", taken_at=taken_at)

    assert problem(response) == (400, "invalid_request")
    assert "years 2000 to 2999" in response.json()["detail"]
