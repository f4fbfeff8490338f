import os
import re
import subprocess
import sys
from base64 import b32decode
from ipaddress import ip_network

import pytest
from axes.models import AccessAttempt
from django.contrib import admin
from django.contrib.auth import authenticate
from django.core import mail
from django.core.management import CommandError, call_command
from django.test import Client
from django_otp.oath import totp

from core.db.sql import execute
from merchants.access.second_factor import SecondFactor
from tests.backoffice.test_work import staff
from tests.support.factories import PASSWORD, UserFactory

STEP = "/portal/second-factor/"
CARD = "4111111111111111"
HTTPS_PROBE = """
import django; django.setup()
from django.core.management import call_command
from django.test import Client
call_command("check", deploy=True, fail_level="WARNING")
client = Client(HTTP_HOST="127.0.0.1")
for path in ("/health/live", "/v1/me", "/internal/settlement/run", "/admin/", "/portal/login/"):
    print(client.get(path).get("Location", "stays"))
page = client.get("/portal/login/", HTTP_X_FORWARDED_PROTO="https")
print(page["Strict-Transport-Security"].split(";")[0], page.cookies["csrftoken"]["secure"])
stranger = Client(HTTP_HOST="127.0.0.1", REMOTE_ADDR="192.0.2.1")
print(stranger.get("/portal/login/", HTTP_X_FORWARDED_PROTO="https").status_code)
"""


@pytest.fixture
def clerk(settings):
    settings.STAFF_NEED_SECOND_FACTOR = True
    return UserFactory(is_staff=True, is_superuser=True)


def try_password(user, password=PASSWORD, site="portal", client=None, **meta):
    answers = {"username": user.username, "password": password}
    return (client or Client()).post(f"/{site}/login/", answers, **meta)


def past_password(user, site="portal", **meta):
    client = Client(**meta)
    assert try_password(user, site=site, client=client).status_code == 302
    return client


def shown(response):
    return re.findall(r"<code>(.*?)</code>", response.text)


def code(secret, steps_ahead=0):
    return f"{totp(b32decode(secret), drift=steps_ahead):06}"


def enrol(client):
    [secret] = shown(client.get(STEP))
    return secret, shown(client.post(STEP, {"code": code(secret)}))


@pytest.mark.parametrize("site", ["admin", "portal"])
def test_staff_reach_no_page_until_they_have_enrolled(clerk, site):
    client = past_password(clerk, site)
    lists = [f"/admin/{m._meta.app_label}/{m._meta.model_name}/" for m in admin.site._registry]

    for path in ("/admin/", "/admin/password_change/", "/admin/autocomplete/", "/portal/", *lists):
        assert client.get(path).url == client.post(path).url == f"{STEP}?next={path}"
    assert "is wrong" in client.post(STEP, {"code": "no"}).text
    assert client.get("/admin/").status_code == 302
    enrol(client)
    assert client.get("/admin/").status_code == 200


def test_each_code_works_once_and_none_is_stored_in_clear(clerk):
    secret, recovery = enrol(past_password(clerk))

    for each in (code(secret, 1), recovery[0].upper()):
        first, second = past_password(clerk), past_password(clerk)
        assert secret not in first.get(STEP).text
        assert first.post(STEP, {"code": each, "next": "//a.example/"}).url == "/admin/"
        assert "is wrong" in second.post(STEP, {"code": each}).text
        assert [c.get("/admin/").status_code for c in (first, second)] == [200, 302]
    [(row,)] = execute("SELECT each::text FROM merchants_secondfactor each")
    assert not any(
        s in row for s in (secret, b32decode(secret).hex(), recovery[1].replace("-", ""))
    )


def test_a_secret_seen_in_one_session_is_not_the_one_that_another_enrols(clerk):
    early = past_password(clerk)
    [seen] = shown(early.get(STEP))

    enrol(past_password(clerk))

    assert "is wrong" in early.post(STEP, {"code": code(seen, 1)}).text


def test_an_owner_may_turn_it_on_and_off_but_staff_may_not_turn_it_off(clerk):
    owner = UserFactory()
    assert past_password(owner).get("/portal/").status_code == 200
    for user in (owner, clerk):
        client = past_password(user)
        _, old = enrol(client)
        assert past_password(user).get("/portal/").url.startswith(STEP)
        new = shown(client.post(STEP, {"do": "renew", "code": old[0]}))
        assert "is wrong" in client.post(STEP, {"do": "remove", "code": old[1]}).text
        client.post(STEP, {"do": "remove", "code": new[0]})

    assert SecondFactor.objects.get().user == clerk


