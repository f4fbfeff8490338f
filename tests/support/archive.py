"""A private PostgreSQL with one small table, and its archive. It runs none of Till's processes."""

import shutil
import subprocess
import time
from contextlib import contextmanager

import psycopg

from stack.archive import on_demand, restoring, shipping
from stack.archive.objects import Archive
from stack.archive.shipping import Shipper
from stack.home import Home
from stack.postgres import Postgres

TABLES = """
    CREATE TABLE sale (name text);
    CREATE TABLE core_lineage (copy text, vouched_for_by text, reason text)
"""


class Books:
    def __init__(self, path):
        self.home = Home(path)
        self.path, self.postgres = self.home.path, Postgres(self.home, archived=True)

    @contextmanager
    def running(self):
        is_new = not self.postgres.exists()
        with self.postgres.running():
            if is_new:
                self.ask(TABLES)
            yield self

    def ask(self, query, *parameters):
        with psycopg.connect(self.postgres.url) as connection:
            cursor = connection.execute(query, parameters or None)
            return [row[0] for row in cursor] if cursor.description else None

    def sell(self, name):
        """Gives a time after its commit."""
        self.ask("INSERT INTO sale VALUES (%s)", name)
        return time.time()

    def finish_the_segment(self):
        [end] = self.ask("SELECT pg_switch_wal()")
        self.ask("INSERT INTO sale VALUES (NULL)")  # Its commit waits for the spool.
        return end

    def sales(self):
        with self.running():
            return self.ask("SELECT name FROM sale WHERE name IS NOT NULL")

    def pauses(self):
        with self.running():
            return self.ask("SELECT reason FROM core_lineage")

    @property
    def archive(self):
        return Archive.of(self.home)

    @property
    def spool(self):
        return self.postgres.spooling.spool()

    def shipper(self):
        archive = self.archive
        return Shipper(archive, shipping.join(archive, self.postgres, has_current_keys=True))

    def ship(self):
        (shipper := self.shipper()).ship()
        return shipper

    def back_up(self):
        return on_demand.back_up_now(self.postgres)

    def lose_the_database(self):
        shutil.rmtree(self.postgres.data)

    def restore(self, *, to=None, history=None):
        archive = restoring.existing_archive(self.path)
        return restoring.restore(archive, self.home, to=to, history_id=history)


def copy(source, target):
    """With its owners and times, as a careful operator would."""
    subprocess.run(["cp", "-a", source, target], check=True)
    return target
