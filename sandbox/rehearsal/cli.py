import os
import time
from contextlib import suppress
from pathlib import Path

import click

import progress
from sandbox import accounts
from sandbox.client import Controls
from sandbox.rehearsal import folder, instructions
from sandbox.rehearsal.folder import Folder
from stack import processes
from stack.ports import LOOPBACK, is_listening
from stack.supervisor import Supervisor, python


@click.command()
@click.option(
    "--till-port",
    type=click.IntRange(1, 65535),
    default=processes.DEFAULT_PORT,
    envvar="TILL_PORT",
    show_envvar=True,
    metavar="PORT",
    help="Where your Till listens on this machine. Webhooks go there.",
)
@click.option(
    "--folder",
    "path",
    type=click.Path(path_type=Path),
    default="~/.till/sandbox",
    metavar="FOLDER",
    help="Where the banks keep their books, ports and secrets. TILL_HOME is not used.",
)
def sandbox(till_port: int, path: Path) -> None:
    """Run the pretend banks alone until Ctrl-C, and print what to enter for them in the back
    office. With `till up` beside it, you can rehearse going live.

    They listen only on this machine, and keep their addresses and secrets from run to run.
    """
    till_url = processes.url(LOOPBACK, till_port)
    with folder.opened(path.expanduser().resolve()) as own:
        supervisor = Supervisor(
            logs=own.path, environment=os.environ | {"SANDBOX_SECRET": own.secret}
        )
        try:
            with progress.step("Starting the pretend banks"):
                _start_banks(supervisor, own)
                _open_accounts(own, till_url)
            print(instructions.write(own, till_url=till_url))
            with suppress(KeyboardInterrupt):
                print("\nPress Ctrl-C to stop.", flush=True)
                while True:
                    time.sleep(1)
                    supervisor.revive()
        finally:
            supervisor.stop()


def _start_banks(supervisor: Supervisor, own: Folder) -> None:
    ports = map(str, (own.http_port, own.sftp_port, own.iso_port))
    supervisor.start("banks", python("sandbox.bank", str(own.banks), *ports))
    supervisor.wait_until("banks", lambda: is_listening(own.http_port))


def _open_accounts(own: Folder, till_url: str) -> None:
    """All that an operator would do on Stripe's and Adyen's own sites."""
    for processor, currency in instructions.CURRENCIES.items():
        Controls(own.url).set_up_reader(
            processor,
            protocol=processor,
            reader=accounts.READERS[processor],
            currency=currency,
            label=f"Pretend {processor.title()} reader",
            events_url=instructions.events_url(till_url, processor),
            **accounts.credentials(processor, secret=own.secret),
        )
