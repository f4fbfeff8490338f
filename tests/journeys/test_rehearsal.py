"""`till sandbox` beside a real `till up`: whatever it prints is entered as a person would."""

import re
import signal
import subprocess
from contextlib import contextmanager
from html import unescape
from itertools import takewhile
from pathlib import Path

import psutil
import pytest

from sandbox.client import Client, wait_for
from stack.home import Home
from tests.support.back_office import BackOffice, shown_once
from tests.support.processes import Till

pytestmark = pytest.mark.xdist_group("whole stack")

CURRENCIES = {"harbor": "USD", "summit": "USD", "stripe": "USD", "adyen": "EUR"}


@contextmanager
def sandbox(till, folder):
    """Gives its process, and all that it has printed."""
    command = till.command("sandbox", "--folder", folder)
    with subprocess.Popen(command, env=till.environment, stdout=subprocess.PIPE, text=True) as own:
        try:
            printed = "".join(takewhile(lambda line: "Ctrl-C" not in line, own.stdout))
            assert own.poll() is None
            yield psutil.Process(own.pid), printed
        finally:
            own.send_signal(signal.SIGINT)
    assert own.returncode == 0


def enter_each_form(office, printed):
    for url, rows in re.findall(r": (http\S+/add/)\n((?:  .*\n)+)", printed):
        page, typed = office.session.get(url).text, {}
        labels = re.findall(r'<label [^>]*for="id_([\w-]+)"[^>]*>([^<]*)', page)
        fields = {unescape(label).strip(): name for name, label in labels if "prefix" not in name}
        for label, value in re.findall(r"  (.+?)  +(.+)", rows):
            if file := re.fullmatch(r"\(paste the text of (.+)\)", value):
                value = Path(file[1]).read_text()
            typed[fields[label]] = "on" if value == "(switch it on)" else value
        office.submit(url.removeprefix(office.url), **typed)


def open_a_store(till, office, acquirer):
    """Gives its register."""
    office.submit(
        "merchants/merchant/add/",
        id=f"store_{acquirer}",
        name=f"At {acquirer}",
        organisation="Latte Lane",
        currency=CURRENCIES[acquirer],
        time_zone="UTC",
        route__0__primary=acquirer,
        fee_plans__0__start_date="2020-01-01",
        fee_plans__0__basis_points="2",
        fee_plans__0__fixed="0.30",
    )
    page = office.submit("merchants/terminal/add/", merchant=f"store_{acquirer}", name="Counter")
    return Client(till.url, shown_once(page))


def sell_on_the_reader(till, office, register, acquirer, printed):
    section = printed.partition(f"The pretend {acquirer.title()}")[2]
    reader, tap = re.search(r"pair (\S+) .*\n +(curl .*)", section).groups()
    terminal = register.get("/v1/me")["terminal_id"]
    office.submit(f"acquirers/reader/at/{acquirer}/pair/?reader={reader}", terminal=terminal)
    order = {"amount": 475, "currency": CURRENCIES[acquirer], "ask_for_tip": True}
    sale = register.post("/v1/checkouts", expect=202, **order)
    run(tap)
    assert register.get(f"/v1/payments/{sale['payment_id']}?wait=25")["state"] == "authorized"
    return register.post(f"/v1/holds/{sale['hold_id']}/capture", expect=200)


def run(curl):
    subprocess.run(f"{curl} --fail --noproxy '*'", shell=True, check=True, capture_output=True)


@pytest.mark.slow
def test_what_it_prints_takes_and_settles_a_sale_at_each_acquirer(tmp_path):
    till = Till(tmp_path / "data").with_a_head_start()
    with sandbox(till, tmp_path / "sandbox") as (_, printed), till.serving("up"):
        office = BackOffice(till)
        enter_each_form(office, printed)
        office.submit("merchants/organisation/add/", name="Latte Lane")
        registers = {acquirer: open_a_store(till, office, acquirer) for acquirer in CURRENCIES}

        order = {"amount": 475, "currency": "USD", "payment_method": "tok_visa"}
        sales = {
            acquirer: sell_on_the_reader(till, office, register, acquirer, printed)
            if acquirer in ("stripe", "adyen")
            else register.post("/v1/sales", expect=201, **order)
            for acquirer, register in registers.items()
        }
        day = max(sale["business_date"] for sale in sales.values())
        Client(till.url, till.succeed("internal_token", "settlement").strip()).post(
            "/internal/settlement/run", expect=202, business_date=day, close_early=True
        )
        run(re.search(r"curl .*/batches", printed)[0])

        def states():
            paths = {name: f"/v1/payments/{sale['payment_id']}" for name, sale in sales.items()}
            return {registers[name].get(path)["state"] for name, path in paths.items()}

        wait_for(lambda: states() == {"settled"}, "each sale to settle")
        with till.database() as connection:
            heard = connection.execute("SELECT DISTINCT acquirer_id FROM inbox_inboundevent")
            assert sorted(heard) == [("adyen",), ("stripe",)]
            proposed = connection.execute("SELECT currency FROM funding_payoutbankchange")
            assert sorted(proposed) == [("EUR",), ("USD",)]
        till.succeed("audit")


@pytest.mark.slow
def test_it_listens_only_on_loopback_and_prints_the_same_on_each_run(tmp_path):
    till, folder = Till(tmp_path / "data", TILL_HOST="0.0.0.0"), tmp_path / "sandbox"
    with sandbox(till, folder) as (process, first):
        [banks] = process.children()
        listening = [each for each in banks.net_connections() if each.status == psutil.CONN_LISTEN]
        assert [each.laddr.ip for each in listening] == ["127.0.0.1"] * 3
        assert "already running" in till.run("sandbox", "--folder", folder).stderr
    assert not banks.is_running()

    with sandbox(till, folder) as (_, second):
        assert second == first
    assert not till.home.exists()
    assert "is the sandbox's" in Till(folder).run("up").stderr


@pytest.mark.parametrize("is_demo", [False, True])
def test_it_refuses_a_data_folder(tmp_path, is_demo):
    home = Home(tmp_path, demo=is_demo)

    done = Till(tmp_path).run("sandbox", "--folder", home.path)

    assert (done.returncode, "one of Till's data folders" in done.stderr) == (1, True)
