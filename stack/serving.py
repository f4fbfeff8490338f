"""`till up` and `till run`."""

import os
import signal

import click

from stack import processes
from stack.home import Home
from stack.server import Server, run_alone


@click.command()
def up() -> None:
    """Serve real data, until Ctrl-C.

    It migrates the database, runs the web server, the workers and beat, and restarts any that
    dies. It listens on TILL_HOST and TILL_PORT. Unless DATABASE_URL and BROKER_URL name your own,
    it also runs a private PostgreSQL and Valkey. SIGUSR1 reloads the web server, and drops no call.
    """
    signal.signal(signal.SIGUSR1, lambda *_: None)  # While it starts, there is nothing to reload.
    server = Server(Home(Home.chosen(), demo=False))
    with server.prepared():
        server.start()
        signal.signal(signal.SIGUSR1, lambda *_: server.processes.reload("web"))
        print(f"Till is serving {server.home.path} at {server.url}")
        site = os.environ.get("TILL_PUBLIC_URL", "").rstrip("/") or server.url
        print(f"The back office is at {site}/admin/; `till createsuperuser` makes a login.")
        server.serve()


@click.command(epilog=f"PROCESS is one of: {', '.join(processes.NAMES)}.")
@click.argument("process", type=click.Choice(processes.NAMES), metavar="PROCESS")
def run(process: str) -> None:
    """Run one of Till's processes, under a supervisor of your own.

    It needs DATABASE_URL, BROKER_URL, TILL_SECRET_KEY, TILL_ENCRYPTION_KEYS and
    TILL_INTERNAL_TOKEN, and a database that `till migrate` has prepared. SIGHUP reloads `web`, and
    drops no call.
    """
    run_alone(process)
