import json
import re
import signal
import socket
import subprocess
from datetime import UTC, datetime

import pytest
import urllib3
from django.conf import settings

from sandbox.client import Client, Controls, wait_for
from sandbox.demo.seed import PAYOUT_ACCOUNTS, STORES
from stack.home import Home
from tests.support.processes import Till

pytestmark = pytest.mark.xdist_group("whole stack")  # One at a time.

READER_STORES = [store for store in STORES if store.has_reader]
# The demo's past leaves one exception of each of these kinds on purpose.
PLANTED = "amount_mismatch deposit_mismatch missing_theirs rejected"
LOOSE_ENDS = """
print(*sorted(each.kind for each in WorkException.objects.filter(resolved_at=None)))
print([each.detail for each in Alert.objects.filter(cleared_at=None)])
print(list(Expectation.objects.filter(kind="acquirer_payout", entry=None)))
"""


@pytest.mark.slow
def test_a_newcomer_follows_the_readme_and_a_second_run_keeps_the_data(tmp_path):
    till = Till(tmp_path / "demo")
    first = till.run("demo", "--exit")
    assert (first.returncode, first.stderr) == (0, "")
    assert re.search(r"Hold +\$4\.75.*Capture +\$5\.75.*: settled", first.stdout, re.DOTALL)
    assert re.search(r"Statement -\$[\d.]+ in USD .*: the store is paid", first.stdout)
    assert (till.home / "demo.json").stat().st_mode & 0o077 == 0
    assert till.survivors() == []
    assert json.loads(till.run("audit", "--json").stdout)["ok"]
    assert "Open exceptions: 4" in till.run("status").stdout
    (till.home / "demo.json").unlink()

    with till.serving("demo") as demo:
        readme = (settings.BASE_DIR / "README.md").read_text()
        script = "\n".join(
            b for b in re.findall(r"```sh\n(.*?)```", readme, re.DOTALL) if "curl" in b
        )
        output = subprocess.check_output(["bash", "-ec", script], env=till.environment, text=True)
        latte = json.loads(output.splitlines()[-1])
        assert (latte["state"], latte["amount_captured"], latte["tip"]) == ("settled", 575, 100)
        assert latte["acquirer_id"] == "stripe"

        pos = Client(demo["url"], demo["merchants"]["store_oakland_12"]["terminal_key"])
        old_latte = re.search(r"pay_\w+", first.stdout)[0]
        assert pos.get(f"/v1/payments/{old_latte}")["state"] == "settled"

        held = pos.post(
            "/v1/holds", expect=201, amount=475, currency="USD", payment_method="tok_visa"
        )
        chunks = iter([b'{"idempotency_key": "chunked", ', b'"tip": 100}'])
        path = f"{till.url}/v1/holds/{held['hold_id']}/capture"
        assert pos.pool.request("POST", path, body=chunks).json()["tip"] == 100

        for store in READER_STORES:
            follow_checkouts_to_the_bank(till, demo, store)
        # The next run finds a sale on each screen, and each reader switched off.
        for store in READER_STORES:
            ring_up(Client(demo["url"], demo["merchants"][store.id]["terminal_key"]), store)
            Controls(demo["sandbox_url"]).change_reader(store.id, is_offline=True)
    assert till.survivors() == []

    (till.home / "banks.port").unlink()
    third = Till(till.home).run("demo", "--exit")
    assert third.returncode == 0, third.stderr
    assert till.run("shell", "-v0", "-c", LOOSE_ENDS).stdout.splitlines() == [PLANTED, "[]", "[]"]


def ring_up(register, store):
    order = {"amount": 475, "currency": store.currency, "ask_for_tip": True}
    return register.post("/v1/checkouts", expect=202, **order)


def follow_checkouts_to_the_bank(till, demo, store):
    keys, controls = demo["merchants"][store.id], Controls(demo["sandbox_url"])
    register, card = Client(demo["url"], keys["terminal_key"]), f"tok_visa__{store.id}"
    left = ring_up(register, store)
    assert register.post(f"/v1/holds/{left['hold_id']}/cancel", expect=200)["state"] == "cancelled"

    sale = ring_up(register, store)
    path = f"/v1/payments/{sale['payment_id']}"
    assert controls.tap(store.id, card, tip=100)
    wait_for(lambda: register.get(path)["state"] == "authorized", "the reader's webhook")
    day = register.post(f"/v1/holds/{sale['hold_id']}/capture", expect=200)["business_date"]
    register.post(f"{path}/refunds", expect=201, amount=75)
    Client(demo["url"], demo["internal_token"]).post(
        "/internal/settlement/run", expect=202, business_date=day, close_early=True
    )
    wait_for(lambda: register.get(path)["refunds"][0]["state"] == "settled", "the payout")

    assert register.get(path)["settled_at"]
    books = urllib3.request("GET", f"{demo['sandbox_url']}/books", fields={"token": card}).json()
    assert books == {
        "open_holds": 0,
        "captured": 575,
        "refunded": 75,
        "filed_sales": 575,
        "filed_refunds": 75,
    }
    # No register asked, and Till's own first question would have come seconds later.
    mover = f"print(Move.objects.get(payment='{sale['payment_id']}', target='authorized').actor)"
    assert till.run("shell", "-v0", "-c", mover).stdout == "webhook\n"

    statement = till.home / f"{store.id}.sta"
    statement.write_bytes(
        controls.store_statement(
            store.id,
            account=PAYOUT_ACCOUNTS[store.id],
            currency=store.currency,
            day=datetime.now(UTC).date(),
        )
    )
    outcome = till.run("import_statement", statement).stdout
    assert re.search(r"([1-9]) new entries, of which \1 matched", outcome)


@pytest.mark.slow
def test_up_serves_an_empty_till_without_debug_pages(tmp_path):
    till = Till(tmp_path / "data")

    with till.serving("up", stop=signal.SIGTERM):
        assert urllib3.request("GET", f"{till.url}/static/admin/css/base.css").status == 200
        assert b"DEBUG" not in urllib3.request("GET", f"{till.url}/nowhere").data
        count = till.run("shell", "-v0", "-c", "print(Merchant.objects.count())")
        assert count.stdout == "0\n"
        assert urllib3.request("GET", f"{till.url}/admin/login/").status == 200
    assert till.survivors() == []


def last_words(result):
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr.splitlines()[-1]


def test_demo_and_up_refuse_each_others_folder(tmp_path):
    demo, real = Home(tmp_path / "demo", demo=True), Home(tmp_path / "real", demo=False)

    assert "holds a demo" in last_words(Till(demo.path).run("up"))
    assert "holds real data" in last_words(Till(real.path).run("demo"))


def test_the_demo_refuses_a_database_with_real_data(tmp_path):
    url = "postgresql://{USER}:{PASSWORD}@{HOST}:{PORT}/{NAME}".format(
        **settings.DATABASES["default"]
    )

    assert "holds real data" in last_words(Till(tmp_path, DATABASE_URL=url).run("demo"))


def test_a_port_in_use_gets_one_sentence(tmp_path):
    till = Till(tmp_path)

    with socket.create_server(("127.0.0.1", till.port)):
        words = last_words(till.run("up"))

    assert words == f"till: Port {till.port} is in use; set TILL_PORT to a free one."


def test_a_failed_download_gets_one_sentence(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        offline = {"HTTPS_PROXY": proxy, "https_proxy": proxy, "NO_PROXY": "", "no_proxy": ""}
        till = Till(tmp_path / "home", TILL_PROGRAMS=str(tmp_path / "programs"), **offline)

        assert "could not be downloaded" in last_words(till.run("up"))
