"""Stores, and a day's captured sales written straight into Till's books and the bank's."""

from contextlib import closing
from datetime import time

from django.db import transaction
from django.utils import timezone

from acquirers.models import Acquirer
from core.db.sql import execute
from merchants.business_days import business_date
from merchants.models import Merchant
from payments.models import Payment
from sandbox.bank.books import open_books
from sandbox.demo.seed import Store, seed_acquirers, seed_store
from sandbox.world import World

STORES = 300
SHARDS = 4

SALES = """
    CREATE TEMP TABLE sale ON COMMIT DROP AS
    SELECT lpad(n::text, 26, '0') AS n, 'store_' || mod(n, %(stores)s) AS store,
        amount, (amount * basis_points + 5000) / 10000 + fixed AS fee
    FROM generate_series(%(first)s, %(first)s + %(count)s - 1) n,
        LATERAL (SELECT 400 + mod(n, 500)) AS it (amount),
        (SELECT basis_points, fixed FROM merchants_feeplan LIMIT 1) AS plan;

    INSERT INTO payments_payment (
        id, kind, merchant_id, acquirer_id, state, currency, amount, amount_base, amount_authorized,
        amount_captured, amount_refunded, tip, fee, fee_tax, token, allow_partial, card_brand,
        card_last4, provider_ref, approval_code, retrieval_reference, created_at, expires_at,
        captured_at, business_date, needs_review, last_sequence
    )
    SELECT 'pay_' || n, 'hold', store, 'harbor', 'captured', 'USD', amount, amount, amount, amount,
        0, 0, fee, 0, 'tok_visa__' || n, false, 'visa', '4242', 'H' || right(n, 16), right(n, 6),
        right(n, 12), now(), now(), now(), %(day)s, false, 2
    FROM sale;

    INSERT INTO payments_attempt (
        id, merchant_id, payment_id, acquirer_id, number, type, status, amount, tip, bank_key,
        purpose, sends, sends_in_doubt, sent_at, created_at, processed_at
    )
    SELECT 'att_' || n || number, store, 'pay_' || n, 'harbor', number, type, 'success', amount, 0,
        n || number, purpose, 1, 1, now(), now(), now()
    FROM sale, (VALUES (1, 'authorize', 'hold'), (2, 'capture', 'capture'))
        AS call (number, type, purpose);

    -- Their index is the one that a tap enters at a random place.
    INSERT INTO payments_keyedrequest
        (id, merchant_id, key_digest, fingerprint, is_hold, payment_id, status, body, created_at)
    SELECT 'req_' || n || status, store, digest, digest, status = 201, 'pay_' || n, status, '{}',
        now()
    FROM sale, unnest(ARRAY[201, 200]) status, encode(sha256((n || status)::bytea), 'hex') digest;

    INSERT INTO ledger_journal
        (id, merchant_id, acquirer_id, kind, source_id, posting_key, occurred_at, book_date)
    SELECT 'jnl_' || n || number, store, 'harbor', kind, 'pay_' || n, kind || ':pay_' || n, now(),
        %(day)s
    FROM sale, (VALUES (1, 'hold'), (2, 'capture')) AS it (number, kind) ORDER BY 1;

    INSERT INTO ledger_entry (journal_id, merchant_id, account, currency, amount)
    SELECT 'jnl_' || n || number, store, account, 'USD', change FROM sale, LATERAL (VALUES
        (1, 'customer_hold', amount), (1, 'merchant_receivable', -amount),
        (2, 'customer_hold', -amount), (2, 'merchant_receivable', amount),
        (2, 'acquirer_clearing', amount), (2, 'merchant_payable', fee - amount),
        (2, 'fee_revenue', -fee)
    ) AS leg (number, account, change)
"""

HOLDS = """
    WITH RECURSIVE counter (n) AS (SELECT ? UNION ALL SELECT n + 1 FROM counter LIMIT ?)
    INSERT INTO holds (reference, bank, key, token, state, captured)
    SELECT printf('H%016d', n), 'harbor', n, printf('tok_visa__%026d', n), 'captured', 400 + n % 500
    FROM counter
"""


def seed_stores(world: World) -> list[Merchant]:
    """Their day ends long after any measurement does."""
    seed_acquirers(world)
    Acquirer.objects.update(max_calls_in_flight=Acquirer().max_calls_in_flight)
    for number in range(STORES):
        seed_store(Store(f"store_{number}", str(number), "USD", "UTC", "platform"), number % SHARDS)
    Merchant.objects.update(cutoff=time((timezone.now().hour + 12) % 24))
    return list(Merchant.objects.order_by("pk"))


def seed_sales(world: World, count: int) -> None:
    day = business_date(Merchant.objects.earliest("pk"), timezone.now())
    first = Payment.objects.count() + 1
    with transaction.atomic(durable=True):
        execute("SET LOCAL session_replication_role = replica")
        execute(SALES, {"first": first, "count": count, "stores": STORES, "day": day})
    execute("VACUUM ANALYZE")
    execute("CHECKPOINT")
    with closing(open_books(world.banks_folder)) as books, books:
        books.execute(HOLDS, [first, count])
