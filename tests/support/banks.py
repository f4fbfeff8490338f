import asyncio
from contextlib import contextmanager
from threading import Thread
from unittest.mock import patch

import urllib3
from aiohttp import web
from django.test import Client
from django.utils import timezone

from acquirers.models import Acquirer
from sandbox.bank import books, clearing
from sandbox.bank.processors import clock
from sandbox.bank.server import make_app
from sandbox.client import Controls
from sandbox.demo.seed import seed_acquirers
from stack.ports import free_port

# No test's banks outlive a power cut, so their books need not wait for the disk.
UNSYNCED_SCHEMA = "PRAGMA synchronous = OFF; PRAGMA night.synchronous = OFF;" + (
    books.SCHEMA.replace("synchronous = NORMAL", "synchronous = OFF")
)
NOTHING = {"open_holds": 0, "captured": 0, "refunded": 0, "filed_sales": 0, "filed_refunds": 0}
# The sandbox's accounts at Stripe and Adyen, each with the reader that a test gets unless it asks.
ACCOUNTS = {
    "stripe": {
        "reader": "tmr_Sandbox1",
        "currency": "USD",
        "api_key": "sk_test_sandbox",
        "webhook_secret": "whsec_sandbox",
    },
    "adyen": {
        "reader": "V400m-324688179",
        "currency": "EUR",
        "api_key": "adyen-api-key",
        "webhook_secret": "5A" * 32,
        "webhook_password": "adyen-password",
        "report_key": "adyen-report-key",
        "merchant_account": "LatteLanePOS",
    },
}


class Sandbox(Controls):
    """The sandbox banks, served on loopback from a thread, and known to Till as acquirers.

    For Stripe or Adyen, call `add_reader` and `add_acquirer`. Their webhooks wait until `deliver`.
    """

    sandbox_secret = "sandbox-secret"

    def __init__(self, url, sftp_port, iso_port, folder):
        self.iso_port = iso_port
        self.sandbox_url, self.sftp_port, self.banks_folder = url, sftp_port, folder

    @classmethod
    @contextmanager
    def running(cls, folder):
        loop = asyncio.new_event_loop()
        sftp_port, iso_port = free_port(), free_port()
        with patch.object(books, "SCHEMA", UNSYNCED_SCHEMA):
            app = make_app(
                folder, secret=cls.sandbox_secret, sftp_port=sftp_port, iso_port=iso_port
            )
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        loop.run_until_complete(runner.setup())
        loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
        thread = Thread(target=loop.run_forever)
        thread.start()
        try:
            sandbox = cls(f"http://127.0.0.1:{runner.addresses[0][1]}", sftp_port, iso_port, folder)
            seed_acquirers(sandbox)
            with (
                patch.object(clearing, "RESULT_DELAY_SECONDS", 0),
                patch.object(clock, "now", lambda: int(timezone.now().timestamp())),
            ):
                yield sandbox
        finally:
            asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            for task in asyncio.all_tasks(loop):
                task.cancel()
                loop.run_until_complete(asyncio.wait([task]))
            loop.close()

    def add_reader(self, merchant_id, protocol, **settings):
        """Give the store a pretend reader, and return the reader's id. Till is not told."""
        settings = ACCOUNTS[protocol] | settings
        return self.set_up_reader(merchant_id, protocol=protocol, **settings)["reader"]

    def add_acquirer(self, protocol, **fields):
        """Tell Till of the sandbox's account. The acquirer's id is the protocol's name."""
        account = ACCOUNTS[protocol]
        known = {
            "id": protocol,
            "name": protocol.title(),
            "connector": protocol,
            "url": f"{self.sandbox_url}/{protocol}",
            "secret": account["api_key"],
            "webhook_secret": account["webhook_secret"],
        }
        if protocol == "adyen":
            known["webhook_password"] = account["webhook_password"]
            known["report_secret"] = account["report_key"]
            known["options"] = {"merchant_account": account["merchant_account"]}
        return Acquirer.objects.create(**known | fields)

    def deliver(self, acquirer, webhooks=None):
        """Post these webhooks to Till, or else all that wait, and return the statuses."""
        path, client = (
            f"/{acquirer.connector}/{acquirer.id}/events",
            Client(enforce_csrf_checks=True),
        )
        return [
            client.post(path, each["body"], "application/json", headers=each["headers"]).status_code
            for each in (
                self.collect_webhooks(acquirer.connector) if webhooks is None else webhooks
            )
        ]

    def books(self, token="tok_visa"):
        """The card's totals that are not zero."""
        totals = urllib3.request("GET", f"{self.sandbox_url}/books", fields={"token": token}).json()
        assert totals.keys() == NOTHING.keys()
        return {name: total for name, total in totals.items() if total}

    def set(self, acquirer="harbor", **health):
        response = urllib3.request("POST", f"{self.sandbox_url}/acquirers/{acquirer}", json=health)
        assert response.status == 200

    def weather(self, **faults):
        """Set the network's faults. Those that are not named stop."""
        calm = {"seed": 1, "fault_rate": 0, "longest_delay_seconds": 0}
        response = urllib3.request("POST", f"{self.sandbox_url}/network", json=calm | faults)
        assert response.status == 200

    def payouts(self):
        return [
            amount for _, amount in urllib3.request("GET", f"{self.sandbox_url}/payouts").json()
        ]

    def behaves(self, acquirer="harbor", **traits):
        """Change how a bank treats keys, and tell Till so."""
        self.set(acquirer, **traits)
        Acquirer.objects.filter(pk=acquirer).update(**traits)

    def request(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.sandbox_secret}"}
        return urllib3.request(method, f"{self.sandbox_url}/{path}", headers=headers, **options)
