"""PostgreSQL itself refuses to break the rules, whoever writes the SQL."""

from itertools import permutations

import pytest
from django.db import IntegrityError, transaction
from django_fsm import TransitionNotAllowed

from core.db.sql import execute
from payments.models import Payment, PaymentState
from tests.support.books import assert_refused
from tests.support.faults import together

LEGAL = {
    "created": {"pending", "authorized", "failed", "cancelled"},
    "pending": {"authorized", "failed", "cancelled", "expired"},
    "authorized": {"captured", "cancelled", "expired"},
    "captured": {"settling", "settled", "written_off", "refunded"},
    "settling": {"settled", "captured", "written_off", "refunded"},
    "settled": {"settling", "written_off", "refunded"},
    "written_off": {"captured", "settling", "settled", "refunded"},
    "refunded": {"captured", "settling", "settled"},
}
ADD_REFUND = """
    INSERT INTO payments_refund
        (id, merchant_id, payment_id, state, currency, amount, tip, created_at)
    SELECT gen_random_uuid(), merchant_id, id, 'pending', currency, {}, 0, now()
    FROM payments_payment
"""


def test_python_and_postgresql_allow_exactly_the_documented_moves(pos):
    pos.sold()
    legal = {(source, target) for source in LEGAL for target in LEGAL[source]}
    declared = Payment._meta.get_field("state").get_all_transitions(Payment)
    assert {(move.source, move.target) for move in declared} == legal

    allowed = set()
    with transaction.atomic():
        # Only the trigger is under test, so the checks on amounts go, until the rollback.
        checks = "SELECT conname FROM pg_constraint WHERE (conrelid, contype) = (%s::regclass, 'c')"
        for (name,) in execute(checks, ["payments_payment"]):
            execute(f"ALTER TABLE payments_payment DROP CONSTRAINT {name}")
        for source, target in permutations(PaymentState.values, 2):
            execute("SET LOCAL session_replication_role = replica")
            execute("UPDATE payments_payment SET state = %s", [source])
            execute("SET LOCAL session_replication_role = origin")
            try:
                with transaction.atomic():
                    execute("UPDATE payments_payment SET state = %s", [target])
            except IntegrityError:
                continue
            allowed.add((source, target))
        transaction.set_rollback(True)
    assert allowed == legal


def test_python_refuses_an_illegal_move_and_a_direct_assignment(pos):
    pos.held()
    payment = Payment.objects.get()

    with pytest.raises(TransitionNotAllowed):
        payment.settle()
    with pytest.raises(AttributeError):
        payment.state = "settled"


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("UPDATE payments_payment SET amount_refunded = 476", "refunded_exactly|refunds_within"),
        ("UPDATE payments_payment SET state = 'refunded'", "refunded_exactly_when_in_full"),
        ("UPDATE payments_payment SET state = 'settling'", "settling_is_in_a_part"),
        ("UPDATE payments_payment SET amount_captured = 400", "cannot change"),
        ("UPDATE payments_payment SET business_date = '2030-01-01'", "cannot change"),
        ("UPDATE payments_payment SET acquirer_id = 'summit'", "cannot change"),
        ("DELETE FROM payments_payment", "never deleted"),
        ("TRUNCATE payments_payment CASCADE", "never deleted|append-only"),
        (ADD_REFUND.format(376), "refunds exceed the capture"),
        ("UPDATE payments_refund SET amount = 1000", "cannot change"),
        ("UPDATE payments_refund SET state = 'pending'", "illegal move"),
        ("UPDATE payments_attempt SET status = 'failed'", "cannot change"),
        ("UPDATE payments_keyedrequest SET key_digest = 'same'", "one_request_per_key"),
        ("UPDATE payments_keyedrequest SET body = '{}'", "cannot change"),
        ("DELETE FROM payments_move", "append-only"),
    ],
)
def test_raw_sql_cannot_break_a_rule(pos, sql, message):
    pos.refund(pos.sold(475), 100)

    assert_refused(sql, message)


def test_two_refunds_at_once_cannot_exceed_the_capture(pos):
    pos.sold(475)

    def refund():
        try:
            execute(ADD_REFUND.format(300))
        except IntegrityError:
            return "refused"
        return "added"

    assert sorted(together(refund, refund)) == ["added", "refused"]
