"""Till's processes, each by itself, with an outside database and no broker at all."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from uuid import uuid4

import psutil
import psycopg
import pytest
import trustme
import urllib3
from django.conf import settings
from urllib3.exceptions import HTTPError

from sandbox.client import Client, wait_for
from sandbox.demo import schema
from stack import database
from stack.home import Home
from stack.ports import free_port, is_listening
from stack.postgres import Postgres
from tests.support.processes import Till

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("whole stack")]

SET_UP = """
from acquirers.models import Acquirer
from merchants.access.keys import issue_key
from sandbox.demo.seed import STORES, seed_store
Acquirer.objects.create(id="harbor", url="{url}/harbor", secret="{secret}")
stores = [each for each in STORES if each.id in ("store_berlin_5", "rival_reno_1")]
print(*(issue_key(seed_store(each, 0)) for each in stores))
"""
LIST_STORES = """
from django.db import transaction
from django.forms import ModelChoiceField
from merchants.models import Merchant
for _ in range(20):
    print(sum(1 for _ in ModelChoiceField(Merchant.objects.all(), empty_label=None).choices))
    with transaction.atomic():
        print(sum(1 for _ in Merchant.objects.iterator(1)))
"""
LATTE = {"amount": 475, "currency": "USD", "payment_method": "tok_visa"}


def needs(program):
    path = shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin")
    return path or pytest.skip(f"needs {program}, as .ci/run installs it")


@pytest.fixture
def site(tmp_path, banks):
    home = Home(tmp_path / "database")
    postgres = Postgres(home)
    with postgres.running(), TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # The servers that read from it refuse to run as root.
        keys = {name: value for name, value in home.secrets.items() if name.startswith("TILL_")}
        owner = Till(tmp_path / "owner", DATABASE_URL=postgres.url, **keys)
        schema.load(postgres.url)
        assert owner.run("migrate").returncode == 0
        script = SET_UP.format(url=banks.sandbox_url, secret=banks.sandbox_secret)
        rival, own = owner.run("shell", "--no-imports", "-c", script).stdout.split()
        yield SimpleNamespace(
            postgres=postgres,
            folder=Path(folder),
            staff_url=database.login(postgres.url, "staff", secret=""),
            shared={"BROKER_URL": f"redis://127.0.0.1:{free_port()}", **keys},
            key=own,
            rival_key=rival,
        )


@contextmanager
def serving(command, port, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            wait_for(lambda: is_listening(port) or process.poll() is not None, command[0])
            assert process.poll() is None
            yield process
        finally:
            process.terminate()


@contextmanager
def web(site, url=None, **variables):
    till = Till(site.folder / "web", DATABASE_URL=url or site.staff_url, **site.shared | variables)
    with serving(till.command("run", "web"), till.port, env=till.environment) as process:
        assert urllib3.request("GET", f"{till.url}/health/ready", timeout=60).status == 200
        yield SimpleNamespace(**vars(till), process=process, pos=Client(till.url, site.key))


def tap(pos, **changes):
    body = LATTE | {"idempotency_key": str(uuid4())} | changes
    return pos.pool.request("POST", f"{pos.url}/v1/holds", json=body)


def test_taps_need_no_broker_outlast_the_database_and_are_drained_by_a_stop(site, banks):
    with web(site) as till, ThreadPoolExecutor(1) as pool:
        assert [tap(till.pos).status for _ in range(6)] == [201] * 6
        token = {"Authorization": f"Bearer {site.shared['TILL_INTERNAL_TOKEN']}"}
        metrics = urllib3.request("GET", f"{till.url}/internal/metrics", headers=token).data
        assert b'till_request_seconds_count{route="v1/holds",status="201"} 6.0' in metrics

        site.postgres.stop("immediate")
        for _ in range(3):
            started = time.monotonic()
            assert tap(till.pos).status == 503
            assert time.monotonic() - started < 2.5
        health = [
            urllib3.request("GET", f"{till.url}/health/{each}", retries=False)
            for each in ("live", "ready")
        ]
        assert [each.status for each in health] == [200, 503]
        site.postgres.revive()
        till.pos.post("/v1/holds", expect=201, **LATTE)

        banks.set(latency_ms=3000)
        in_flight = pool.submit(tap, till.pos)
        time.sleep(1.5)
        till.process.send_signal(signal.SIGTERM)
        assert in_flight.result().status == 201
        assert till.process.wait(30) == 0


def test_a_reload_drops_no_tap_not_even_one_that_waits_for_a_slow_bank(site, banks):
    banks.set(latency_ms=6000)
    with web(site) as till, ThreadPoolExecutor(9) as pool:
        old = psutil.Process(till.process.pid).children()

        def keep_tapping(number):
            time.sleep(number * 0.75)  # So that some tap is at each stage when a worker stops.
            statuses = []
            while any(worker.is_running() for worker in old):
                statuses.append(tap(till.pos).status)
            return statuses

        def keep_reading():
            statuses = set()
            while any(worker.is_running() for worker in old):
                statuses.add(till.pos.pool.request("GET", f"{till.url}/v1/me").status)
                time.sleep(0.02)
            return statuses

        counters, reads = pool.map(keep_tapping, range(8)), pool.submit(keep_reading)
        time.sleep(2)
        till.process.send_signal(signal.SIGHUP)

        assert {status for statuses in counters for status in statuses} == {201}
        assert reads.result() == {200}
        assert len(psutil.Process(till.process.pid).children()) == len(old) == 2


def begin_to_send(till, path, framing, body, key=None):
    link = socket.create_connection(("127.0.0.1", till.port), timeout=30)
    headers = [f"POST {path} HTTP/1.1", "Host: 127.0.0.1", "Idempotency-Key: k", framing]
    headers += [f"Authorization: Bearer {key}"] * bool(key)
    link.sendall("\r\n".join([*headers, "", body]).encode())
    return link


def until_closed(link):
    with link, link.makefile("rb") as answer:
        return answer.read()


def test_a_body_that_is_cut_off_or_stalls_does_nothing_and_keeps_no_connection(site, banks):
    counted, chunked = "Content-Length: 16", "Transfer-Encoding: chunked"
    halves = [(counted, ""), (counted, '{"amount": 2'), (chunked, ""), (chunked, '3\r\n{"a\r\n')]
    with web(site) as till:
        held = till.pos.post("/v1/holds", expect=201, **LATTE | {"amount": 10_000})
        path = f"/v1/holds/{held['hold_id']}/capture"
        cut_off = [begin_to_send(till, path, *each, site.key) for each in halves]
        stalled = [
            begin_to_send(till, where, *each, key)
            for where, key in ((path, site.key), (path, None), ("/stripe/stripe/events", None))
            for each in halves
        ]
        stalled.append(begin_to_send(till, "/portal/login/", counted, "username="))
        assert tap(till.pos, payment_method="tok_mastercard").status == 201
        for link in cut_off:
            link.close()

        # Granian's read of a body ends only with its connection. It may hang up before answering.
        assert {until_closed(link)[:12] for link in stalled} <= {b"HTTP/1.1 408", b""}
        assert banks.books() == {"open_holds": 1}
        whole = '10\r\n{"amount": 2000}\r\n0\r\n\r\n'
        retry = begin_to_send(till, path, f"{chunked}\r\nConnection: close", whole, site.key)
        assert until_closed(retry).startswith(b"HTTP/1.1 200")
        assert banks.books() == {"captured": 2000}


@contextmanager
def frozen(postgres):
    first = psutil.Process(int((postgres.data / "postmaster.pid").read_text().split()[0]))
    with ExitStack() as cleanup:
        first.suspend()
        cleanup.callback(first.resume)
        for each in first.children():
            with suppress(psutil.NoSuchProcess):
                each.suspend()
                cleanup.callback(each.resume)
        yield


def test_while_the_database_is_frozen_sales_get_503_and_no_card_is_ever_charged(site, banks):
    def sell(key):
        body = LATTE | {"idempotency_key": key}
        url, headers = f"{till.url}/v1/sales", {"Authorization": f"Bearer {site.key}"}
        return urllib3.request("POST", url, json=body, headers=headers, retries=False, timeout=20)

    keys = [f"sale {number}" for number in range(10)]
    with web(site, TILL_WEB_WORKERS="1") as till, ThreadPoolExecutor(10) as pool:
        assert tap(till.pos, payment_method="tok_mastercard").status == 201
        with frozen(site.postgres):
            assert [each.status for each in pool.map(sell, keys)] == [503] * 10
        ready = f"{till.url}/health/ready"
        wait_for(lambda: urllib3.request("GET", ready, retries=False).status == 200, "the pool")

        assert banks.books() == {}
        assert [sell(key).status for key in keys] == [201] * 10
        assert banks.books() == {"captured": 4750}


def test_refunds_of_a_locked_payment_get_409_and_another_store_still_sells(site, banks):
    with web(site, TILL_WEB_WORKERS="1") as till, ThreadPoolExecutor(6) as pool:
        sold = till.pos.post("/v1/sales", expect=201, **LATTE)
        url = f"{till.url}/v1/payments/{sold['payment_id']}/refunds"

        def refund(key):
            body, headers = {"amount": 10, "idempotency_key": key}, till.pos.pool.headers
            options = {"headers": headers, "retries": False, "timeout": 30}
            return urllib3.request("POST", url, json=body, **options).status

        with psycopg.connect(site.postgres.url) as claim:
            claim.execute("SELECT FROM payments_payment FOR NO KEY UPDATE")
            refunds = pool.map(refund, "abcdef")
            rival = Client(till.url, site.rival_key)
            assert tap(rival, currency="EUR", payment_method="tok_mastercard").status == 201
            assert list(refunds) == [409] * 6

        assert [refund(key) for key in "abcdef"] == [201] * 6
        assert banks.books() == {"captured": 475, "refunded": 60}


def test_a_process_refuses_to_run_as_the_owner_or_with_another_role(site):
    for name, url in (("web", site.postgres.url), ("worker-night", site.staff_url)):
        result = Till(site.folder / name, DATABASE_URL=url, **site.shared).run("run", name)

        assert (result.returncode, "not the database's owner" in result.stderr) == (1, True)


@contextmanager
def pgbouncer(site, *, servers):
    login, port = psycopg.conninfo.conninfo_to_dict(site.staff_url), free_port()
    (site.folder / "users").write_text(f'"{login["user"]}" "{login["password"]}"\n')
    (site.folder / "pgbouncer.ini").write_text(
        f"[databases]\ntill = host=127.0.0.1 port={site.postgres.port}\n[pgbouncer]\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = scram-sha-256\nauth_file = {site.folder}/users\n"
        f"pool_mode = transaction\ndefault_pool_size = {servers}\nserver_round_robin = 1\n"
    )
    command = [needs("pgbouncer"), "-q", site.folder / "pgbouncer.ini"]
    with serving(command + ["--user=nobody"] * (os.geteuid() == 0), port):
        yield site.staff_url.replace(str(site.postgres.port), str(port))


def test_drop_downs_and_streamed_rows_work_behind_pgbouncer_with_several_servers(site):
    with pgbouncer(site, servers=3) as url:
        with psycopg.connect(url) as first, psycopg.connect(url) as second:
            first.execute("SELECT 1"), second.execute("SELECT 1")  # It now has two, in turns.
        till = Till(site.folder / "shell", DATABASE_URL=url, **site.shared)
        script = "import django; django.setup()" + LIST_STORES
        environment = till.environment | {"DJANGO_SETTINGS_MODULE": "config.settings"}
        printed = subprocess.check_output([sys.executable, "-c", script], env=environment)

    assert printed.split() == [b"2"] * 40


def test_stores_that_share_one_connection_behind_pgbouncer_see_only_their_own(site):
    with pgbouncer(site, servers=1) as url, web(site, url) as till:
        readers = {"USD": till.pos, "EUR": Client(till.url, site.rival_key)}

        def sell(currency):
            pos = readers[currency]
            held = pos.post("/v1/holds", expect=201, **LATTE | {"currency": currency})
            pos.post(f"/v1/holds/{held['hold_id']}/capture", expect=200)
            [other] = {*readers.values()} - {pos}
            assert other.get(f"/v1/payments/{held['payment_id']}")["code"] == "not_found"
            return pos.get(f"/v1/merchants/{held['merchant_id']}/payments")["results"]

        with ThreadPoolExecutor(4) as pool:
            lists = list(pool.map(sell, ["USD", "EUR"] * 12))

        assert [{each["currency"] for each in seen} for seen in lists] == [{"USD"}, {"EUR"}] * 12
        with psycopg.connect(url) as connection:
            connection.execute("SET LOCAL ROLE till_tenant")
            assert connection.execute("SELECT FROM payments_payment").rowcount == 0


def certificates(folder, **names):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "internal-ca.pem")
    for file, name in names.items():
        pem = authority.issue_cert("127.0.0.1", common_name=name).private_key_and_cert_chain_pem
        pem.write_to_path(folder / f"{file}.pem")
        (folder / f"{file}.pem").chmod(0o600)
    return folder / "internal-ca.pem"


def test_till_and_its_database_can_prove_themselves_to_each_other(site):
    data, user = site.postgres.data, "till_as_staff"
    authority = certificates(site.folder, server="database", client=user)
    for name in ("server.pem", "internal-ca.pem"):
        os.chown(shutil.copy(site.folder / name, data), data.stat().st_uid, -1)
    (data / "pg_hba.conf").write_text("hostssl all all 127.0.0.1/32 cert\n")
    (data / "postgresql.auto.conf").write_text(
        "ssl = on\nssl_cert_file = 'server.pem'\nssl_key_file = 'server.pem'\n"
        "ssl_ca_file = 'internal-ca.pem'\n"
    )
    site.postgres.stop()
    site.postgres.revive()
    url = f"postgresql://{user}@127.0.0.1:{site.postgres.port}/till?sslmode=verify-full"
    url += f"&sslrootcert={authority}"
    with pytest.raises(psycopg.OperationalError, match="certificate"):
        psycopg.connect(url)

    identity = site.folder / "client.pem"
    with web(site, f"{url}&sslcert={identity}&sslkey={identity}") as till:
        assert tap(till.pos).status == 201


def test_through_the_example_proxy_internal_calls_need_a_certificate(site):
    folder, public, private = site.folder, free_port(), free_port()
    authority = certificates(folder, server="till", client="scheduler")

    def ask(port, path, **identity):
        pool = urllib3.PoolManager(ca_certs=str(authority), retries=False, **identity)
        token = {"Authorization": f"Bearer {site.shared['TILL_INTERNAL_TOKEN']}"}
        try:
            return pool.request("GET", f"https://127.0.0.1:{port}{path}", headers=token).status
        except HTTPError:
            return None

    with ExitStack() as cleanup:
        till = cleanup.enter_context(web(site))
        example = (settings.BASE_DIR / "deploy" / "nginx.conf").read_text()
        for old, new in {
            "/etc/till": str(folder),
            "127.0.0.1:8000": f"127.0.0.1:{till.port}",
            "listen 443": f"listen 127.0.0.1:{public}",
            "listen 8443": f"listen 127.0.0.1:{private}",
        }.items():
            example = example.replace(old, new)
        scratch = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{each}_temp_path {folder}/{each};" for each in scratch)
        config = f"daemon off; pid {folder}/pid; events {{}} http {{ {paths}\n{example} }}"
        (folder / "nginx.conf").write_text(config)
        command = [needs("nginx"), "-e", "stderr", "-c", folder / "nginx.conf"]
        cleanup.enter_context(serving(command, private))

        assert ask(public, "/health/ready") == 200
        assert ask(public, "/internal/metrics") == 404
        assert ask(private, "/internal/metrics") in (400, None)
        assert ask(private, "/internal/metrics", cert_file=str(folder / "client.pem")) == 200


def test_up_runs_with_its_own_roles_and_its_backup_comes_back_paused(tmp_path):
    till, copy = Till(tmp_path / "data").with_a_head_start(), Till(tmp_path / "copy")
    users = """
        SELECT DISTINCT usename FROM pg_stat_activity
        WHERE datname = 'till' AND pid <> pg_backend_pid() ORDER BY 1
    """
    with till.serving("up"), (postgres := Postgres(Home(till.home))).running():

        def logged_in():
            with psycopg.connect(postgres.url) as connection:
                return [name for (name,) in connection.execute(users)]

        wait_for(lambda: len(logged_in()) > 1, "the workers")
        assert logged_in() == ["till_as_night", "till_as_staff"]
        assert till.run("backup", tmp_path / "backup").returncode == 0
        urllib3.request("GET", f"{till.url}/v1/me")
        logs = [till.home / "logs" / f"{name}.log" for name in ("web", "beat", "worker-night")]
        lines = [json.loads(line) for log in logs for line in log.read_text().splitlines()]
        assert "v1/me" in [line.get("route") for line in lines]

    assert copy.run("restore", tmp_path / "backup").returncode == 0
    assert (
        copy.run("reconcile_restore").returncode == copy.run("resume", "Checked.").returncode == 0
    )
    assert "not paused" in copy.run("reconcile_restore").stdout
