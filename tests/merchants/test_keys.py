from django.conf import settings

from core.db.sql import execute
from merchants.access.keys import issue_key, revoke_key
from tests.support.reader import Caller, Reader, problem


def test_a_key_is_stored_only_as_a_hash(reader):
    [(row,)] = execute("SELECT key::text FROM merchants_apikey key")

    assert reader.secret[3:-4] not in row


def test_revoking_one_terminals_key_leaves_the_others(reader, clock):
    other = Reader(reader.store)
    revoke_key(reader.terminal.keys.get(), now=clock.now())

    assert problem(reader.hold()) == (401, "unauthenticated")
    assert other.hold().status_code == 201


def test_each_kind_of_key_opens_only_its_own_doors(reader):
    callers = [reader, Caller(issue_key(reader.store)), Caller(settings.INTERNAL_TOKEN), Caller("")]

    def statuses(send):
        return [send(caller).status_code for caller in callers]

    payments = f"/v1/merchants/{reader.store.id}/payments"
    hook = {"url": "https://shop.example/hook"}
    run = {"business_date": "2026-06-01"}
    assert statuses(lambda c: c.get(payments)) == [200, 200, 403, 401]
    assert statuses(lambda c: c.post("/v1/webhook_endpoints", **hook)) == [403, 201, 403, 401]
    assert statuses(lambda c: c.post("/internal/settlement/run", **run)) == [403, 403, 202, 401]
