import pytest
from django.apps import apps

from core.db.sql import execute
from ledger import totals
from ledger.models import DayTotal
from tests.support.books import assert_refused
from tests.support.roles import as_role

RUNNING = ["till_tenant", "till_staff", "till_night"]


@pytest.mark.parametrize("role", RUNNING)
@pytest.mark.parametrize("table", ["ledger_entry", "ledger_journal"])
def test_no_running_role_can_change_the_ledger_or_its_guards(role, table):
    with as_role(role):
        for sql in ("UPDATE {} SET merchant_id = NULL", "DELETE FROM {}", "TRUNCATE {} CASCADE"):
            assert_refused(sql.format(table), "permission denied")
        for sql in ("ALTER TABLE {} DISABLE TRIGGER USER", "DROP TABLE {} CASCADE"):
            assert_refused(sql.format(table), "must be owner")
        assert_refused("SET session_replication_role = replica", "permission denied")


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO payments_refund DEFAULT VALUES",
        "INSERT INTO payments_attempt DEFAULT VALUES",
        "INSERT INTO funding_bankaccount DEFAULT VALUES",
        "SELECT FROM merchants_apikey",
        "SELECT FROM merchants_user",
    ],
)
def test_the_night_cannot_create_a_refund_or_read_a_login(sql):
    with as_role("till_night"):
        assert_refused(sql, "permission denied")


def test_the_night_cannot_become_a_role_that_could():
    query = "SELECT rolname FROM pg_roles WHERE pg_has_role('till_night', oid, 'MEMBER')"

    assert execute(query) == [("till_night",)]


def test_the_night_totals_the_ledger_without_the_right_to_lock_it(pos):
    pos.sold()
    with as_role("till_night"):
        totals.roll_up()

    assert DayTotal.objects.exists()


def test_every_table_with_a_store_has_row_level_security():
    owned = {
        model._meta.db_table
        for model in apps.get_models()
        if any(field.column == "merchant_id" for field in model._meta.fields)
    }
    guarded = execute(
        "SELECT relname FROM pg_class JOIN pg_policy ON polrelid = pg_class.oid AND relrowsecurity"
    )

    assert owned - {name for (name,) in guarded} == set()
