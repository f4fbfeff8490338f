"""Plants a fault in every money column, and in a journal of every kind.

The cases come from the models and from `JournalKind`, so a new column or kind is planted at once,
and fails here until the books in `every_posting` have it and the audit notices it.
"""

from datetime import date

import pytest
from django.apps import apps
from django.db import IntegrityError, models, transaction

from core.db.sql import execute
from ledger.kinds import JournalKind
from ledger.models import Entry, Journal
from reports.audit import CHECKS
from reports.checks import journals
from tests.support import every_posting
from tests.support.books import failed_checks, guards_off
from tests.support.factories import FeePlanFactory, StoreFactory

# Every other column of 64 bits is money that has moved, or that is to move.
NOT_MONEY = {
    "merchants_secondfactor.last_step",
    "ledger_totalsmark.last_entry_id",
    "webhooks_event.position",
    "disputes_dispute.notice_sequence",
    "operations_pulse.number",
    "payments_acquirerrecord.tip",  # It may be stated only after the capture has been booked.
}
# Staff set these, and no record is worked out from them afterwards.
LIMITS = "merchants_merchant"
MONEY_COLUMNS = {
    model: columns
    for model in apps.get_models()
    if model._meta.db_table != LIMITS
    and (
        columns := [
            field.column
            for field in model._meta.concrete_fields
            if isinstance(field, models.BigIntegerField)
            and not field.primary_key
            and f"{model._meta.db_table}.{field.column}" not in NOT_MONEY
        ]
    )
}


@pytest.fixture
def books(banks, night, monkeypatch):
    every_posting.trade(banks, night, monkeypatch)
    assert not failed_checks()
    return StoreFactory(id="another_store")


def is_named(names, checks=CHECKS):
    faults = (fault for check in checks for fault in check.find_faults())
    return any(name in fault for fault in faults for name in names)


def names_of(row):
    """Its own id, and those of the records that it belongs to."""
    names = {value for value in vars(row).values() if isinstance(value, str) and "_0" in value}
    if isinstance(row, Entry):
        names.add(row.journal.source_id)
    return names or {str(getattr(row, "account", row))}


def escapes(row, plant):
    """With PostgreSQL's guards on, as they are for any role and any bug of Till's."""
    with transaction.atomic():
        has_escaped = not is_refused(plant) and not is_named(names_of(row))
        transaction.set_rollback(True)
    return has_escaped


def is_refused(plant):
    try:
        with transaction.atomic():
            plant()
            execute("SET CONSTRAINTS ALL IMMEDIATE")
    except IntegrityError:
        return True
    return False


def set_column(row, column, value):
    meta = row._meta
    sql = f"UPDATE {meta.db_table} SET {column} = {value} WHERE {meta.pk.column} = %s"
    return lambda: execute(sql, [row.pk])


def delete(row):
    meta = row._meta
    return lambda: execute(f"DELETE FROM {meta.db_table} WHERE {meta.pk.column} = %s", [row.pk])


def double(row):
    def plant():
        twin = type(row).objects.get(pk=row.pk)
        twin.pk = f"{row.pk}x" if isinstance(row.pk, str) else None
        twin.save(force_insert=True)

    return plant


@pytest.mark.slow
def test_postgresql_refuses_or_the_audit_names_a_fault_in_any_money_column(books):
    escaped = []
    for model, columns in MONEY_COLUMNS.items():
        rows = list(model.objects.order_by("pk"))
        if not rows:
            escaped.append(f"{model.__name__} has no row")
        for column in columns:
            with_money = [row for row in rows if getattr(row, column)]
            without = [row for row in rows if not getattr(row, column)]
            for row in {*with_money[:1], *with_money[-1:], *without[:1]}:
                value = getattr(row, column) or 0
                for wrong in {value + 1, value * 2, 0} - {value}:
                    if escapes(row, set_column(row, column, wrong)):
                        escaped.append(f"{model.__name__}.{column} from {value} to {wrong}")
        for row in {*rows[:1], *rows[-1:]}:
            plants = {"deleted": delete(row), "doubled": double(row)}
            if hasattr(row, "merchant_id"):
                plants["moved"] = set_column(row, "merchant_id", f"'{books.id}'")
            escaped += [f"{model.__name__} {how}" for how in plants if escapes(row, plants[how])]

    assert not escaped, "\n".join(sorted(set(escaped)))


