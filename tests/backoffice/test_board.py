import html
import re
from datetime import UTC, date, datetime

from django.db import transaction
from django.test import Client

from core.db.sql import execute
from funding.models import Deposit, Expectation
from settlement.models import Part
from tests.backoffice.test_work import staff
from tests.support.factories import StoreFactory, member
from tests.support.funding import on
from tests.support.point_of_sale import PointOfSale


def found(client, url):
    return len(re.findall(r"/(pay_\w+)/", client.get(url).text))


def night_of(clerk):
    [(_, _, figures)] = clerk.get("/admin/").context["nights"]
    return {each.title: each for each in figures}


def test_an_evenings_declines_and_approvals_share_a_bar_that_links_to_them(pos, clock):
    clock.set(datetime(2026, 6, 3, 3, tzinfo=UTC))  # 20:00 on the 2nd in Los Angeles.
    pos.sold()
    pos.hold(token="tok_declined")
    clock.advance(hours=3)  # Past the cutoff.
    pos.held()
    clerk = staff("Support")

    board = clerk.get("/admin/")

    bars = board.context["charts"][-1].bars[-2:]
    assert [(bar.day.day, bar.label) for bar in bars] == [(2, "50%"), (3, "100%")]
    links = re.findall(r'href="([^"]*\?q=2026[^"]*)"', board.text)[-2:]
    assert [found(clerk, html.unescape(each)) for each in links] == [2, 1]


def test_each_store_of_a_chain_is_charted_and_searched_by_its_own_day(pos, clock):
    tokyo = StoreFactory(currency="JPY", time_zone="Asia/Tokyo")
    clock.set(datetime(2026, 6, 2, 23, tzinfo=UTC))  # 08:00 on the 3rd in Tokyo.
    pos.sold()
    PointOfSale(tokyo).sold(500)
    clerk, owner = staff("Support"), Client()
    owner.force_login(member(pos.store, tokyo))

    for client, home, search in (
        (clerk, "/admin/", "/admin/payments/payment/"),
        (owner, "/portal/", "/portal/payments/"),
    ):
        yen = client.get(home).context["charts"][0]
        assert (yen.summary, yen.bars[-1]) == ("¥500", (date(2026, 6, 3), "¥500", 100))
        assert [found(client, f"{search}?q=2026-06-0{day}") for day in (1, 2, 3, 4)] == [0, 1, 1, 0]


def test_a_night_that_never_began_is_due(pos, clock):
    pos.sold()
    clock.advance(hours=12)
    clerk = staff("Support")

    figures = night_of(clerk)

    assert (figures["Due"].number, figures["Sent"].number) == (1, 0)
    assert "1 not written yet" in clerk.get("/admin/").text


def test_a_withdrawn_part_is_not_due(pos, night):
    pos.sold()
    night.passes()
    clerk = staff("Support")
    assert night_of(clerk)["Due"].number == 1

    with transaction.atomic():
        execute("SET LOCAL session_replication_role = replica")
        Part.objects.update(state="withdrawn")

    assert night_of(clerk)["Due"].number == 0


def test_every_deposit_of_a_night_is_counted(night):
    PointOfSale(StoreFactory(funding="direct")).sold(2000)
    on(night, 4)
    expected = Expectation.objects.values(
        "kind", "deposit_id", "groups", "expected_on", "currency", "amount"
    ).get()
    Expectation.objects.bulk_create(Expectation(**expected, reference=n) for n in range(250))
    Deposit.objects.update(state="paid")
    clerk = staff("Support")

    figure = night_of(clerk)["Deposited"]

    assert figure.number == clerk.get(figure.url).context["cl"].result_count == 251
