from dataclasses import replace

import pytest

from acquirers.connectors.http import HttpConnector
from tests.support.books import failed_checks
from tests.support.point_of_sale import ok, problem


@pytest.mark.parametrize(
    "fault",
    [
        {"provider_ref": []},
        {"provider_ref": "a\0"},
        {"amount": 475.0},
        {"tip": float("nan")},
        {"tip": 476},
        {"most_capturable": -1},
        {"currency": "dollars"},
    ],
    ids=str,
)
def test_an_approval_that_the_books_cannot_hold_is_unknown(pos, banks, monkeypatch, fault):
    send = HttpConnector.send
    with monkeypatch.context() as patch:
        patch.setattr(HttpConnector, "send", lambda *a, **k: replace(send(*a, **k), **fault))
        assert problem(pos.hold(key="k")) == (504, "outcome_unknown")

    ok(pos.hold(key="k"), 201)
    assert banks.books() == {"open_holds": 1}
    assert not failed_checks()
