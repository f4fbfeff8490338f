"""A statement's entries are stored once, and only from a file that can be trusted."""

from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from core.refusals import Refusal
from funding.models import BankEntry
from funding.statements import formats
from funding.statements.imports import preview
from tests.support.books import balances
from tests.support.factories import UserFactory
from tests.support.statement_pages import bai2
from tests.support.statements import OPERATOR, mt940, take


def test_two_identical_credits_are_two_entries_however_often_they_are_imported():
    twins = mt940(3, (500, "same"), (500, "same"))
    overlapping = twins + "\n" + mt940(4, (500, "same"), opening=1000)

    said = [take(text) for text in (twins, twins, twins.replace("\n", "\r\n"), overlapping)]

    assert [each.split()[0] for each in said] == ["2", "0", "0", "1"]


def test_a_statement_that_disagrees_with_itself_posts_nothing_and_a_good_copy_posts_once(batches):
    [batch] = batches(1000)
    good = mt940(3, (1000, batch))

    with pytest.raises(Refusal, match=r"miss its closing balance by \$0.01"):
        take(good.replace("USD10,00", "USD10,01"))
    assert "bank" not in balances()
    take(good)
    take(good)

    assert balances()["bank"] == 1000


def test_an_unknown_account_is_named():
    with pytest.raises(Refusal, match="Add this under Statement accounts first: '42' in USD"):
        take(mt940(3, account="42"))


def test_a_clerk_adds_an_account_previews_a_statement_and_imports_it(client):
    client.force_login(UserFactory(is_staff=True, is_superuser=True))
    account = {"name": "Second", "identifier": "55-66", "currency": "USD"}
    client.post("/admin/funding/statementaccount/add/", account)

    def upload(**options):
        file = SimpleUploadedFile("june.sta", mt940(3, 500, account="5566").encode())
        return client.post(
            "/admin/funding/statementfile/upload/", {"file": file, **options}, follow=True
        ).text

    assert "1 entries, with $5.00 in and $0.00 out" in upload(dry_run=True)
    assert not BankEntry.objects.exists()
    assert "1 new entries" in upload()


def test_entries_are_the_same_in_any_order_but_a_twin_on_the_days_next_page_is_new():
    pages = [mt940(3, 100, 500), mt940(3, 500, 100), mt940(3, 500, opening=600)]

    assert [take(each).split()[0] for each in [*pages, pages[2]]] == ["2", "0", "1", "0"]


@pytest.mark.parametrize(
    ("closing", "verdict"),
    [
        (5300, "out. It agrees with its own totals."),
        (6000, "out. Statement 1: its entries miss its closing balance of 2026-06-03 by $7.00."),
    ],
)
def test_a_preview_says_whether_a_bai2_day_meets_its_balances(closing, verdict):
    file = BytesIO(bai2(3, 300, opening=5000, closing=closing).encode())

    assert preview(formats.read(file)).endswith(verdict)


def test_a_deletion_is_reported_as_one_and_a_test_as_left_out():
    deletion, test = (take(bai2(3, status=n).replace("ACCOUNT", OPERATOR)) for n in (2, 4))

    assert deletion == "0 new entries, of which 0 matched. Corrected or deleted: 2026-06-03."
    assert test == "0 new entries, of which 0 matched. Left out: a test or interim group."
