"""A file that may have left is never sent again, or withdrawn, but on someone's word."""

from unittest.mock import patch

import pytest
from django.core.files.storage import default_storage
from django.db import transaction

from core.db.sql import execute
from settlement.batches import claims, planner
from settlement.delivery import departures, transmission
from settlement.models import Manifest, Part
from settlement.transports.sftp import SftpTransport
from tests.support.books import failed_checks, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.faults import at, crashing, together
from tests.support.files import Clerk, collect_early
from tests.support.point_of_sale import PointOfSale


@pytest.fixture
def sold(night, banks):
    """A sale of 100 whose acquirer takes files by SFTP."""
    return PointOfSale(StoreFactory(with_route__primary_id="summit")).sold(100)


def stored_part(night, banks):
    banks.set("summit", mode="down")
    night.passes()
    banks.set("summit", mode="up")
    return Part.objects.get()


def tamper(statement):
    with transaction.atomic():
        execute("SET LOCAL session_replication_role = replica")
        execute(statement)


def test_a_server_that_collects_each_upload_as_it_closes_gets_each_file_once(sold, night, banks):
    collect_early(banks)

    with patch.object(departures, "begin_upload", wraps=departures.begin_upload) as uploads:
        night.passes()
        night.work()

    assert (Part.objects.get().state, Manifest.objects.get().state, uploads.call_count) == (
        "result_applied",
        "ack_receipt",
        2,
    )
    assert (banks.books()["filed_sales"], open_exceptions(), failed_checks()) == (100, [], set())


def test_a_crash_after_an_upload_that_was_collected_early_sends_no_second_copy(sold, night, banks):
    collect_early(banks)

    with crashing(departures, "await_receipt", "before"):
        night.passes()
    night.passes()

    assert (Part.objects.get().state, banks.books()["filed_sales"]) == ("result_applied", 100)


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_crash_before_the_first_byte_needs_no_person(sold, night, banks, when):
    collect_early(banks)

    with crashing(departures, "begin_upload", when):
        night.passes()
    night.passes()

    assert (banks.books()["filed_sales"], open_exceptions()) == (100, [])


def test_an_upload_that_is_gone_without_a_receipt_waits_for_a_person(sold, night, banks, client):
    with crashing(SftpTransport, "stage", "after"):
        night.passes()
    [upload] = (banks.banks_folder / "summit/incoming").iterdir()
    upload.unlink()
    night.passes()
    part = Part.objects.get()
    assert (open_exceptions(), banks.books()) == (
        [("file_unconfirmed", part.id)],
        {"captured": 100},
    )

    Clerk(client).does("send_again", part)
    night.work()

    assert (open_exceptions(), banks.books()["filed_sales"]) == ([], 100)


def test_an_upload_that_was_begun_under_no_recorded_name_is_not_repeated(sold, night, banks):
    part = stored_part(night, banks)
    Part.objects.update(sending_at=night.clock.now())

    night.passes()

    assert (open_exceptions(), banks.books()) == (
        [("file_unconfirmed", part.id)],
        {"captured": 100},
    )


def test_a_worker_whose_upload_was_taken_over_delivers_nothing(sold, night, banks):
    def second_worker():
        night.clock.advance(minutes=10)
        night.tick()

    with at(departures, "begin_upload", after=second_worker):
        night.passes()

    assert (banks.books()["filed_sales"], open_exceptions(), failed_checks()) == (100, [], set())


def test_till_does_not_send_a_part_that_a_person_has_downloaded(sold, night, banks, client):
    part = stored_part(night, banks)
    content = Clerk(client).downloads(part)
    night.passes()
    assert (open_exceptions(), banks.books()) == (
        [("file_unconfirmed", part.id)],
        {"captured": 100},
    )

    (banks.banks_folder / "by_hand").write_bytes(content)
    (banks.banks_folder / "by_hand").rename(banks.banks_folder / f"summit/incoming/{part.id}.txt")
    night.passes()

    assert (open_exceptions(), banks.books()["filed_sales"]) == ([], 100)


def test_a_downloaded_part_is_withdrawn_only_on_the_banks_word(sold, night, banks, client):
    part, clerk = stored_part(night, banks), Clerk(client)
    clerk.downloads(part)

    assert "the bank may have it" in clerk.does("withdraw", part)
    clerk.does("withdraw", part, bank_agrees="on")
    night.work()

    assert "has been withdrawn" in clerk.downloads(part)
    assert (banks.books()["filed_sales"], open_exceptions(), failed_checks()) == (100, [], set())


def test_a_file_that_till_is_still_delivering_cannot_be_withdrawn(sold, night, banks, client):
    with crashing(SftpTransport, "deliver", "before"):
        night.passes()

    assert "begun to send" in Clerk(client).does("withdraw", Part.objects.get(), bank_agrees="on")


@pytest.mark.sweep
@pytest.mark.parametrize(
    "fault",
    ["UPDATE settlement_line SET amount = 101", "UPDATE settlement_part SET sales_count = 2"],
)
def test_a_part_that_disagrees_with_its_lines_is_neither_stored_nor_sent(
    sold, night, banks, client, fault
):
    night.clock.advance(days=1)
    planner.plan(now=night.clock.now())
    claims.claim_next_part(now=night.clock.now())
    tamper(fault)

    night.work()
    part = Part.objects.get()
    assert (open_exceptions(), banks.books()) == ([("out_of_balance", part.id)], {"captured": 100})
    assert not default_storage.exists(part.path)

    Clerk(client).does("withdraw", part)
    night.work()
    assert banks.books()["filed_sales"] == 100


def test_a_manifest_that_disagrees_with_its_parts_is_neither_stored_nor_sent(sold, night, client):
    def inflate():
        together(lambda: tamper("UPDATE settlement_part SET sales_total = 101"))

    with at(transmission, "render", before=inflate, call=2):
        night.passes()

    manifest = Manifest.objects.get()
    assert (manifest.state, manifest.stopped_by) == ("writing", "out_of_balance")
    Clerk(client).does("withdraw", manifest)
    assert (Manifest.objects.get().state, open_exceptions()) == ("withdrawn", [])
