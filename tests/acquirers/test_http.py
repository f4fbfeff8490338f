from json import dumps
from unittest.mock import patch

import pytest
from urllib3 import HTTPResponse

from acquirers.connectors import http
from acquirers.models import Acquirer
from payments.models import Attempt
from stack.ports import free_port
from tests.support.point_of_sale import problem


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (500, '{"key": "KEY", "result": "declined", "code": "x"}'),
        (503, "<html>Bad gateway</html>"),
        (200, "[]"),
        (200, '{"key": "other", "result": "approved", "reference": "H1", "amount": 475}'),
        (200, '{"key": "KEY", "result": "approved", "reference": "H1", "amount": 474}'),
        (200, '{"key": "KEY", "result": "approved", "reference": "H1", "amount": 475.0}'),
        (200, '{"key": "KEY", "result": "approved", "reference": "=1,\\n", "amount": 475}'),
    ],
)
def test_an_unclear_answer_is_unknown(pos, status, body):
    def answer(*_, json, **__):
        return HTTPResponse(body.replace("KEY", json["key"]).encode(), status=status)

    with patch.object(http, "http_request", answer):
        assert problem(pos.hold(475)) == (504, "outcome_unknown")
    assert Attempt.objects.get().processed_at is None


def test_a_hold_that_the_bank_has_already_dropped_counts_as_cancelled(pos):
    def answer(*_, json, **__):
        body = {"key": json["key"], "result": "declined", "code": "hold_released"}
        return HTTPResponse(dumps(body).encode(), status=200)

    held = pos.held()
    with patch.object(http, "http_request", answer):
        assert pos.cancel(held).json()["state"] == "cancelled"


def test_a_refused_connection_proves_that_nothing_was_sent(pos):
    Acquirer.objects.update(url=f"http://127.0.0.1:{free_port()}")

    assert problem(pos.hold()) == (503, "acquirer_unavailable")
