import html
import re

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from backoffice import roles
from merchants.models import Merchant
from tests.support.factories import UserFactory
from tests.support.funding import on

PAYMENTS = "/admin/payments/payment/"
STORES = """id,name,organisation,currency,time_zone,acquirer,fee_percent,fee_fixed,cutoff
cafe_1,Café Un,Latte Lane,EUR,Europe/Paris,harbor,2.5,0.25,23:00
cafe_2,Tokyo,New Chain,JPY,Asia/Tokyo,summit,3,40,
"""


def staff(role):
    roles.make_groups()
    user, client = UserFactory(is_staff=True), Client()
    user.groups.add(Group.objects.get(name=role))
    client.force_login(user)
    return client


def act(client, action, payment, **answers):
    chosen = {"action": action, "_selected_action": payment["payment_id"], "confirmed": 1}
    return client.post(PAYMENTS, chosen | {"reason": "Asked by phone."} | answers, follow=True).text


def test_each_role_has_every_right_that_it_names_and_opens_only_its_own_doors():
    assert {*sum(roles.ROLES.values(), ())} <= {
        *Permission.objects.values_list("codename", flat=True)
    }
    pages = ["payments/payment/", "funding/statementfile/upload/", "merchants/merchant/add/"]

    statuses = {
        role: [staff(role).get(f"/admin/{page}").status_code for page in pages]
        for role in roles.ROLES
    }

    assert statuses == {
        "Support": [200, 403, 403],
        "Finance": [200, 200, 403],
        "Administrator": [200, 403, 200],
    }


def test_each_figure_on_the_board_links_to_that_many_rows(pos, night):
    pos.sold(token="tok_settle_rejected")
    pos.sold(token="tok_chargeback")
    on(night, 3)
    pos.hold(token="tok_lost_hold")
    clerk = staff("Support")

    figures = re.findall(
        r'href="(/admin/[^"]*\?[^"]*)">(?:<span class="figure">)?(\d+)<', clerk.get("/admin/").text
    )

    assert sum(int(number) for _, number in figures) == 8
    for url, number in figures:
        assert clerk.get(html.unescape(url)).context["cl"].result_count == int(number), url


def test_a_double_click_refunds_once_and_the_story_says_who_and_why(pos, banks):
    sold, clerk = pos.sold(475), staff("Support")

    for _ in range(2):
        story = act(clerk, "refund", sold, amount="1.00", once="same")

    assert (banks.books()["refunded"], LogEntry.objects.count()) == (100, 1)
    assert "Refund: 1.00; Asked by phone." in story
    act(staff("Administrator"), "refund", sold)
    assert banks.books()["refunded"] == 100


def test_staff_cancel_a_hold_and_are_told_when_they_cannot(pos):
    held, sold, clerk = pos.held(), pos.sold(), staff("Finance")

    act(clerk, "cancel", held)

    assert pos.read(held)["state"] == "cancelled"
    assert "cannot be cancelled" in act(clerk, "cancel", sold)
    assert (
        clerk.get(PAYMENTS, {"q": sold["receipt"]["approval_code"]}).context["cl"].result_count == 1
    )


def upload(text, **options):
    file = SimpleUploadedFile("stores.csv", text.encode() if isinstance(text, str) else text)
    return (
        staff("Administrator")
        .post("/admin/merchants/merchant/upload/", {"file": file, **options})
        .text
    )


@pytest.mark.parametrize(
    "text",
    [
        STORES,
        "\ufeffOur stores\n\n"
        + STORES.replace(",", ";")
        .replace("2.5;0.25", "2,5%;0,25")
        .replace("EUR;Europe/Paris;harbor", "eur;europe/paris;Harbor")
        .replace("time_zone", "Time Zone"),
    ],
)
def test_stores_are_previewed_and_then_imported(banks, text):
    assert "2.50% + €0.25" in upload(text, dry_run=True)
    assert not Merchant.objects.exists()

    upload(text)

    plans = Merchant.objects.order_by("pk").values_list(
        "name", "fee_plans__basis_points", "fee_plans__fixed"
    )
    assert list(plans) == [("Café Un", 250, 25), ("Tokyo", 300, 40)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STORES.replace("Asia/Tokyo", "Mars"), "Line 3: time_zone"),
        (STORES.replace("cafe_2", "cafe_1"), "Line 3: id"),
        (STORES.replace(",40,", ",0.40,"), "Line 3: fee_fixed"),
        (STORES.replace("cutoff", "cutof"), "no column named cutof"),
        (STORES.encode("cp1252"), "UTF-8"),
    ],
)
def test_an_error_names_its_row_and_no_store_is_added(banks, text, message):
    assert message in upload(text)
    assert not Merchant.objects.exists()
