import os
import sys
from importlib import import_module

import click

from sandbox import world
from stack.home import Home
from stack.server import Server


@click.command()
@click.option("--exit", "exits", is_flag=True, help="Stop after the day; 0 if the audit holds.")
def demo(exits: bool) -> None:
    """Play a trading day against pretend banks, then serve until Ctrl-C.

    The first run also plays two past weeks. The data, the keys and the logins are kept in
    ~/.till/demo, or in TILL_HOME if that is set.
    """
    server = Server(Home(Home.chosen("demo"), demo=True))
    if server.postgres:
        # The past weeks are thousands of commits by this one process, and none need wait for the
        # disk. Till's own processes have their environment already, and commit as ever.
        os.environ["PGOPTIONS"] = "-c synchronous_commit=off"
    with world.prepared(server) as prepared:
        # Only now can a module that uses Django's models be loaded.
        audit_holds = import_module("sandbox.demo.show").run(prepared, serves=not exits)
        if exits:
            sys.exit(0 if audit_holds else 1)
        server.serve()
