"""A request acts only when it is whole. tests/journeys/test_production.py has the real sockets."""

from datetime import timedelta
from io import BytesIO
from threading import Event
from types import SimpleNamespace

import pytest
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from merchants.models import Merchant
from tests.support.books import failed_checks
from tests.support.factories import member
from tests.support.point_of_sale import ok, problem

CUT_OFF = (400, "incomplete_request")
BODY = b'{"amount": 2000}'
CHUNKED = {"HTTP_TRANSFER_ENCODING": "chunked", "CONTENT_LENGTH": ""}
FORM = "application/x-www-form-urlencoded"


def post(client, path, whole, arrived, content_type="application/json", **environ):
    stream = BytesIO(arrived) if isinstance(arrived, bytes) else arrived
    return client.generic("POST", path, whole, content_type, **environ | {"wsgi.input": stream})


@pytest.fixture
def capture(pos):
    path = f"/v1/holds/{pos.held(10_000)['hold_id']}/capture"
    client = Client(headers={"Authorization": f"Bearer {pos.secret}", "Idempotency-Key": "k"})
    return lambda arrived, **environ: post(client, path, BODY, arrived, **environ)


@pytest.mark.parametrize("framing", [{}, CHUNKED], ids=["counted", "chunked"])
def test_a_capture_cut_off_at_any_byte_does_nothing_and_its_retry_works(capture, banks, framing):
    for length in range(len(BODY)):
        assert problem(capture(BODY[:length], **framing)) == CUT_OFF
    assert banks.books() == {"open_holds": 1}

    ok(capture(BODY, **framing))
    assert banks.books() == {"captured": 2000}
    assert not failed_checks()


def test_a_body_that_stalls_times_out_and_does_nothing(capture, banks, settings):
    settings.BODY_TIMEOUT, hung_up = timedelta(milliseconds=20), Event()
    try:
        response = capture(
            SimpleNamespace(readline=None, read=lambda size: hung_up.wait() and BODY)
        )
    finally:
        hung_up.set()

    assert problem(response) == (408, "request_timeout")
    assert banks.books() == {"open_holds": 1}


def test_a_chunked_body_has_the_same_limit_as_any_other(capture):
    assert problem(capture(BODY + b" " * 2**14, **CHUNKED)) == (413, "too_large")


def test_a_form_that_is_cut_off_is_not_read_as_a_shorter_one(client, store):
    user = member(store, password="secret")
    shorter = f"username={user.username}&password=secret".encode()

    assert problem(post(client, "/portal/login/", shorter + b"123", shorter, FORM)) == CUT_OFF
    chunked = post(client, "/portal/login/", shorter, shorter, FORM, **CHUNKED)
    assert problem(chunked) == (411, "length_required")
    assert post(client, "/portal/login/", shorter, shorter, FORM).status_code == 302


def test_an_upload_that_is_cut_off_imports_none_of_its_rows(client, store):
    client.force_login(member(store, is_staff=True, is_superuser=True))
    file = BytesIO(
        b"id,name,organisation,currency,time_zone,acquirer,fee_percent,fee_fixed\n"
        b"new_1,One,Chain,USD,UTC,harbor,2.5,0.30\nnew_2,Two,Chain,USD,UTC,harbor,2.5,0.30\n"
    )
    whole = encode_multipart(BOUNDARY, {"file": file})
    path, cut = "/admin/merchants/merchant/upload/", whole[: whole.index(b"new_2")]

    assert problem(post(client, path, whole, cut, MULTIPART_CONTENT)) == CUT_OFF
    assert Merchant.objects.count() == 1


@pytest.mark.parametrize("framing", [{}, CHUNKED], ids=["counted", "chunked"])
def test_an_acquirers_webhook_is_passed_on_whole_or_not_at_all(client, monkeypatch, framing):
    bodies = []
    monkeypatch.setattr("inbox.deliveries.receive", lambda *_, body, **__: bodies.append(body))
    path = "/stripe/stripe/events"

    assert problem(post(client, path, BODY, BODY[:-1], **framing)) == CUT_OFF
    assert post(client, path, BODY, BODY, **framing).status_code == 204
    assert bodies == [BODY]


def test_a_form_too_large_to_search_for_card_numbers_is_refused(client):
    assert client.post("/portal/login/", {"username": "6 " * 2**18}).status_code == 400
