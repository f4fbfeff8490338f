import pytest
from django.core import mail
from django.core.management import CommandError, call_command

from core.db.sql import execute
from settlement.alerts import watch
from tests.support.factories import StoreFactory, UserFactory
from tests.support.point_of_sale import PointOfSale
from tests.support.results import file_and_send
from worklist.models import Alert


@pytest.fixture
def alerts(clock):
    def after(**duration):
        clock.advance(**duration)
        watch(now=clock.now())
        return sorted(Alert.objects.filter(cleared_at=None).values_list("kind", flat=True))

    return after


def test_a_night_that_did_not_run_is_emailed_once_and_clears_when_it_has(pos, night, alerts):
    UserFactory(is_staff=True, email="ops@shop.example")
    UserFactory(email="owner@shop.example")
    pos.sold()
    assert alerts(hours=10, minutes=30) == []

    assert alerts(hours=1) == alerts(minutes=5) == ["night_missed"]
    assert [(each.subject, each.to) for each in mail.outbox] == [
        ("Till: night_missed", ["ops@shop.example"])
    ]
    with pytest.raises(CommandError, match="Lines for harbor are unfiled"):
        call_command("watch_night")
    night.work()
    assert alerts(minutes=1) == []


def test_a_file_that_cannot_be_sent_is_alerted(pos, night, banks, alerts):
    pos.sold()
    banks.set(mode="down")
    night.passes()
    night.work()

    assert alerts(hours=1) == ["file_unsent", "work_failing"]


def test_a_late_receipt_is_alerted(pos, clock, alerts, monkeypatch):
    monkeypatch.setattr("settlement.transports.http.HttpTransport.receipt", lambda *_: None)
    pos.sold()
    file_and_send(clock)

    assert (alerts(minutes=59), alerts(minutes=2)) == ([], ["receipt_late"])


def test_a_late_result_and_then_an_unsettled_sale_are_alerted(pos, clock, alerts):
    pos.sold()
    file_and_send(clock)

    assert [alerts(hours=23), alerts(hours=2)] == [[], ["result_late"]]
    assert alerts(hours=24) == ["result_late", "sales_unsettled"]


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("UPDATE merchants_merchant SET time_zone = 'Mars/Olympus' WHERE id = 'broken'", "Mars"),
        ("UPDATE acquirers_acquirer SET secret = 'lost' WHERE id = 'summit'", "decrypted"),
        ("UPDATE settlement_channel SET sftp_secret = 'lost'", "decrypted"),
    ],
)
def test_a_store_or_acquirer_that_cannot_be_read_stops_only_its_own_filing(
    pos, night, banks, alerts, fault, cause
):
    UserFactory(is_staff=True, email="ops@shop.example")
    PointOfSale(StoreFactory(id="broken", with_route__primary_id="summit")).sold(700)
    pos.sold(100)
    execute(fault)

    night.passes()

    assert (banks.books()["filed_sales"], "filing_stopped" in alerts(hours=2)) == (100, True)
    assert cause in Alert.objects.get(kind="filing_stopped").detail
    assert cause in mail.outbox[-1].body
