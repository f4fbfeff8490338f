import re

import pytest
from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.backends.signals import connection_created

from acquirers.models import Acquirer
from core.db.rows import Read, persist
from core.db.sql import execute, queue
from core.models import SentForm
from merchants.models import Merchant
from tests.support.point_of_sale import ok

ADD = "INSERT INTO core_sentform (token) VALUES (%s)"
STORE = Read(Merchant, "it.id = %s", related=["organisation"])


def tokens():
    return sorted(SentForm.objects.values_list("token", flat=True))


@pytest.fixture(params=["prepared", "plain"])
def either_way(request, settings):
    settings.PREPARES_STATEMENTS = request.param == "prepared"
    connection.close(), connection.close_pool()
    yield request.param
    connection.close(), connection.close_pool()


def test_queued_statements_come_before_any_later_query(either_way):
    awkward = "'; %s \\ $1 \u00e9"
    with transaction.atomic():
        queue(ADD, awkward)
        assert tokens() == [awkward]
        queue(ADD, "last")

    assert tokens() == [awkward, "last"]
    assert bool(execute("SELECT 1 FROM pg_prepared_statements")) == (either_way == "prepared")


def test_one_that_fails_undoes_the_whole_transaction_and_spoils_no_later_one(either_way):
    def add_twice():
        with transaction.atomic():
            queue(ADD, "sent")()
            queue(ADD, "twice"), queue(ADD, "twice")

    with pytest.raises(IntegrityError):
        add_twice()
    queue(ADD, "later")

    assert tokens() == ["later"]


def test_an_error_that_was_caught_still_prevents_the_commit():
    with transaction.atomic():
        queue(ADD, "twice")
        with pytest.raises(IntegrityError):
            queue(ADD, "twice")()

    assert tokens() == []


def test_what_is_rolled_back_is_never_sent():
    with transaction.atomic():
        queue(ADD, "kept")
        with transaction.atomic():
            queue(ADD, "inner")
            transaction.set_rollback(True)
    with transaction.atomic():
        queue(ADD, "outer")
        transaction.set_rollback(True)

    assert tokens() == ["kept"]


def test_a_read_gives_what_the_orm_gives_and_a_write_only_what_changed(store, either_way):
    read, expected = STORE.first(store.id), Merchant.objects.get()
    assert all(getattr(read, f.name) == getattr(expected, f.name) for f in Merchant._meta.fields)
    Merchant.objects.update(shard=7)

    read.name = 'Caf\u00e9 "\\'
    with transaction.atomic():
        persist([read])

    assert Merchant.objects.values_list("name", "shard").get() == (read.name, 7)


def test_each_call_has_its_pinned_number_of_round_trips(pos, tmp_path, clock):
    def round_trips(request):
        def trace(connection, **_):
            connection.connection.pgconn.trace(log.fileno())
            traced.append(connection.connection.pgconn)

        traced = []
        connection.close()
        with (tmp_path / "trace").open("w") as log:
            connection_created.connect(trace)
            response = request()
            connection_created.disconnect(trace)
            for each in traced:
                each.untrace()
        queries = re.findall(r"\tF\t\d+\tQuery\t \"(.*)", (tmp_path / "trace").read_text())
        # Less what happens once a connection or once a second, and the tests' own choice of role.
        return response, sum(not re.match("PREPARE|SET ROLE|$", each) for each in queries)

    held, hold = round_trips(pos.held)
    _, capture = round_trips(lambda: ok(pos.capture(held, tip=50, key="c")))
    _, replay = round_trips(lambda: ok(pos.capture(held, tip=50, key="c")))

    assert (hold, capture, replay) == (6, 5, 3)


def test_a_savepoint_whose_last_write_fails_leaves_the_outer_transaction_to_commit():
    with transaction.atomic():
        queue(ADD, "outer")
        with pytest.raises(IntegrityError), transaction.atomic():
            queue(ADD, "outer")

    assert tokens() == ["outer"]


def test_a_commit_that_cannot_be_sent_leaves_no_transaction_open():
    def add_what_cannot_be_encoded():
        with transaction.atomic():
            queue(ADD, "half")()
            queue(ADD, "\ud800")

    with pytest.raises(UnicodeEncodeError):
        add_what_cannot_be_encoded()
    with transaction.atomic():
        queue(ADD, "later")

    assert tokens() == ["later"]


def test_with_autocommit_off_each_commit_or_rollback_is_followed_by_a_new_transaction():
    transaction.set_autocommit(False)
    try:
        with connection.cursor() as cursor:
            queue(ADD, "first")
            transaction.commit()
            cursor.execute(ADD, ["after a commit"])
            transaction.rollback()
            SentForm.objects.create(token="after a rollback")
            transaction.rollback()
            with transaction.atomic():
                queue(ADD, "last")
            transaction.commit()
    finally:
        transaction.rollback()
        transaction.set_autocommit(True)

    assert tokens() == ["first", "last"]


def test_a_json_field_that_is_edited_in_place_is_saved(banks):
    acquirer = Read(Acquirer, "id = %s").first("harbor")
    for value in ([1], [1, 2], [True, 2]):
        acquirer.options.setdefault("codes", [])[:] = value
        with transaction.atomic():
            persist([acquirer])

        assert repr(Acquirer.objects.get(pk="harbor").options["codes"]) == repr(value)


def test_an_update_that_matches_no_row_fails_the_whole_transaction(store, either_way):
    gone = STORE.first(store.id)
    gone.id, gone.name = "no_such_store", "Renamed"

    def write():
        with transaction.atomic():
            queue(ADD, "with it")
            persist([gone])

    with pytest.raises(DatabaseError, match="not in merchants_merchant"):
        write()
    assert tokens() == []


def test_rows_stream_inside_a_transaction_and_no_cursor_outlives_one():
    def cursors_while_reading():
        for _ in SentForm.objects.iterator(1):
            return execute("SELECT is_holdable FROM pg_cursors")
        raise AssertionError

    queue(ADD, "one"), queue(ADD, "two")

    assert cursors_while_reading() == []
    with transaction.atomic():
        assert cursors_while_reading() == [(False,)]
