"""The database's folder is deleted under a running Till, and the real commands bring it back."""

import json
import shutil
from datetime import UTC, datetime

import pytest

from sandbox.client import Client, wait_for
from tests.support.processes import Till

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("whole stack")]

SET_UP = """
from acquirers.models import Acquirer
from merchants.access.keys import issue_key
from sandbox.demo.seed import Store, seed_store
Acquirer.objects.create(id="harbor", url="{url}/harbor", secret="{secret}")
print(issue_key(seed_store(Store("store_1", "First", "USD", "UTC", "platform"), 0)))
"""
CARD = {"currency": "USD", "payment_method": "tok_visa"}


def test_a_sale_and_a_refund_after_the_last_backup_outlive_the_database_and_are_filed_once(
    tmp_path, banks
):
    till = Till(tmp_path / "data").with_a_head_start()
    token = json.loads((till.home / "secrets.json").read_text())["TILL_INTERNAL_TOKEN"]

    def settle(sale):
        day, path = sale["business_date"], f"/v1/payments/{sale['payment_id']}"
        Client(till.url, token).post(
            "/internal/settlement/run", expect=202, business_date=day, close_early=True
        )
        wait_for(lambda: register.get(path)["state"] == "settled", "the sale to settle")

    with till.serving("up"):
        script = SET_UP.format(url=banks.sandbox_url, secret=banks.sandbox_secret)
        register = Client(till.url, till.succeed("shell", "--no-imports", "-c", script).strip())
        assert "The base backup is whole" in till.succeed("backup")
        sale = register.post("/v1/sales", expect=201, amount=1000, idempotency_key="k", **CARD)
        register.post(f"/v1/payments/{sale['payment_id']}/refunds", expect=201, amount=300)
        shutil.rmtree(till.home / "postgres")
    assert till.survivors() == []
    for command in ("up", "migrate", "status"):
        assert "`till restore` brings them back" in till.run(command).stderr

    assert "No commit was lost" in till.succeed("restore")

    with till.serving("up"):
        again = register.post("/v1/sales", expect=201, amount=1000, idempotency_key="k", **CARD)
        assert again == sale
        settle(sale)
        settled_at = datetime.now(UTC)
        verified = till.succeed("backup", "--verify")
    assert "its books pass the audit" in verified
    filed_once = {"captured": 1000, "refunded": 300, "filed_sales": 1000, "filed_refunds": 300}
    assert banks.books() == filed_once
    assert (till.survivors(), (till.home / "verify").exists()) == ([], False)

    for arguments in (["--to", settled_at.isoformat()], []):  # The second has all of the first.
        shutil.rmtree(till.home / "postgres")
        assert "Till stays paused" in till.succeed("restore", *arguments)


def test_a_restore_to_a_time_needs_its_offset_and_the_private_database(tmp_path):
    till = Till(tmp_path / "data")
    outside = Till(till.home, DATABASE_URL="postgresql:///unused")

    assert "it is ambiguous" in till.run("restore", "--to", "2026-10-25 02:30").stderr
    assert "has not come yet" in till.run("restore", "--to", "2999-01-01 00:00 UTC").stderr
    assert "name a dump's FOLDER" in outside.run("restore").stderr
    assert not till.home.exists()
