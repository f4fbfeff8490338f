import pytest

from tests.support.books import assert_refused

JOURNAL = """
    INSERT INTO ledger_journal (id, kind, source_id, posting_key, occurred_at, book_date)
    VALUES ('j', 'test', 's', 'k', now(), now());
"""
ENTRIES = "INSERT INTO ledger_entry (journal_id, account, currency, amount) VALUES "


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        (JOURNAL + ENTRIES + "('j', 'a', 'USD', 5), ('j', 'b', 'USD', -4)", "must balance"),
        (JOURNAL + ENTRIES + "('j', 'a', 'USD', 5), ('j', 'b', 'EUR', -5)", "must balance"),
        (JOURNAL, "needs entries"),
        (JOURNAL + JOURNAL.replace("'j'", "'j2'"), "journal_posted_once"),
        (
            "INSERT INTO ledger_entry (journal_id, merchant_id, account, currency, amount)"
            " SELECT journal_id, merchant_id, account, currency, -amount FROM ledger_entry",
            "written whole",
        ),
        ("UPDATE ledger_entry SET amount = amount * 2", "append-only"),
        ("UPDATE ledger_journal SET occurred_at = now()", "append-only"),
        ("DELETE FROM ledger_entry", "append-only"),
        ("DELETE FROM ledger_journal", "append-only"),
        ("TRUNCATE ledger_entry", "append-only"),
    ],
)
def test_journals_are_balanced_whole_unique_and_append_only(pos, sql, message):
    pos.sold()

    assert_refused(sql, message)
