"""A web worker has a handful of connections, so none may wait on a client's network."""

from django.db import connection, connections
from django.test.client import FakePayload

from merchants.access.keys import issue_key
from tests.support.point_of_sale import Caller


def test_no_connection_is_held_while_a_body_arrives(pos, monkeypatch):
    read, held, requests_own = FakePayload.read, [], connections["default"]
    connection.close()

    def watched(*arguments):
        held.append(requests_own.connection)
        return read(*arguments)

    monkeypatch.setattr(FakePayload, "read", watched)
    pos.held()

    assert set(held) == {None}


def test_no_connection_is_held_while_a_file_is_downloaded(store):
    path = f"/v1/merchants/{store.id}/reports/day?from=2026-06-01&to=2026-06-02"
    response = Caller(issue_key(store)).get(path)

    assert response.streaming, response.content
    assert connection.connection is None
    response.close()
