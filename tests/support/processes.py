"""The `till` command, run as a user runs it."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import psycopg
from django.conf import settings

from sandbox.client import wait_for
from sandbox.demo import schema
from stack.home import Home
from stack.ports import free_port, is_listening
from stack.postgres import Postgres

INHERITED = ("TILL_", "DJANGO_", "DATABASE_URL", "BROKER_URL")


class Till:
    def __init__(self, home, **variables):
        self.home, self.port = home, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            **{k: v for k, v in os.environ.items() if not k.startswith(INHERITED)},
            **{k: v for k, v in os.environ.items() if k == "TILL_PROGRAMS"},
            "PYTHONPATH": str(settings.BASE_DIR),
            "TILL_HOME": str(home),
            "TILL_PORT": str(self.port),
            **variables,
        }

    def command(self, *arguments):
        return [sys.executable, settings.BASE_DIR / "till", *arguments]

    def run(self, *arguments):
        return subprocess.run(
            self.command(*arguments), env=self.environment, capture_output=True, text=True
        )

    def succeed(self, *arguments):
        """Run a command that must end well, and give what it printed."""
        result = self.run(*arguments)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def with_a_head_start(self):
        """Its new books start from the saved schema, which spares most of their migrations."""
        postgres = Postgres(Home(self.home))
        with postgres.running():
            schema.load(postgres.url)
        return self

    @contextmanager
    def database(self):
        """The owner's connection to the private database, which is started if need be."""
        postgres = Postgres(Home(self.home))
        with postgres.running(), psycopg.connect(postgres.url, autocommit=True) as connection:
            yield connection

    @contextmanager
    def serving(self, name, *arguments, stop=signal.SIGINT):
        with subprocess.Popen(self.command(name, *arguments), env=self.environment) as process:
            try:
                demo_file = self.home / "demo.json"
                is_ready = demo_file.exists if name == "demo" else lambda: is_listening(self.port)
                wait_for(lambda: is_ready() or process.poll() is not None, f"till {name}")
                assert process.poll() is None
                yield json.loads(demo_file.read_text()) if name == "demo" else None
            finally:
                process.send_signal(stop)

    def survivors(self):
        """The processes that still work on this data folder."""
        home = str(self.home)
        return [
            process
            for process in psutil.process_iter(["environ", "cwd", "cmdline"])
            if (process.info["environ"] or {}).get("TILL_HOME") == home
            or (process.info["cwd"] or "").startswith(home)
        ]
