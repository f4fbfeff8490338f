import pytest
from django.db import transaction

from core.db.locks import Lock
from core.db.sql import execute

HELD = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"


def test_each_kind_and_each_id_has_a_lock_of_its_own_until_the_transaction_ends():
    with transaction.atomic():
        Lock.OFFLINE_SALES.take("store_a")
        Lock.OFFLINE_SALES.take("store_b")
        Lock.STORE_BALANCE.take("store_a")
        Lock.OFFLINE_SALES.take("store_a")
        assert execute(HELD) == [(3,)]
    assert execute(HELD) == [(0,)]


def test_a_lock_needs_a_transaction():
    with pytest.raises(RuntimeError, match="inside a transaction"):
        Lock.FUNDING.take()


def test_the_tests_notice_a_lock_that_is_taken_out_of_order(lock_order_faults):
    with transaction.atomic():
        Lock.FUNDING.take()
        Lock.CORRECTIONS.take()

    assert lock_order_faults.pop() == "CORRECTIONS was taken after FUNDING."