ENTRIES = "UPDATE ledger_entry SET {} WHERE journal_id = %(id)s"
HEADER = "UPDATE ledger_journal SET {} WHERE id = %(id)s"
COPY = """
    INSERT INTO ledger_journal (
        id, merchant_id, acquirer_id, kind, source_id, posting_key, occurred_at, book_date,
        counts_in_deposit
    )
    SELECT id || '{tag}', merchant_id, acquirer_id, kind, {source}, posting_key || ':{tag}',
        occurred_at, book_date, counts_in_deposit
    FROM ledger_journal WHERE id = %(id)s;
    INSERT INTO ledger_entry (journal_id, merchant_id, account, currency, amount)
    SELECT journal_id || '{tag}', merchant_id, account, currency, amount * {times}
    FROM ledger_entry WHERE journal_id = %(id)s
"""
# Each leaves the journals balanced.
JOURNAL_FAULTS = {
    "changed": [ENTRIES.format("amount = amount * 2")],
    "deleted": [
        "DELETE FROM ledger_entry WHERE journal_id = %(id)s",
        "DELETE FROM ledger_journal WHERE id = %(id)s",
    ],
    "doubled": [COPY.format(tag="a", source="source_id", times=1)],
    "doubled and undone": [
        COPY.format(tag=tag, source="source_id", times=times) for tag, times in ("a1", ("b", -1))
    ],
    "invented": [COPY.format(tag="a", source="source_id || 'a'", times=1_000_000)],
    "moved": [each.format("merchant_id = %(store)s") for each in (HEADER, ENTRIES)],
    "entries moved": [ENTRIES.format("merchant_id = %(store)s")],
    "in another account": [ENTRIES.format("account = 'unallocated'") + " AND amount < 0"],
    "in another currency": [ENTRIES.format("currency = 'EUR'")],
    "at another acquirer": [HEADER.format("acquirer_id = 'summit'")],
    "funded otherwise": [HEADER.format("counts_in_deposit = NOT counts_in_deposit")],
}


@pytest.mark.slow
def test_the_audit_names_a_fault_in_a_journal_of_any_kind_even_with_the_guards_off(books):
    escaped = []
    for kind in JournalKind:
        of_kind = list(Journal.objects.filter(kind=kind).order_by("pk"))
        if not of_kind:
            escaped.append(f"{kind} has no journal")
        for journal in {*of_kind[:1], *of_kind[-1:]}:
            for how, statements in JOURNAL_FAULTS.items():
                with guards_off():
                    execute(";".join(statements), {"id": journal.id, "store": books.id})
                    if not is_named({journal.id, journal.source_id}, journals.CHECKS):
                        escaped.append(f"{kind} {how}")
                    transaction.set_rollback(True)

    assert not escaped, "\n".join(escaped)


def test_every_kind_of_journal_has_one_rule():
    assert sorted(rule.kind for rule in journals.RULES) == sorted(JournalKind)


@pytest.mark.parametrize("kind", ["adjustment", "statement", "result", "chargeback", "manual"])
def test_a_balanced_journal_that_staff_made_up_is_named(store, kind):
    with transaction.atomic():
        journal = Journal.objects.create(
            kind=kind,
            merchant=store,
            source_id="made_up",
            posting_key="made_up",
            occurred_at="2026-06-02T12:00Z",
            book_date="2026-06-02",
        )
        Entry.objects.bulk_create(
            Entry(journal=journal, merchant=store, account=account, currency="USD", amount=amount)
            for account, amount in (("bank", 100_000_000), ("merchant_payable", -100_000_000))
        )

    assert is_named({journal.id, "made_up"})


@pytest.mark.parametrize("fee", [500, 0])
def test_a_fee_that_is_not_the_plans_is_named_even_with_matching_entries(pos, fee):
    payment_id = pos.sold(1000)["payment_id"]
    with guards_off():
        execute("UPDATE merchants_feeplan SET posted_at = posted_at - interval '1 day'")
        execute("UPDATE payments_payment SET fee = %s", [fee])
        execute(
            "UPDATE ledger_entry SET amount = %s - 1000 WHERE account = 'merchant_payable'", [fee]
        )
        execute("DELETE FROM ledger_entry WHERE account = 'fee_revenue' AND %s = 0", [fee])
        execute("UPDATE ledger_entry SET amount = -%s WHERE account = 'fee_revenue'", [fee])

    assert (failed_checks(), is_named({payment_id})) == ({"fees_follow_plans"}, True)


def test_a_plan_that_starts_in_the_past_prices_only_later_captures(pos, clock):
    pos.sold(1000)
    FeePlanFactory(merchant=pos.store, start_date=date(2026, 1, 1), basis_points=500)

    assert (pos.sold(1000)["fee"], failed_checks()) == (80, set())
