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
    with world.prepared(server) as prepared:
        # Only now can a module that uses Django's models be loaded.
        audit_holds = import_module("sandbox.demo.show").run(prepared, serves=not exits)
        if exits:
            sys.exit(0 if audit_holds else 1)
        server.serve()
