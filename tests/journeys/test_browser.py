"""People at work in a real browser, against the running demo."""

import re
import shutil
from base64 import b32decode

import pytest
from django_otp.oath import totp
from playwright.sync_api import expect, sync_playwright

from sandbox.client import Client, wait_for
from tests.support.processes import Till

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("whole stack"),
    pytest.mark.skipif(not CHROMIUM, reason="install Chromium to run the browser tests"),
]
PHONE = {"width": 390, "height": 800}
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    reportViolation(`${event.documentURI}: ${event.violatedDirective} ${event.blockedURI}`))"""
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Till(tmp_path_factory.mktemp("browser") / "demo").serving("demo") as document:
        yield document


@pytest.fixture
def page(demo):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-background-networking"]
        )
        page, trouble = browser.new_page(base_url=demo["url"]), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on(
            "request", lambda r: r.url.startswith((demo["url"], "data:")) or trouble.append(r.url)
        )
        page.expose_function("reportViolation", lambda what: trouble.append(what))
        page.add_init_script(REPORT_VIOLATIONS)
        yield page
        assert trouble == []


def log_in(page, site, login):
    page.goto(f"/{site}/login/?next=/{site}/")
    page.fill("[name=username]", login["username"])
    page.fill("[name=password]", login["password"])
    page.press("[name=password]", "Enter")
    page.wait_for_url(re.compile(f"^[^?]*/{site}/$"))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def confirm(page, action, **answers):
    press(page, action)
    for name, value in answers.items():
        page.fill(f"[name={name}]", value)
    press(page, action)


def test_a_clerks_morning(page, demo):
    log_in(page, "admin", demo["staff"])
    expect(page.get_by_role("row").filter(has_text="Harbor").last).to_contain_text("Taking holds")
    page.get_by_text("Exceptions, 1 to 3 days").click()
    expect(page.locator("#result_list .state").last).to_have_text("Overdue")
    page.get_by_role("link", name="Amount mismatch").first.click()

    confirm(page, "Accept the bank's amount", reason="The bank's figure is right.")
    page.locator("dd").get_by_role("link", name="pay_").click()

    expect(page.locator("h1 .state")).to_have_text("Settled")
    expect(page.get_by_text("The bank's figure is right.")).to_be_visible()

    page.get_by_role("link", name="Payments").first.click()
    page.fill("#searchbar", "breakfast")
    page.press("#searchbar", "Enter")
    page.wait_for_url(re.compile("q=breakfast"))
    page.get_by_role("row").filter(has_text="Oakland").first.get_by_role("link").click()
    confirm(page, "Refund", amount="2.50", reason="The toast was burnt.")

    refunds = page.get_by_role("row").filter(has_text="The toast was burnt.")
    expect(refunds.filter(has_text="$2.50")).to_have_count(1)


def test_staff_set_up_a_store_whose_terminal_takes_a_tap_and_whose_owner_gets_in(page, demo):
    log_in(page, "admin", demo["staff"])
    page.goto("/admin/merchants/merchant/add/")
    fees = {"start_date": "2026-01-01", "basis_points": "2", "fixed": "0.30"}
    for name, value in {"id": "new_1", "name": "New shop"}.items():
        page.fill(f"[name={name}]", value)
    for name, value in fees.items():
        page.fill(f"[name=fee_plans-0-{name}]", value)
    choices = {
        "organisation": "Latte Lane",
        "currency": "USD",
        "time_zone": "UTC",
        "route-0-primary": "Harbor",
    }
    for name, label in choices.items():
        page.select_option(f"[name={name}]", label=label)
    press(page, "Save and continue editing")
    confirm(page, "Invite someone to the portal", email="owner@new.example")

    invitation = page.inner_text(".till code")
    page.goto("/admin/merchants/terminal/add/?merchant=new_1")
    page.fill("[name=name]", "Counter")
    press(page, "Save")
    pos = Client(demo["url"], page.inner_text(".till code"))
    sale = pos.post("/v1/sales", expect=201, amount=1000, currency="USD", payment_method="tok_visa")
    assert (sale["merchant_id"], sale["fee"]) == ("new_1", 50)

    page.set_viewport_size(PHONE)
    page.goto(invitation)
    for name in ("new_password1", "new_password2"):
        page.fill(f"[name={name}]", "a long new password")
    press(page, "Save")
    log_in(page, "portal", {"username": "owner@new.example", "password": "a long new password"})
    expect(page.locator(".figure").first).to_have_text("$10.00")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    page.get_by_role("link", name="Terminals").click()
    press(page, "Revoke")  # With no listener, the question is dismissed.
    expect(page.get_by_role("button", name="Revoke")).to_have_count(1)
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Revoke")
    expect(page.get_by_text("None, so it takes no cards.")).to_be_visible()


def test_an_owner_sets_up_a_webhook_and_tests_it(page, demo):
    log_in(page, "portal", demo["merchants"]["store_berkeley_3"]["owner"])
    page.get_by_role("link", name="Webhooks").click()
    page.get_by_label("URL").fill(f"{demo['sandbox_url']}/no-such-hook")
    page.get_by_label("payment.captured").check()
    press(page, "Add")
    expect(page.locator(".notice code")).to_contain_text("whsec_")

    page.get_by_role("link", name="no-such-hook").click()
    press(page, "Send a test event")
    expect(page.get_by_text("A test event is on its way.")).to_be_visible()
    wait_for(lambda: page.reload() and page.get_by_text("HTTP 404").count(), "the attempt's log")
    press(page, "Replay all that failed")

    expect(page.get_by_role("status")).to_have_text("1 will be sent again.")

    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Rotate the secret")
    expect(page.locator(".notice code")).to_contain_text("whsec_")
    expect(page.get_by_text("The old secret also signs until")).to_be_visible()


def test_a_latte_is_rung_up_at_the_register_and_its_story_followed(page, demo):
    log_in(page, "admin", demo["staff"])
    page.goto("/docs/")
    page.get_by_text("/v1/holds/cancel").click()
    expect(page.get_by_text("hold_key").first).to_be_visible()
    page.goto("/register/")
    page.get_by_role("link", name="Oakland").click()
    page.select_option("[name=card]", "tok_declined")
    press(page, "Tap")
    expect(page.get_by_role("status")).to_contain_text("insufficient_funds")

    page.select_option("[name=card]", "tok_lost_hold")
    press(page, "Tap")
    press(page, "$1.00")
    expect(page.locator("#receipt")).to_contain_text("$5.75")
    page.get_by_role("link", name="Follow its story").click()

    expect(page.locator(".till h1")).to_have_text("$5.75 Paid")


def ring_up(page):
    press(page, "Charge")
    expect(page.locator("#screen")).to_contain_text("Tap a card")


def tap(page, card):
    page.get_by_role("region", name="Card reader").get_by_role("button", name=card).click()


@pytest.mark.parametrize(("store", "sign"), [("Portland", "$"), ("Amsterdam", "€")])
def test_the_register_sells_through_the_reader_beside_it(page, store, sign):
    status, screen = page.get_by_role("status"), page.locator("#screen")
    page.goto("/register/")
    page.get_by_role("link", name=store).click()

    ring_up(page)
    tap(page, "declined")
    expect(screen).to_contain_text("Declined")
    expect(status).to_contain_text("insufficient_funds")

    ring_up(page)
    press(page, "Cancel")
    expect(status).to_contain_text("The customer cancelled.")

    ring_up(page)
    press(page, "Cancel the sale")
    expect(status).to_contain_text("The sale is cancelled.")
    expect(screen).not_to_contain_text("Tap a card")

    page.get_by_role("switch", name="Offline").check()
    expect(screen).to_contain_text("No connection")
    press(page, "Charge")
    expect(status).to_contain_text("reader_offline")
    page.get_by_role("switch", name="Offline").uncheck()
    expect(screen).not_to_contain_text("No connection")

    ring_up(page)
    page.reload()  # The same sale carries on.
    page.get_by_label("20%").check()
    expect(screen).to_contain_text(f"{sign}5.70")
    tap(page, "Visa")
    expect(screen).to_contain_text("Approved")
    expect(page.locator("#receipt dl")).to_contain_text(f"Paid{sign}5.70Tip{sign}0.95CardVisa")


def test_the_reader_works_by_keyboard_on_a_phone_and_after_another_registers_sale(page, demo):
    other = Client(demo["url"], demo["merchants"]["store_portland_2"]["terminal_key"])
    forgotten = other.post("/v1/checkouts", expect=202, amount=900, currency="USD")
    page.set_viewport_size(PHONE)
    page.goto("/register/")
    press(page, "Charge")
    press(page, "Cancel the other sale")
    expect(page.get_by_role("status")).to_have_text("The reader is free.")
    assert other.get(f"/v1/payments/{forgotten['payment_id']}")["state"] == "cancelled"

    for key in ("Tab", "Tab", "Enter"):  # The item, and Charge.
        page.keyboard.press(key)
    expect(page.get_by_role("group", name="Add a tip?")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("button", name="Visa")).to_be_in_viewport(ratio=1)
    # Past the register's cancel to the tips; then past the reader's keys to the first card.
    for key in ("Tab", "Tab", "ArrowRight", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)

    expect(page.locator("#receipt")).to_be_focused()
    expect(page.locator("#receipt")).to_contain_text("$5.46")
    expect(page.locator("#receipt dl")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_only_the_registers_own_page_works_the_reader(page):
    page.goto("/register/")
    token = {"X-CSRFToken": page.get_attribute("#reader", "data-csrf")}
    path, offline = "/register/readers/store_portland_2", {"is_offline": True}

    assert page.request.patch(path, data=offline).status == 403
    assert page.request.put(path, data={}, headers=token).status == 405
    assert page.request.get("/register/readers/rival_reno_1").status == 404
    assert page.request.get(path).json()["is_offline"] is False


def test_an_owner_turns_on_a_second_factor_and_gets_in_with_a_recovery_code(page, demo):
    login = demo["merchants"]["rival_reno_1"]["owner"]
    page.set_viewport_size(PHONE)
    log_in(page, "portal", login)
    page.get_by_role("link", name="Second factor").click()
    page.get_by_label("Code", exact=True).fill(f"{totp(b32decode(page.inner_text('code'))):06}")
    press(page, "Continue")
    expect(page.locator("code")).to_have_count(10)
    recovery = page.locator("code").first.inner_text()
    page.get_by_role("link", name="Continue").click()
    press(page, "Log out")

    page.fill("[name=username]", login["username"])
    page.fill("[name=password]", login["password"])
    press(page, "Log in")
    page.get_by_label("Code", exact=True).fill(recovery)
    press(page, "Continue")

    expect(page.get_by_role("heading", name="Today")).to_be_visible()


def test_the_server_throttles_the_address_that_a_proxy_on_loopback_names(page):
    page.goto("/portal/login/")
    token = page.input_value("[name=csrfmiddlewaretoken]")
    form = {"username": "nobody", "password": "wrong", "csrfmiddlewaretoken": token}

    statuses = [
        page.request.post("/portal/login/", form=form, headers={"X-Forwarded-For": each}).status
        for each in [*["192.0.2.1"] * 5, "192.0.2.2"]
    ]

    assert statuses[-2:] == [429, 200]
