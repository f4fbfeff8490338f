import html
import re
from datetime import date

import pytest
from django.conf import settings
from django.template.loader import render_to_string
from django.test import Client

from funding.models import Deposit
from tests.support.factories import StoreFactory, UserFactory, member
from tests.support.funding import on
from tests.support.point_of_sale import PointOfSale
from worklist.models import WorkException


@pytest.fixture
def staff(client, clock):
    client.force_login(UserFactory(is_staff=True, is_superuser=True))
    return client


def buttons(response):
    return re.findall(r'name="action" value="(\w+)"', response.text)


def test_no_template_has_an_inline_script_handler_or_style():
    inline = re.compile(r"<script(?![^>]* src=)|<style|\s(?:style|on[a-z]+)\s*=[\"']|javascript:")
    templates = list((settings.BASE_DIR / "templates").rglob("*.html"))

    assert templates
    assert [each.name for each in templates if inline.search(each.read_text())] == []


def test_an_exception_offers_only_what_can_resolve_it_and_says_who_did(staff, pos, night):
    sold = pos.sold(token="tok_settle_short")
    night.passes()
    exception, queue = WorkException.objects.get(), "/admin/worklist/workexception/"

    before = staff.get(f"{queue}{exception.pk}/change/")
    answers = {"action": "accept_amount", "confirmed": 1, "reason": "<b>Agreed</b>"}
    after = staff.post(queue, answers | {"_selected_action": exception.pk}, follow=True)

    assert buttons(before) == ["assign", "add_note", "accept_amount", "propose_write_off"]
    assert f"/admin/payments/payment/{sold['payment_id']}/change/" in before.text
    assert buttons(after) == ["add_note", "reverse_decision"]
    assert "&lt;b&gt;Agreed" in after.text.partition("What staff did")[2]
    assert "<b>Agreed" not in after.text


def test_a_story_is_told_in_the_order_in_which_it_happened(staff, pos, night):
    sold = pos.sold()
    on(night, 4)
    refund = {"action": "refund", "confirmed": 1, "reason": "Cold.", "amount": "1"}

    story = staff.post(
        "/admin/payments/payment/", refund | {"_selected_action": sold["payment_id"]}, follow=True
    ).text.partition("What happened")[2]

    places = [story.index(each) for each in ("On hold", "was filed in", "result came", "Cold.")]
    assert places == sorted(places)


def test_a_charts_bar_links_to_the_sales_of_its_business_day(staff, pos, clock):
    first = pos.sold()
    clock.advance(hours=8)  # The next day in UTC, but before the store's cutoff.
    second = pos.sold()
    clock.advance(hours=3)
    pos.sold()
    owner = Client()
    owner.force_login(member(pos.store))
    bar = re.compile(rf'href="([^"]*business_date={first["business_date"]})"')

    for client, path in ((staff, "/admin/"), (owner, "/portal/")):
        link = html.unescape(bar.search(client.get(path).text)[1])
        listed = re.findall(r"/(pay_\w+)/", client.get(link).text)
        assert listed == [second["payment_id"], first["payment_id"]]
    assert owner.get("/portal/payments/", {"business_date": date.max}).status_code == 200


def test_what_an_acquirer_paid_is_typed_as_money(staff, night):
    PointOfSale(StoreFactory(funding="direct")).sold(2000)
    on(night, 4)
    deposit = Deposit.objects.get()
    action = {"action": "confirm_received", "_selected_action": deposit.pk, "confirmed": 1}

    def confirm(amount):
        answers = action | {"reason": "Seen.", "amount": amount}
        return staff.post("/admin/funding/deposit/", answers, follow=True).text

    assert "Type the amount in USD" in confirm("19.001")
    confirm("19.25")
    assert Deposit.objects.get().amount_received == 1925


def test_an_empty_list_says_how_it_fills_and_a_search_that_nothing_matches(staff):
    assert "Propose one from" in staff.get("/admin/settlement/writeoff/").text
    assert "Nothing matches" in staff.get("/admin/payments/payment/?q=nothing").text


def test_a_terminal_links_to_its_store_although_the_id_looks_like_an_escape(staff, banks):
    terminal = PointOfSale(StoreFactory(id="oakland_22")).terminal
    page = staff.get(f"/admin/merchants/terminal/{terminal.pk}/change/")

    link = re.search(r'class="till-link" href="(.*?)"', page.text)[1]

    assert staff.get(link).context["original"] == terminal.merchant


def test_errors_have_pages_that_lead_back(staff):
    missing = staff.get("/admin/payments/payment/pay_0/change/")

    assert missing.status_code == 404
    assert '<a href="/admin/">' in missing.text
    assert "Something went wrong" in render_to_string("500.html")
