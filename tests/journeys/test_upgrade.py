"""Data that a release has stored opens whole under today's code, in place and from a backup.

`tests/support/releases` has the release's own code make that data, and says what each name means.
"""

import json
from collections import Counter
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from sandbox.client import Client, wait_for
from tests.support import results, statements
from tests.support.releases import upgrading
from tests.support.releases.upgraded import Upgraded
from tests.support.releases.versions import STORED_FORMATS, Version

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("upgrade")]  # They share the books.

READ_SECRETS = """
import json
from acquirers.models import Acquirer
names = ("secret", "webhook_secret", "webhook_password", "report_secret")
print(json.dumps({each.id: [getattr(each, n) for n in names] for each in Acquirer.objects.all()}))
"""
SEND_AGAIN = """
for model in (Part, PayoutFile):
    for file in model.objects.filter(pk__in={ids}):
        interventions.send_again(file, decided())
"""
WITHDRAW = """
file = PayoutFile.objects.get(pk="{}")
try:
    withdrawals.withdraw(file, decided())
except Refusal as refusal:
    print(json.dumps(str(refusal)))
"""
# Django adds to these as it migrates.
MAY_GROW = {"django_migrations", "django_content_type", "auth_permission"}
# What each role may do is decided by the code.
ROLES = "auth_group_permissions"
# An attempt's purpose has replaced its type and these two flags.
FLAGS = ("leads_to_capture", "is_precaution")
PURPOSES = {
    ("authorize", False, False): "hold",
    ("increment", False, False): "raise",
    ("increment", True, False): "tip",
    ("capture", False, False): "capture",
    ("refund", False, False): "refund",
    ("cancel", False, False): "undo",
    ("cancel", False, True): "precaution",
    ("inquire", False, False): "inquiry",
}
# How each call that was unanswered at the upgrade ends: state, authorized, captured and refunded.
ENDINGS = {
    "unanswered hold": ["cancelled", 0, 0, 0],
    "unanswered raise": ["authorized", 2000, 0, 0],
    "unanswered tip": ["captured", 1900, 1900, 0],
    "unanswered capture": ["captured", 1000, 1000, 0],
    "unanswered cancel": ["cancelled", 1000, 0, 0],
    "unanswered refund": ["captured", 1000, 1000, 300],
}
# Who bears each line's difference, and how much of its sale the customer never paid.
DIFFERENCES = {
    "accepted short": ("merchant_payable", 100),
    "accepted over": ("merchant_payable", 0),
    "written off short": ("settlement_loss", 200),
    "undecided short": (None, 300),
    "written off": ("settlement_loss", 0),
    "matched by hand": (None, 0),
    "rounded": ("rounding", 0),
    "rounded down": ("rounding", 0),
    "rounded up": ("rounding", 0),
    "direct rounded": ("rounding", 0),
    "direct short": ("merchant_payable", 100),
    "direct written off": ("merchant_payable", 0),
}
# Each step of a case that moved money: its debit, its fee and the fee's tax.
MONEY_CHANGES = {
    "open": [(1000, 0, 0)],
    "won": [(1000, 0, 0), (-1000, 0, 0)],
    "lost": [(1000, 0, 0), (0, 1500, 150)],
    "overturned": [(1000, 0, 0), (0, 1500, 150), (-1000, -1500, -150)],
}
# The state in which each stage of sending leaves a file.
STAGES = {
    **dict.fromkeys(("unwritten", "unwritten_for_download"), "writing"),
    **dict.fromkeys(("stored", "uploading", "staged", "renamed", "downloaded"), "uploaded"),
    "submitted": "submitted",
    **dict.fromkeys(("received", "delivered_by_hand", "downloaded_and_delivered"), "ack_receipt"),
}


@pytest.fixture
def database():
    """These processes have a database of their own, so the tests' is not made."""