def test_a_reset_ends_the_sessions_and_allows_a_new_enrolment(clerk):
    enrol(lost := past_password(clerk))

    call_command("reset_second_factor", clerk.username)

    assert lost.get(STEP).url.startswith("/portal/login/")
    assert len(enrol(past_password(clerk))[1]) == 10
    with pytest.raises(CommandError, match="no such user"):
        call_command("reset_second_factor", "nobody")


def test_only_a_superuser_resets_it_in_the_back_office(client):
    user = UserFactory(is_staff=True)
    enrol(past_password(user))
    client.force_login(UserFactory(is_staff=True, is_superuser=True))
    action = {"action": "reset_second_factor", "_selected_action": user.pk, "confirmed": 1}

    for who, left in ((staff("Administrator"), 1), (client, 0)):
        who.post("/admin/merchants/user/", action | {"reason": "Lost."})
        assert SecondFactor.objects.count() == left


@pytest.mark.parametrize("site", ["admin", "portal"])
def test_wrong_passwords_lock_out_only_their_own_address_for_a_while(clerk, site):
    def status(password, address):
        return try_password(clerk, password, site, HTTP_X_FORWARDED_FOR=address).status_code

    guesses = [status("wrong", f"198.51.100.{n}, 2001:db8::{n}") for n in range(1, 6)]

    assert guesses == [200, 200, 200, 200, 429]
    assert [status(PASSWORD, each) for each in ("192.0.2.1", "2001:db8::9")] == [302, 429]
    execute("UPDATE axes_accessattempt SET attempt_time = attempt_time - interval '16 minutes'")
    assert status(PASSWORD, "2001:db8::9") == 302


@pytest.mark.parametrize(("trusted", "counted"), [("::1", "10.0.0.1"), ("10.0.0.0/8", "192.0.2.1")])
def test_only_a_trusted_proxy_names_the_client(clerk, settings, trusted, counted):
    settings.TRUSTED_PROXIES = (ip_network(trusted),)

    try_password(clerk, "wrong", REMOTE_ADDR="10.0.0.1", HTTP_X_FORWARDED_FOR="192.0.2.1")

    assert AccessAttempt.objects.get().ip_address == counted


def test_neither_a_new_login_nor_a_new_address_buys_more_tries_at_a_code(clerk):
    _, recovery = enrol(past_password(clerk))

    statuses = [
        past_password(clerk, REMOTE_ADDR=f"192.0.2.{n}").post(STEP, {"code": each}).status_code
        for n, each in enumerate([*["1"] * 5, recovery[0]])
    ]

    assert statuses == [200, 200, 200, 200, 429, 429]
    assert len(SecondFactor.objects.get().recovery_digests) == 10


def test_the_throttle_keeps_nothing_that_was_typed(rf, caplog):
    typed = dict.fromkeys(("username", "password", "next"), CARD)
    request = rf.post(f"/portal/login/?next={CARD}", typed, HTTP_USER_AGENT=CARD, HTTP_ACCEPT=CARD)

    authenticate(request, username=CARD, password=CARD)

    [kept] = AccessAttempt.objects.values()
    assert CARD not in f"{kept} {caplog.text}"


def test_a_reset_link_uses_the_public_url(client, settings):
    settings.PUBLIC_URL = "https://pay.example"

    client.post("/portal/reset/", {"email": UserFactory(email="a@a.example").email})

    assert "\nhttps://pay.example/portal/password/" in mail.outbox[0].body


@pytest.mark.parametrize("path", ["/portal/login/", "/docs/", "/nowhere", "/admin/login/"])
def test_only_the_back_office_relaxes_the_content_policy(client, path):
    policy = client.get(path)["Content-Security-Policy"]

    assert "default-src 'none'" in policy
    assert policy.count("unsafe") == (2 if "admin" in path else 0)


def test_with_an_https_address_the_checks_pass_and_only_pages_are_redirected():
    site = {"TILL_PUBLIC_URL": "https://pay.example", "DJANGO_SETTINGS_MODULE": "config.settings"}

    probe = subprocess.run(
        [sys.executable, "-c", HTTPS_PROBE], env=os.environ | site, capture_output=True, text=True
    )

    assert probe.stdout.splitlines()[1:] == [
        *["stays"] * 3,
        *("https://pay.example/admin/", "https://pay.example/portal/login/"),
        *("max-age=31536000 True", "301"),
    ], probe.stderr
