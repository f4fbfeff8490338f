import pytest
from django.apps import apps
from django.db import DatabaseError

from core import tenancy
from core.db.sql import execute
from tests.support.factories import StoreFactory
from tests.support.point_of_sale import PointOfSale


def visible():
    return [store for (store,) in execute("SELECT merchant_id FROM payments_payment")]


def test_one_connection_serves_one_store_then_another_then_nobody(pos):
    other = PointOfSale(StoreFactory())
    pos.held()
    other.held()

    backends = set()
    for stores in ([pos.store.id], [other.store.id], []):
        with tenancy.scope(*stores):
            assert visible() == stores
            backends.update(execute("SELECT pg_backend_pid()"))
    assert len(backends) == 1
    assert len(visible()) == 2


def test_a_store_can_neither_change_nor_make_anothers_rows(pos):
    pos.held()
    other = StoreFactory()

    with tenancy.scope(other.id):
        assert not execute("UPDATE payments_payment SET reference = 'mine' RETURNING id")
    insert = """
        INSERT INTO payments_keyedrequest (id, merchant_id, key_digest, is_hold, created_at)
        VALUES ('req_1', %s, 'k', true, now())
    """
    with pytest.raises(DatabaseError, match="row-level security"), tenancy.scope(other.id):
        execute(insert, [pos.store.id])


def test_every_table_with_a_store_is_filtered_by_store_or_closed_to_tenants():
    owned = [m for m in apps.get_models() if any(f.column == "merchant_id" for f in m._meta.fields)]
    unguarded = execute(
        """
        SELECT name FROM unnest(%s::text[]) AS name JOIN pg_class ON relname = name
        WHERE has_table_privilege('till_tenant', name, 'SELECT, INSERT, UPDATE, DELETE')
        AND NOT (relrowsecurity AND EXISTS (
            SELECT FROM pg_policies WHERE tablename = name AND qual LIKE '%%merchant_id%%= ANY%%'
        ))
        """,
        [[model._meta.db_table for model in owned]],
    )

    assert len(owned) > 10
    assert unguarded == []


@pytest.mark.parametrize("table", ["merchants_apikey", "merchants_user", "settlement_part"])
def test_keys_users_and_parts_are_closed_to_tenants(store, table):
    with pytest.raises(DatabaseError, match="permission denied"), tenancy.scope(store.id):
        execute(f"SELECT FROM {table}")
