from django.conf import settings

from core.db.sql import execute
from merchants.access.keys import issue_key, revoke_key
from tests.support.point_of_sale import Caller, PointOfSale, problem


def test_a_key_is_stored_only_as_a_hash(pos):
    [(row,)] = execute("SELECT key::text FROM merchants_apikey key")

    assert pos.secret[3:-4] not in row


def test_revoking_one_terminals_key_leaves_the_others(pos, clock):
    other = PointOfSale(pos.store)
    revoke_key(pos.terminal.keys.get(), now=clock.now())

    assert problem(pos.hold()) == (401, "unauthenticated")
    assert other.hold().status_code == 201


def test_each_kind_of_key_opens_only_its_own_doors(pos):
    callers = [pos, Caller(issue_key(pos.store)), Caller(settings.INTERNAL_TOKEN), Caller("")]

    def statuses(send):
        return [send(caller).status_code for caller in callers]

    payments = f"/v1/merchants/{pos.store.id}/payments"
    hook = {"url": "https://shop.example/hook"}
    run = {"business_date": "2026-06-01"}
    assert statuses(lambda c: c.get(payments)) == [200, 200, 403, 401]
    assert statuses(lambda c: c.post("/v1/webhook_endpoints", **hook)) == [403, 201, 403, 401]
    assert statuses(lambda c: c.post("/internal/settlement/run", **run)) == [403, 403, 202, 401]
