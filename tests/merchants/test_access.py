"""Nobody acts in a store's name unseen."""

import re
from unittest.mock import Mock
from zoneinfo import ZoneInfoNotFoundError

import pytest
from django.contrib.auth.models import Group
from django.core import mail
from django.test import Client
from django.utils import timezone

from core.db.sql import execute
from merchants.access import emails
from merchants.business_days import business_date
from merchants.models import Membership, Merchant, User
from tests.support.factories import PASSWORD, OrganisationFactory, UserFactory, member
from tests.support.pages import Page
from tests.support.point_of_sale import Caller, ok
from tests.support.roles import as_role

NEW_PASSWORD = {"password1": "a password of mine", "password2": "a password of mine"}


def logged_in(user):
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def administrator():
    user = UserFactory(username="adam", is_staff=True)
    user.groups.add(Group.objects.get(name="Administrator"))
    return logged_in(user)


@pytest.fixture
def superuser():
    return logged_in(UserFactory(username="root", is_staff=True, is_superuser=True))


@pytest.fixture
def owner(store):
    return member(store, username="olive", email="olive@shop.example")


@pytest.fixture
def told(clock):
    def what(address="olive@shop.example"):
        with as_role("till_staff"):
            while emails.send_next(now=clock.now()):
                pass
        ours = (each for each in mail.outbox if each.subject == emails.SUBJECT)
        return [each.body.splitlines()[0] for each in ours if each.to == [address]]

    return what


def act(client, store, action, **answers):
    chosen = {"action": action, "_selected_action": store.id, "confirmed": 1, "reason": "r"}
    return client.post("/admin/merchants/merchant/", chosen | answers, follow=True).text


def save(client, url, *, without=(), **changes):
    """Send a record's form as its page has it."""
    form = max(Page(url, client.get(url)).forms, key=lambda each: len(each.values))
    unticked = (name for name in form.values if name.endswith("DELETE") or name in without)
    values = {name: form.values[name] for name in form.values.keys() - set(unticked)}
    response = client.post(url, values | {"route-0-backup": ""} | changes)
    assert response.status_code == 302, response.context_data["errors"]


def test_staff_never_see_an_invitations_link_and_the_owners_are_told(
    administrator, store, owner, told
):
    page = act(administrator, store, "invite", email="adam@home.example", role=3)

    assert "/portal/password/" not in page
    assert "/portal/password/" in mail.outbox[0].body
    assert told() == [f"adam has given adam@home.example access to {store}, as Owner."]


def test_with_no_mail_server_staff_pass_the_link_on(administrator, store, settings, tmp_path):
    settings.EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    settings.EMAIL_FILE_PATH = tmp_path

    assert "/portal/password/" in act(administrator, store, "invite", email="a@b.example", role=3)


@pytest.mark.parametrize("who", ["administrator", "superuser"])
def test_staff_cannot_take_over_a_store_users_login(request, who, owner):
    staff, url = request.getfixturevalue(who), f"/admin/merchants/user/{owner.pk}/"

    assert staff.post(f"{url}password/", NEW_PASSWORD).status_code == 403
    save(staff, f"{url}change/", is_active="on", email="adam@home.example", username="adam2")

    stored = User.objects.get(pk=owner.pk)
    assert (stored.username, stored.email) == ("olive", "olive@shop.example")
    assert stored.check_password(PASSWORD)


def test_an_administrator_cannot_prepare_a_login_or_give_a_role_by_hand(administrator, store):
    user = UserFactory()
    url = f"/admin/merchants/user/{user.pk}/"
    role = {"memberships-TOTAL_FORMS": 1, "memberships-0-store": store.id, "memberships-0-role": 3}

    assert administrator.get("/admin/merchants/user/add/").status_code == 403
    assert administrator.post(f"{url}password/", NEW_PASSWORD).status_code == 403
    administrator.post(f"{url}change/", {"memberships-INITIAL_FORMS": 0, **role})
    assert not Membership.objects.exists()


def test_owners_are_told_of_whatever_would_silence_them(administrator, store, owner, told):
    url = f"/admin/merchants/user/{owner.pk}/change/"
    member(store, username="oscar", email="oscar@shop.example")

    save(administrator, url, is_active="on", **{"memberships-0-DELETE": "on"})
    other = f"/admin/merchants/user/{User.objects.get(username='oscar').pk}/change/"
    save(administrator, other, without=["is_active"])

    removed = f"adam has taken away olive's access to {store}."
    assert told() == [removed]
    assert told("oscar@shop.example") == [
        removed,
        f"adam has switched off oscar's login to {store}.",
    ]
    assert not owner.memberships.exists()


def test_a_chains_owners_are_told_when_a_store_is_moved_away(administrator, store, told):
    chief = UserFactory(email="olive@shop.example")
    Membership.objects.create(user=chief, organisation=store.organisation)

    url = f"/admin/merchants/merchant/{store.id}/change/"
    save(administrator, url, organisation=OrganisationFactory(name="Mine").id)

    assert told() == [f"adam has moved {store} to Mine, whose people now have access to it."]


def test_a_notice_outlasts_a_mail_server_that_is_down(
    administrator, store, owner, told, clock, monkeypatch
):
    act(administrator, store, "issue_key")
    with monkeypatch.context() as down:
        down.setattr(emails, "send_mail", Mock(side_effect=OSError))
        assert told() == []

    clock.advance(minutes=11)
    assert len(told()) == 1
    clock.advance(minutes=11)
    assert len(told()) == 1


def test_a_refund_names_its_key_or_user_and_who_gave_that_access(
    administrator, superuser, store, pos, owner, told
):
    sold = pos.sold()
    key = re.search("<code>(sk_.*?)</code>", act(administrator, store, "issue_key"))[1]
    act(superuser, store, "invite", email="mia@shop.example", role=2)
    path = f"/payments/{sold['payment_id']}/"

    ok(Caller(key).post(f"/v1{path}refunds", amount=100, employee="Made Up"), 201)
    manager = logged_in(User.objects.get(username="mia@shop.example"))
    manager.post(f"/portal{path}", {"do": "refund", "amount": "1"})

    assert told()[0] == f"adam has issued an API key for {store}, ending {key[-4:]}."
    story = administrator.get(f"/admin/payments/payment/{sold['payment_id']}/change/")
    for page in (logged_in(owner).get(f"/portal{path}"), story):
        for said in (f"API key ending {key[-4:]}", "from adam", "mia@shop.example", "from root"):
            assert said in page.text


def test_staff_can_put_right_a_store_whose_time_zone_is_unknown(administrator, store):
    execute("UPDATE merchants_merchant SET time_zone = 'Mars/Olympus'")
    with pytest.raises(ZoneInfoNotFoundError, match="Mars/Olympus"):
        business_date(Merchant.objects.get(), timezone.now())

    assert store.id in administrator.get("/admin/merchants/merchant/").text
    save(administrator, f"/admin/merchants/merchant/{store.id}/change/", time_zone="Europe/Paris")

    assert str(Merchant.objects.get().time_zone) == "Europe/Paris"
