import re

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import Permission
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from acquirers.models import Acquirer
from core.admin.columns import page_of
from core.admin.pages import RecordAdmin
from ledger.models import TotalsMark
from merchants.access.keys import issue_key
from merchants.models import Merchant, Terminal
from payments.models import BlockedToken
from tests.support.factories import UserFactory
from tests.support.funding import open_account
from tests.support.point_of_sale import Caller
from webhooks import dispatch
from webhooks.client import Outcome

MONEY_APPS = {"payments", "ledger", "settlement", "worklist", "webhooks", "disputes"}


@pytest.fixture
def staff(client, clock):
    client.force_login(UserFactory(is_staff=True, is_superuser=True))
    return client


def page(model, name, *arguments):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{name}", args=arguments)


@pytest.mark.slow
def test_every_record_has_a_page_and_money_records_are_read_only(staff, pos, night, banks):
    hook = Caller(issue_key(pos.store)).post("/v1/webhook_endpoints", url="https://a.example/")
    pos.refund(pos.sold(), 100)
    pos.sold(token="tok_settle_rejected")
    pos.sold(9000)
    pos.sold(token="tok_chargeback")
    open_account(banks, pos.store)
    for _ in range(2):
        night.passes()
        night.funds()
    dispatch.dispatch(now=night.clock.now(), send=lambda posts: [Outcome(200)] * len(posts))

    registry = admin.site._registry
    shown = {*registry, *(inline.model for each in registry.values() for inline in each.inlines)}
    assert {m for m in apps.get_models() if m._meta.app_label in MONEY_APPS} - shown == {TotalsMark}
    for model, model_admin in registry.items():
        assert staff.get(page(model, "changelist") + "?q=x").status_code == 200
        assert staff.get(page(model, "changelist")).status_code == 200
        is_money = model._meta.app_label in MONEY_APPS and model is not BlockedToken
        assert isinstance(model_admin, RecordAdmin) or not is_money
        if record := model.objects.first():
            response = staff.get(page(model, "change", record.pk), follow=True)
            assert response.status_code == 200
            assert hook.json()["secret"] not in response.text
            assert banks.sandbox_secret not in response.text
        if record and isinstance(model_admin, RecordAdmin):
            writes = [page(model, action, record.pk) for action in ("change", "delete")]
            assert {staff.post(url).status_code for url in [*writes, page(model, "add")]} == {403}


def test_the_payment_list_starts_with_the_newest_and_links_to_the_reference(staff, pos):
    pos.held()
    newest = pos.held(reference="<b>table 4</b>")

    link = re.search(r'href="([^"]*pay_[^"]*)"', staff.get("/admin/payments/payment/").text)[1]

    assert newest["payment_id"] in link
    assert "&lt;b&gt;table 4&lt;/b&gt;" in staff.get(link).text


def test_the_payment_lists_queries_do_not_grow_and_never_count_it_all(staff, pos):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            staff.get("/admin/payments/payment/")
        return [query["sql"] for query in captured]

    pos.held()
    few = queries()
    for _ in range(5):
        pos.held()

    assert len(queries()) == len(few)
    assert all("LIMIT" in sql for sql in few if "COUNT" in sql and "payments_payment" in sql)


def add_store(staff, store, **changes):
    form = staff.get(page(Merchant, "add")).context["adminform"].form
    defaults = {field.name: field.value() for field in form if field.value() is not None}
    inlines = {
        f"{name}-{key}": value
        for name in ("route", "fee_plans", "terms")
        for key, value in {"TOTAL_FORMS": 1, "INITIAL_FORMS": 0}.items()
    }
    fees = {"start_date": "2026-01-01", "basis_points": "2.5%", "fixed": "0.30"}
    values = {"id": "new_1", "name": "New", "currency": "USD", "time_zone": "Europe/Berlin"}
    values |= {
        "organisation": store.organisation_id,
        "route-0-primary": "harbor",
        "terms-TOTAL_FORMS": 0,
    }
    values |= {f"fee_plans-0-{name}": value for name, value in fees.items()}
    return staff.post(page(Merchant, "add"), defaults | inlines | values | changes)


def test_a_new_store_cannot_share_a_reported_account_with_the_other_funding(staff, store, payer):
    assert "pays into one bank account" in add_store(staff, store, funding="direct").text


def test_staff_set_up_a_store_that_takes_a_tap(staff, store):
    assert add_store(staff, store).status_code == 302

    assert "2.5% + $0.30 a sale" in staff.get(page(Merchant, "change", "new_1")).text

    shown = staff.post(page(Terminal, "add"), {"merchant": "new_1", "name": "Counter"})
    key = Caller(re.search(r"<code>(.*)</code>", shown.text)[1])
    hold = key.post("/v1/holds", amount=475, currency="USD", payment_method="tok_visa")
    assert hold.status_code == 201


def test_a_new_stores_currency_and_zone_are_not_chosen_for_it(staff):
    form = staff.get(page(Merchant, "add")).context["adminform"].form

    for name in ("currency", "time_zone"):
        assert re.search(r'<option value="([^"]*)"', str(form[name]))[1] == ""


def test_a_later_fee_plan_is_typed_in_the_stores_currency(staff, store):
    url = page_of(store, store.id)
    context = staff.get(url).context
    fields = [*context["adminform"].form]
    for inline in context["inline_admin_formsets"]:
        fields += [*inline.formset.management_form, *(f for form in inline.formset for f in form)]
    values = {field.html_name: field.value() for field in fields if field.value() is not None}
    values |= {"fee_plans-TOTAL_FORMS": 1, "fee_plans-0-start_date": "2030-01-01"}
    values |= {"fee_plans-0-basis_points": "1.75"}

    assert "Give an amount in USD" in staff.post(url, values | {"fee_plans-0-fixed": "0.305"}).text
    assert staff.post(url, values | {"fee_plans-0-fixed": "0.25"}).status_code == 302
    plan = store.fee_plans.latest("start_date")
    assert (plan.basis_points, plan.fixed, plan.chargeback_fee) == (175, 25, 0)


def test_saving_an_acquirer_with_empty_secrets_keeps_the_stored_ones(staff, banks):
    url = page(Acquirer, "change", "summit")
    context = staff.get(url).context
    files = context["inline_admin_formsets"][0].formset
    fields = [*context["adminform"].form, *files.management_form, *files.forms[0]]
    values = {field.html_name: field.value() for field in fields if field.value() is not None}
    changes = {"secret": "", "name": "Renamed", "channel-0-allows_rounding": True}

    assert staff.post(url, values | changes).status_code == 302
    acquirer = Acquirer.objects.get(name="Renamed", channel__allows_rounding=True)
    assert acquirer.secret == acquirer.channel.sftp_secret == banks.sandbox_secret


def test_staff_who_may_only_view_an_acquirer_see_no_secret(client, banks):
    viewer = UserFactory(is_staff=True)
    viewer.user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
    client.force_login(viewer)

    response = client.get(page(Acquirer, "change", "summit"))

    assert response.status_code == 200
    assert banks.sandbox_secret not in response.text
