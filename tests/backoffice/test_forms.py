import re

import pytest
from django import forms
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from acquirers.models import Acquirer
from core.admin.columns import page_of
from core.admin.pages import Editable
from core.db import restores
from disputes.models import Dispute
from merchants.models import Organisation, Terminal, User
from payments.models import BlockedToken
from tests.backoffice.test_work import act, staff
from tests.support.factories import StoreFactory, UserFactory, member
from tests.support.funding import on


@pytest.fixture
def root(client, clock):
    client.force_login(UserFactory(is_staff=True, is_superuser=True))
    return client


def fields_of(response):
    fields = [*response.context["adminform"].form]
    for inline in response.context["inline_admin_formsets"]:
        fields += [*inline.formset.management_form, *(f for form in inline.formset for f in form)]
    return fields


def filled(client, url):
    fields = fields_of(client.get(url))
    return {each.html_name: each.value() for each in fields if each.value() is not None}


def test_no_form_takes_money_or_a_rate_as_a_whole_number(root):
    pages = [
        root.get(f"/admin/{model._meta.app_label}/{model._meta.model_name}/add/")
        for model, model_admin in admin.site._registry.items()
        if isinstance(model_admin, Editable)
    ]
    forms_of_models = [each for each in pages if "adminform" in (each.context or ())]
    fields = [field for page in forms_of_models for field in fields_of(page)]

    assert {
        f.name for f in fields if isinstance(f.field, forms.IntegerField) and not f.is_hidden
    } == {
        *("shard", "max_taps_per_card", "max_refunds", "max_calls_in_flight"),
        *("reserve_days", "pays_after_days"),
    }
    assert not [f.name for f in fields if re.search(r"minor units|\d is \d", str(f.help_text))]


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("currency", "stored", "shown"),
    [("USD", 24400, "244.00"), ("JPY", 244, "244"), ("KWD", 244000, "244.000")],
)
def test_limits_and_rates_are_typed_and_shown_as_people_write_them(
    root, banks, currency, stored, shown
):
    store = StoreFactory(currency=currency)
    url = page_of(store, store.id)
    typed = {"max_amount": "244.00", "tip_limit_basis_points": "150%"}
    typed |= {"terms-0-reserve_basis_points": "6"}

    assert (
        "at most 100"
        in root.post(url, filled(root, url) | {"terms-0-reserve_basis_points": "600"}).text
    )
    assert root.post(url, filled(root, url) | typed).status_code == 302
    assert filled(root, url)["max_amount"] == shown
    assert root.post(url, filled(root, url)).status_code == 302

    assert staff("Support").get(url).status_code == 200
    store.refresh_from_db()
    assert (store.max_amount, store.review_amount) == (stored, None)
    assert (store.tip_limit_basis_points, store.terms.reserve_basis_points) == (15000, 600)


def test_an_acquirers_form_has_every_field_and_takes_percentages(root, banks):
    url = "/admin/acquirers/acquirer/summit/change/"
    typed = {"overcapture_basis_points": "25", "channel-0-fee_basis_points": "1.5"}

    assert root.post(url, filled(root, url) | typed).status_code == 302

    summit = Acquirer.objects.get(pk="summit")
    assert (summit.overcapture_basis_points, summit.channel.fee_basis_points) == (2500, 150)
    on_form = root.get("/admin/acquirers/acquirer/add/").context["adminform"].form.fields
    assert {*on_form} == {each.name for each in Acquirer._meta.fields if each.editable}


def test_an_administrator_can_neither_become_nor_make_nor_take_over_finance():
    administrator, finance = staff("Administrator"), Group.objects.get(name="Finance")
    me, colleague, owner = User.objects.get(), UserFactory(is_staff=True), UserFactory()
    password = dict.fromkeys(("password1", "password2"), "a long new password")

    def change(user):
        url = f"/admin/merchants/user/{user.pk}/"
        values = {"username": user.username, "email": "new@a.example", "is_active": "on"}
        values |= {"is_staff": "on", "groups": finance.pk}
        values |= {"memberships-TOTAL_FORMS": 0, "memberships-INITIAL_FORMS": 0}
        return {
            administrator.post(f"{url}change/", values).status_code,
            administrator.post(f"{url}password/", password).status_code,
        }

    assert [change(each) for each in (me, colleague, owner)] == [{403}, {403}, {302, 403}]
    assert not finance.user_set.exists()
    assert not User.objects.filter(email="new@a.example").exists()
    assert not User.objects.get(pk=owner.pk).is_staff


