from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from acquirers.models import Acquirer
from acquirers.services import find_fault
from core import commands
from core.refusals import Refusal
from operations.trial.console import Console, Interrupted
from operations.trial.sale import TrialSale
from operations.trial.setup import reader_for_trial

WEBHOOK_SECONDS, MOST_WEBHOOK_SECONDS = 30, 600
STOPPED_BY_SIGNAL = 130


class Command(commands.Command):
    help = (
        "Check an acquirer's settings, and try it with a message that moves no money. With "
        "--trade, also take, tip, capture and refund one small sale on a test account's reader."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", help="The acquirer's id, as under Acquirers.")
        parser.add_argument(
            "--trade", action="store_true", help="Make the trial sale. It refuses live credentials."
        )
        parser.add_argument("--terminal", help="Whose reader to trade on, if several are paired.")
        parser.add_argument(
            "--wait",
            type=int,
            metavar="SECONDS",
            help=f"How long each step waits for its webhooks. Default: {WEBHOOK_SECONDS}.",
        )

    def handle(
        self, *args: Any, trade: bool, terminal: str | None, wait: int | None, **options: Any
    ) -> str:
        known = Acquirer.objects.in_bulk()
        if not (acquirer := known.get(options["id"])):
            raise CommandError(f"There is no such acquirer. There are: {', '.join(sorted(known))}.")
        if trade:
            return self._trade(acquirer, terminal, WEBHOOK_SECONDS if wait is None else wait)
        if terminal is not None or wait is not None:
            raise CommandError("--terminal and --wait are only for --trade.")
        return f"{_require_answer(acquirer)} No money moved."

    def _trade(self, acquirer: Acquirer, terminal_id: str | None, webhook_seconds: int) -> str:
        if not 0 <= webhook_seconds <= MOST_WEBHOOK_SECONDS:
            raise CommandError(f"--wait takes 0 to {MOST_WEBHOOK_SECONDS} seconds.")
        reader, console = reader_for_trial(acquirer, terminal_id), Console(self._show)
        console.say(f"{_require_answer(acquirer)} Its credentials are for tests.")
        sale = TrialSale(reader, console, webhook_seconds=webhook_seconds)
        with console.deferring_stops():
            try:
                return sale.run()
            except Interrupted:
                stopped = f"The trade was interrupted. {sale.undo()}"
                raise CommandError(stopped, returncode=STOPPED_BY_SIGNAL) from None
            except Refusal as cause:
                raise CommandError(f"{cause} {sale.undo()}") from None
            except Exception:
                console.say(sale.undo())
                raise

    def _show(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()  # The person must see "tap your card" now, even through a pipe.


def _require_answer(acquirer: Acquirer) -> str:
    if fault := find_fault(acquirer, deadline=settings.BANK_DEADLINE):
        raise CommandError(f"{acquirer.id} is not ready. {fault}")
    return f"{acquirer.id} answers over {acquirer.connector}."