@pytest.fixture(scope="module", params=STORED_FORMATS, ids="format {}".format)
def stored(request, tmp_path_factory):
    return upgrading.make_books(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module", params=["migrated", "restored"])
def upgraded(request, stored):
    """Today's Till on those books."""
    till = Version(stored.folder / request.param)
    if request.param == "migrated":
        upgrading.copy_of_home(stored, till.home)
        too_early = till.run("audit")
        assert (too_early.returncode, "run `till migrate`" in too_early.stderr) == (1, True)
        till.succeed("migrate")
    else:
        till.succeed("restore", stored.folder / "backup")
    with till.database() as connection:
        books = Upgraded(till, connection, upgrading.contents_of(till, stored.api_keys))
        books.first_audit, books.is_restored = till.run("audit"), request.param == "restored"
        if books.is_restored:
            assert "0 files rebuilt" in till.succeed("reconcile_restore")
            till.succeed("resume", "The banks have had nothing since the backup.")
            upgrading.give_the_banks_back(stored, till)
        yield books


@pytest.fixture(scope="module")
def serving(upgraded):
    with upgraded.serving():
        yield upgraded


def test_books_that_the_release_has_damaged_are_migrated_whole(stored):
    home = upgrading.copy_of_home(stored, stored.folder / "damaged")
    release, till = Version(home, stored.source), Version(home)
    with release.database() as connection:
        script = f"import json, format_{stored.number}.damage as it; print(json.dumps(it.damage()))"
        damaged = release.shell(script)

        till.succeed("migrate")

        books = Upgraded(till, connection, SimpleNamespace(rows=upgrading.rows_of(till)))
        books.as_finance(f"reverse(Deposit.objects.get(pk='{damaged['deposit']}'))")
        assert "deposit_paid" in books.reversed_kinds(damaged["deposit"])
    references = books.column("payments_payment", "provider_ref")
    assert [references[each] for each in damaged["twins"]] == ["ONE_REFERENCE"] * 2
    taken = books.column("payments_bankreference", "attempt_id", by="reference")["ONE_REFERENCE"]
    assert books.column("payments_attempt", "payment_id")[taken] == damaged["twins"][0]
    assert 999_999_999_999 in books.column("disputes_moneychange", "debit").values()
    owed, received = (
        books.column("funding_deposit", name)[damaged["deposit"]]
        for name in ("amount", "amount_received")
    )
    assert received == owed * 100


class TestBeforeAnyWork:
    def test_every_row_file_and_secret_keeps_its_value(self, stored, upgraded):
        for table in stored.found.rows.keys() - {ROLES}:
            old_rows = stored.found.rows[table]
            kept = old_rows[0].keys() - FLAGS if old_rows else ()
            old, new = (tally(each, kept) for each in (old_rows, upgraded.found.rows[table]))
            assert not old - new, f"{table} has lost or changed rows."
            assert table in MAY_GROW or not new - old, f"{table} has new rows."
        assert upgraded.found.files == stored.found.files
        secrets = upgraded.till.shell(READ_SECRETS)
        assert secrets["stripe_direct"] == [*stored.stripe["secrets"], "", ""]

    def test_every_payment_dispute_and_deposit_reads_the_same(self, stored, upgraded):
        old, new = stored.found.documents, upgraded.found.documents
        assert new.keys() == old.keys()
        for path, document in old.items():
            assert without_new_fields(new[path], document) == document

    def test_the_audit_holds_on_the_old_books(self, upgraded):
        audit = upgraded.first_audit
        assert audit.returncode == 0, audit.stdout + audit.stderr

    def test_each_attempt_is_given_its_purpose(self, stored, upgraded):
        attempts = sorted(upgraded.found.rows["payments_attempt"], key=lambda each: each["number"])
        purposes = {
            each["id"]: PURPOSES[each["type"], *(each[flag] for flag in FLAGS)]
            for each in stored.found.rows["payments_attempt"]
        }
        assert {each["id"]: each["purpose"] for each in attempts} == purposes
        assert set(purposes.values()) == set(PURPOSES.values())
        for payment_id, story in stored.payments.values():
            told = [each["purpose"] for each in attempts if each["payment_id"] == payment_id]
            assert told == story.split()

    def test_each_bank_reference_is_taken_by_the_call_that_got_it(self, stored, upgraded):
        approved = {
            each["id"]: each["provider_ref"]
            for each in stored.found.rows["payments_attempt"]
            if each["type"] in ("authorize", "refund") and each["status"] == "success"
            if each["acquirer_id"] != "summit"  # An ISO 8583 host's references come round again.
        }
        taken = upgraded.column("payments_bankreference", "reference", by="attempt_id")
        assert taken == approved

    def test_each_difference_names_who_bears_it(self, stored, upgraded):
        bearers = upgraded.column("settlement_line", "difference_to", by="source_id")
        unposted = upgraded.column("payments_payment", "amount_unposted")
        for name, difference in DIFFERENCES.items():
            assert (bearers[stored.lines[name]], unposted[stored.lines[name]]) == difference, name

    def test_only_a_refund_that_a_person_gave_up_is_marked_written_off(self, stored, upgraded):
        marks = upgraded.column("payments_refund", "written_off_at")
        given_up = {stored.lines[name] for name in ("failed with its sale", "written off refund")}
        assert {refund_id for refund_id, at in marks.items() if at} == given_up

    def test_a_refund_that_came_back_awaits_no_report(self, stored, upgraded):
        awaits = upgraded.column("settlement_line", "awaits_report", by="source_id")
        returned = [stored.stripe[each]["returned_refund"] for each in ("platform", "direct")]
        assert [awaits[refund_id] for refund_id in returned] == [False, False]

    @pytest.mark.parametrize("funding", ["platform", "direct"])
    def test_each_step_of_a_dispute_has_its_money(self, stored, upgraded, funding):
        sale_of = upgraded.column("disputes_dispute", "payment_id")
        steps = sorted(upgraded.found.rows["disputes_moneychange"], key=lambda e: e["sequence"])
        changes = {
            ending: [
                (each["debit"], each["fee"], each["fee_tax"])
                for each in steps
                if sale_of[each["dispute_id"]] == payment_id
            ]
            for ending, payment_id in stored.disputes[funding].items()
        }
        assert changes == MONEY_CHANGES
        assert not any(each["awaits_report"] for each in steps)

    @pytest.mark.parametrize(
        ("table", "kind"), [("settlement_part", "parts"), ("funding_payoutfile", "payout_files")]
    )
    def test_a_file_that_a_person_could_download_may_have_left(self, stored, upgraded, table, kind):
        """The release kept no record of a download."""
        states, downloads = (upgraded.column(table, name) for name in ("state", "downloaded_at"))
        for stage, file in getattr(stored, kind).items():
            assert states[file["id"]] == STAGES[stage], stage
            may_have_left = STAGES[stage] in ("uploaded", "submitted")
            assert bool(downloads[file["id"]]) == may_have_left, stage


class TestWorkInFlight:
    def test_old_keys_replay_the_same_bytes(self, stored, serving):
        answered = [each for each in stored.requests if each["status"] != 504]
        assert {each["status"] for each in answered} == {200, 201, 402}
        for request in answered:
            pool = Client(serving.till.url, request["key"]).pool
            reply = pool.request("POST", serving.till.url + request["path"], json=request["body"])
            assert (reply.status, reply.data) == (request["status"], request["answer"].encode())

    def test_an_open_hold_is_captured(self, stored, serving):
        register = Client(serving.till.url, stored.key)
        paid = register.post(f"/v1/holds/{stored.open_hold}/capture", expect=200, tip=150)
        assert (paid["state"], paid["amount_captured"]) == ("captured", 1150)

    @pytest.mark.parametrize("name", ENDINGS)
    def test_an_unanswered_call_ends_as_the_bank_has_it(self, stored, serving, name):
        register, payment_id = Client(serving.till.url, stored.key), stored.payments[name][0]
        path, (state, _, captured, refunded) = f"/v1/payments/{payment_id}", ENDINGS[name]
        wait_for(lambda: all(e["processed_at"] for e in register.get(path)["attempts"]), "recovery")

        payment = register.get(path)
        amounts = [payment[f"amount_{each}"] for each in ("authorized", "captured", "refunded")]
        # A day may close meanwhile, and then the night takes the sale further.
        reached = "captured" if payment["captured_at"] else payment["state"]
        assert [reached, *amounts] == ENDINGS[name]
        bank = serving.at_the_bank(f"books?token={stored.cards[payment_id]}")
        assert (bank["captured"], bank["refunded"]) == (captured, refunded)
        assert bank["open_holds"] == (state == "authorized")

    def test_each_file_reaches_its_bank_once(self, stored, serving):
        parts = stored.parts
        payouts = {stage: stored.payout_files[stage] for stage in parts}
        # Only a person can tell whether an upload whose name is not on record got there. After a
        # restore, that is so of every stored file.
        unsure = ("stored", "uploading", "staged") if serving.is_restored else ("uploading",)
        lost_parts, lost_payouts = (ids_of(map(files.get, unsure)) for files in (parts, payouts))
        serving.wait_until_all("settlement_part", lost_parts, "submitted")
        serving.wait_until_all("funding_payoutfile", lost_payouts, "submitted")
        serving.as_finance(SEND_AGAIN.format(ids=lost_parts + lost_payouts))

        serving.wait_until_all("settlement_part", ids_of(parts.values()), "result_applied")
        serving.wait_until_all("funding_payoutfile", ids_of(payouts.values()), "ack_receipt")

        paid = Counter(reference for reference, _ in serving.at_the_bank("payouts"))
        for stage, part in parts.items():
            assert serving.at_the_bank(f"books?token={part['card']}")["filed_sales"] == 1000, stage
            assert paid[payouts[stage]["reference"]] == 1, stage

    def test_a_file_for_download_waits_for_a_person_and_is_not_given_up(self, stored, serving):
        unwritten, downloaded = ids_of(
            stored.payout_files[stage] for stage in ("unwritten_for_download", "downloaded")
        )
        serving.wait_until_all("funding_payoutfile", [unwritten], "uploaded")
        assert "the bank may have it" in serving.as_finance(WITHDRAW.format(downloaded))

    def test_a_half_applied_result_is_finished(self, stored, serving):
        before = serving.column("payments_payment", "state")
        assert sorted(map(before.get, stored.half_applied)) == ["settled"] * 2 + ["settling"] * 2
        serving.wait_until_all("payments_payment", stored.half_applied, "settled")

    def test_each_journal_that_funding_had_not_gathered_is_gathered(self, stored, serving):
        serving.wait_for_rows(2, "funding_deposititem", journal_id=stored.ungathered, sales=[1000])

    def test_a_reserve_is_released_when_its_time_is_up(self, stored, serving):
        deposit = stored.funding["reserved"]
        assert serving.column("funding_reserve", "released_at", by="deposit_id")[deposit] is None
        released = {"merchant_id": ["old_reserved"], "reserve_released": [100]}
        serving.wait_for_rows(1, "funding_deposititem", **released)

    def test_a_returned_payout_is_still_owed_and_its_account_still_paused(self, stored, serving):
        returned = stored.funding["returned"]
        amount = serving.column("funding_deposit", "amount")[returned]
        serving.wait_for_rows(
            1, "funding_deposititem", source_id=[returned], brought_forward=[amount]
        )
        payouts = "SELECT deposit_id FROM funding_payout WHERE merchant_id = 'old_returned'"
        assert serving.query(payouts) == [(returned,)]

    def test_a_stripe_payout_is_met_once(self, stored, serving):
        """The release expected it as a remittance, and today's code must not expect it again."""
        payout, file = stored.stripe["platform"], serving.till.home.parent / "statement.sta"
        entry = (payout["amount"], f"STRIPE {payout['payout']}")
        file.write_text(statements.mt940(datetime.now(UTC).date(), entry))
        serving.till.succeed("import_statement", file)
        expected = serving.query(
            "SELECT amount, entry_id IS NOT NULL FROM funding_expectation"
            " WHERE acquirer_id = 'stripe_platform' AND reference = %s",
            payout["payout"],
        )
        assert expected == [(payout["amount"], True)]


class TestWaysOut:
    def test_a_short_sale_is_refunded_only_what_the_customer_paid(self, stored, serving):
        store = Client(serving.till.url, stored.api_keys["old_lines"])
        path = f"/v1/payments/{stored.lines['written off short']}/refunds"
        assert "At most 800 " in store.post(path, expect=422, amount=1000)["detail"]
        store.post(path, expect=201, amount=800)

    def test_a_late_posting_reverses_a_write_off_and_revives_its_refund(self, stored, serving):
        sale, refund = stored.lines["written off"], stored.lines["failed with its sale"]
        part = serving.column("settlement_line", "part_id", by="source_id")[sale]
        file = serving.till.home.parent / "late.csv"
        file.write_text(results.result(part, results.line(sale, 1000), sequence=2))

        serving.till.succeed("import_result", "harbor", file)

        payment = Client(serving.till.url, stored.api_keys["old_lines"]).get(f"/v1/payments/{sale}")
        assert (payment["state"], payment["amount_refunded"]) == ("settled", 300)
        assert serving.reversed_kinds(sale, refund) == ["refund_failed", "write_off"]

    def test_finance_reverses_the_old_decisions(self, stored, serving):
        lines, funding = stored.lines, stored.funding
        subjects = [
            f"resolved('amount_mismatch', subject_id='{lines['accepted short']}')",
            f"resolved('amount_mismatch', subject_id='{lines['direct short']}')",
            f"resolved('rejected', subject_id='{lines['written off refund']}')",
            f"resolved('rejected', subject_id='{lines['direct written off']}')",
            "resolved('extra_theirs', subject_id='THEIR_OWN_ID')",
            f"Deposit.objects.get(pk='{funding['confirmed']}')",
            f"BankEntry.objects.get(pk='{funding['entry']}')",
        ]
        serving.as_finance(*(f"reverse({each})" for each in subjects))

        status = "SELECT status FROM settlement_line WHERE source_id = %s"
        reopened = ("accepted short", "direct short", "direct written off", "matched by hand")
        for name in (*reopened, "written off refund"):
            assert serving.query(status, lines[name]) == [("exception",)], name
        for deposit in (funding["confirmed"], funding["matched"]):
            state = "SELECT state, amount_received FROM funding_deposit WHERE id = %s"
            assert serving.query(state, deposit) == [("due", None)]
            assert serving.reversed_kinds(deposit) == ["deposit_paid", "fees_withheld"]

    def test_the_locked_month_is_as_it_was_and_the_audit_still_holds(self, stored, serving):
        """Last, so that it speaks for all the work above."""
        journals, through = stored.found.rows["ledger_journal"], stored.locked_through
        locked = {(each["id"],) for each in journals if each["book_date"] <= through}
        now = serving.query("SELECT id FROM ledger_journal WHERE book_date <= %s", through)
        assert locked
        assert set(now) == locked
        serving.till.succeed("audit")


def tally(rows, columns):
    return Counter(json.dumps({name: row[name] for name in sorted(columns)}) for row in rows)


def without_new_fields(new, old):
    if isinstance(new, dict) and isinstance(old, dict):
        return {name: without_new_fields(new[name], old[name]) for name in new.keys() & old.keys()}
    if isinstance(new, list) and isinstance(old, list):
        return [without_new_fields(*pair) for pair in zip(new, old, strict=True)]
    return new


def ids_of(files):
    return [each["id"] for each in files]