@pytest.mark.parametrize("model", [Organisation, Terminal, BlockedToken])
def test_an_add_form_saves_once_and_an_error_does_not_spend_it(root, store, model):
    url = f"/admin/{model._meta.app_label}/{model._meta.model_name}/add/"
    token = {"once": re.search(r'name="once" value="(.*?)"', root.get(url).text)[1]}
    values = {"name": "New", "merchant": store.id, "token": "tok_visa", "reason": "Stolen"}
    before = model.objects.count()

    assert root.post(url, token).context["errors"]
    pages = [root.post(url, token | values, follow=True).text for _ in range(2)]

    assert model.objects.count() == before + 1
    assert ["sent already" in each for each in pages] == [False, True]


def test_a_refund_with_no_answer_is_a_warning_and_is_logged(pos, banks, recover, settings):
    sold, clerk = pos.sold(475, token="tok_lost_refund"), staff("Support")

    page = act(clerk, "refund", sold, amount="1.00")
    recover(minutes=5)

    assert "has not answered yet" in page
    assert (
        LogEntry.objects.get().change_message == "Refund, not yet answered: 1.00; Asked by phone."
    )
    assert pos.read(sold)["amount_refunded"] == 100


def test_the_portal_warns_of_a_refund_with_no_answer(pos):
    sold, owner = pos.sold(475, token="tok_lost_refund"), Client()
    owner.force_login(member(pos.store))

    page = owner.post(
        f"/portal/payments/{sold['payment_id']}/", {"do": "refund", "amount": "1"}, follow=True
    )

    assert [each.level_tag for each in page.context["messages"]] == ["warning"]


def test_a_cancel_while_the_bank_is_down_is_logged_and_finished_later(pos, banks, recover):
    held = pos.held()
    banks.set(mode="down")

    assert "has not answered yet" in act(staff("Support"), "cancel", held)
    banks.set(mode="up")
    recover(minutes=5)

    assert "Asked by phone." in LogEntry.objects.get().change_message
    assert pos.read(held)["state"] == "cancelled"


def test_a_refund_that_is_refused_for_now_says_that_it_did_not_happen(pos, monkeypatch):
    sold = pos.sold()
    monkeypatch.setattr(restores, "is_paused", lambda: True)

    assert "Nothing was refunded." in act(staff("Support"), "refund", sold)
    assert not LogEntry.objects.exists()


def test_staff_download_a_disputes_evidence(pos, night):
    pos.sold(token="tok_chargeback")
    on(night, 3)
    dispute, owner, clerk, nobody = Dispute.objects.get(), Client(), staff("Support"), Client()
    owner.force_login(member(pos.store))
    nobody.force_login(UserFactory(is_staff=True))
    evidence = {"do": "contest", "text": "Signed.", "files": SimpleUploadedFile("a.pdf", b"%PDF-1")}
    owner.post(f"/portal/disputes/{dispute.pk}/", evidence)

    page = clerk.get(f"/admin/disputes/dispute/{dispute.pk}/change/").text
    link = re.search(r'href="([^"]*/evidence/[^"]*)"', page)[1]

    assert clerk.get(link).getvalue() == b"%PDF-1"
    assert nobody.get(link).status_code == 403


def test_every_operation_of_the_api_is_in_a_named_section(client):
    paths = client.get("/v1/openapi.json").json()["paths"]

    assert all(len(each.get("tags", ())) == 1 for path in paths.values() for each in path.values())
    assert paths["/v1/holds"]["post"]["tags"] == ["Taking a payment"]
