"""Today's Till on the books of a release, seen from outside its processes."""

import urllib3

from sandbox.client import wait_for

# The demo's processes, without its trading day.
SERVE = """
from sandbox import world
from stack import console
from stack.home import Home
from stack.server import Server
with console.command(), world.prepared(Server(Home(Home.chosen()))) as today:
    from funding.models import PayoutBank
    from sandbox.demo import seed
    seed.seed_acquirers(today)  # The banks have new ports.
    PayoutBank.objects.exclude(sftp_url="").update(**seed._sftp(today, "treasury"))
    today.server.start()
    today.server.serve()
"""
AS_FINANCE = """
import json
from core.refusals import Refusal
from funding.payouts import withdrawals
from funding.models import BankEntry, Deposit, PayoutFile
from merchants.models import User
from settlement.delivery import interventions
from settlement.models import Part
from tests.support.decisions import decided, resolved, reverse
from tests.support.factories import UserFactory
UserFactory.reset_sequence(User.objects.count())  # An earlier script has taken the first names.
"""


class Upgraded:
    def __init__(self, till, connection, found):
        """`found` is what the books held after the upgrade, and before any work."""
        self.till, self.connection, self.found = till, connection, found

    def column(self, table, name, by="id"):
        """As the upgrade left it."""
        return {row[by]: row[name] for row in self.found.rows[table]}

    def query(self, sql, *parameters):
        return self.connection.execute(sql, parameters).fetchall()

    def serving(self):
        return self.till.serving("-c", SERVE)

    def as_finance(self, *statements):
        return self.till.shell("\n".join([AS_FINANCE, *statements]))

    def wait_for_rows(self, count, table, **among):
        where = " AND ".join(f"{name} = ANY (%s)" for name in among)
        rows = f"SELECT FROM {table} WHERE {where}"
        wait_for(lambda: len(self.query(rows, *among.values())) == count, f"{table} with {among}")

    def wait_until_all(self, table, ids, state):
        self.wait_for_rows(len(ids), table, id=ids, state=[state])

    def at_the_bank(self, path):
        [(url,)] = self.query("SELECT url FROM acquirers_acquirer WHERE id = 'harbor'")
        return urllib3.request("GET", url.removesuffix("harbor") + path).json()

    def reversed_kinds(self, *source_ids):
        """The kinds of these records' journals that have been reversed."""
        kinds = """
            SELECT kind FROM ledger_journal JOIN ledger_reversal ON original_id = id
            WHERE source_id = ANY (%s) ORDER BY kind
        """
        return [kind for (kind,) in self.query(kinds, list(source_ids))]
