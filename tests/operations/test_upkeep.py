import json
import logging
import re
from pathlib import Path

import pytest
from cryptography.fernet import Fernet
from django.conf import settings as django_settings
from django.core.management import call_command
from django.test import Client

from core import logs
from funding.models import BankAccount
from ledger.models import Entry
from merchants.access import rate_limits
from merchants.access.keys import issue_key
from operations import retention, tasks
from payments.models import KeyedRequest
from tests.support.books import assert_refused, failed_checks
from tests.support.funding import open_account
from tests.support.point_of_sale import Caller, PointOfSale, ok, problem
from tests.support.roles import as_role
from webhooks import dispatch
from webhooks.client import Outcome
from webhooks.models import Delivery, DeliveryAttempt

DEPLOY = Path(django_settings.BASE_DIR) / "deploy"


def token(scope):
    return Caller(call_command("internal_token", scope))


def test_a_scoped_token_works_only_in_its_own_part_of_internal(pos):
    run = {"path": "/internal/settlement/run", "business_date": "2026-06-02"}

    assert token("settlement").post(**run).status_code == 202
    assert problem(token("metrics").post(**run)) == (403, "forbidden")
    assert problem(token("settlement").get("/internal/reports/journal")) == (403, "forbidden")
    assert problem(token("reports").get("/v1/payments/pay_1")) == (403, "forbidden")
    assert problem(pos.get("/internal/metrics")) == (403, "forbidden")
    assert problem(Caller("internal.metrics.00").get("/internal/metrics"))[0] == 401


def test_a_key_past_its_rate_is_refused_at_once_and_no_other_is(pos, settings, monkeypatch):
    settings.KEY_RATE, other = 2, PointOfSale(pos.store)
    monkeypatch.setattr(rate_limits, "time", type("Stopped", (), {"monotonic": lambda: 1}))
    pos.held(), pos.held()

    refused = pos.hold()

    assert (problem(refused), refused["Retry-After"]) == ((429, "rate_limited"), "1")
    assert other.hold().status_code == 201


def test_metrics_have_all_that_the_example_rules_ask_for(pos, wire, clock):
    pos.sold()
    wire.script("reply lost")
    pos.hold()
    tasks.pulse("night")
    clock.advance(hours=2)

    text = token("metrics").get("/internal/metrics").content.decode()

    values = dict(line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#")
    assert float(values['till_request_seconds_count{route="v1/holds",status="504"}']) >= 1
    assert (values["till_unknown_attempts"], values["till_webhook_backlog"]) == ("1.0", "2.0")
    assert 7190 < float(values["till_oldest_unsettled_sale_seconds"]) < 7210
    asked = set(re.findall(r"till_\w+", (DEPLOY / "alerts.yml").read_text()))
    assert [name for name in asked if name not in text] == []


def test_each_example_rule_has_a_runbook():
    runbook = (DEPLOY.parent / "docs/reference/alerts.md").read_text()
    rules = re.findall(r"alert: (\w+)", (DEPLOY / "alerts.yml").read_text())

    assert len(rules) >= 6
    assert [name for name in rules if f"`{name}`" not in runbook] == []


@pytest.mark.parametrize(("given", "is_kept"), [("abc-1", True), ("4242424242424242", False)])
def test_a_log_line_is_json_with_the_requests_id_and_never_its_path(caplog, given, is_kept):
    caplog.set_level(logging.INFO, "till.requests")
    caplog.handler.setFormatter(logs.json_lines())

    response = Client().get("/v1/payments/typed", headers={"X-Request-ID": given})

    line = json.loads(caplog.text)
    assert (line["request_id"], line["status"]) == (response["X-Request-ID"], 401)
    assert (line["request_id"] == given) == is_kept
    assert "typed" not in caplog.text


def test_a_card_number_in_an_error_is_masked_in_the_log(caplog):
    caplog.handler.setFormatter(logs.json_lines())
    error = ValueError("4242 4242 4242 4242")

    logging.getLogger("any").error("Bad: %s", error, exc_info=error)

    assert "4242 4242" not in caplog.text
    assert "ValueError" in json.loads(caplog.text)["exception"]


def test_old_keys_and_delivery_logs_are_pruned_and_nothing_that_is_still_needed(pos, clock, wire):
    def prune():
        with as_role("till_staff"):
            for step in retention.STEPS:
                step(now=clock.now())
        return [each.objects.count() for each in (KeyedRequest, Delivery, DeliveryAttempt, Entry)]

    Caller(issue_key(pos.store)).post("/v1/webhook_endpoints", url="https://shop.example/")
    sold = pos.sold()
    dispatch.dispatch(now=clock.now(), send=lambda _: [Outcome(status=200), Outcome(status=500)])
    wire.script("reply lost")
    pos.hold()
    clock.advance(days=31)
    [*young, entries] = prune()
    clock.advance(days=5)

    assert (young, prune()) == ([3, 2, 2], [1, 1, 1, entries])
    ok(pos.refund(sold, 100), 201)
    assert (len(pos.read(sold)["attempts"]), failed_checks()) == (3, set())


def test_after_a_rotation_the_old_key_can_go(pos, banks, settings):
    number = open_account(banks, pos.store).number
    new = Fernet.generate_key().decode()
    settings.ENCRYPTION_KEYS = [new, *settings.ENCRYPTION_KEYS]

    call_command("rotate_keys")
    settings.ENCRYPTION_KEYS = [new]

    assert BankAccount.objects.get().number == number
    assert pos.hold().status_code == 201
    assert_refused("UPDATE funding_bankaccount SET number = 'x'", "cannot change")
