"""What must be true before a trial sale, and the reader that will take it."""

from django.core.exceptions import ValidationError

from acquirers.models import Acquirer, Reader
from acquirers.services import connector_for
from core.db import restores
from core.refusals import Refusal


def reader_for_trial(acquirer: Acquirer, terminal_id: str | None) -> Reader:
    """It contacts nobody. Raises Refusal, which says what to put right."""
    try:
        acquirer.clean()
    except ValidationError as error:
        raise Refusal(f"{acquirer.id} is not ready. {' '.join(error.messages)}") from None
    connector = connector_for(acquirer)
    if connector.readers is None:
        raise Refusal(f"The {acquirer.connector} connector drives no readers, so it cannot trade.")
    if connector.is_live:
        raise Refusal(
            f"{acquirer.id} has live credentials, which would charge a real card. Nothing was "
            "sent. Add the test account as another acquirer, and trade on that."
        )
    if restores.is_paused():
        raise Refusal("Refunds are paused until `till resume`, so the sale could not be refunded.")
    return _chosen_reader(acquirer, terminal_id)


def _chosen_reader(acquirer: Acquirer, terminal_id: str | None) -> Reader:
    paired = acquirer.reader_set.select_related("terminal", "merchant").order_by("terminal_id")
    if not paired:
        raise Refusal(
            f"No reader of {acquirer.id} is paired with a terminal. In the back office, route a "
            f"store to {acquirer.id}, add a terminal to that store, and pair it under Readers."
        )
    fitting = [each for each in paired if terminal_id in (None, each.terminal_id)]
    if len(fitting) == 1:
        return fitting[0]
    fault = (
        f"{acquirer.id} has several paired readers."
        if fitting
        else f"{terminal_id} is not a terminal that is paired with a reader of {acquirer.id}."
    )
    choices = (
        f"  --terminal {each.terminal_id}  ({each.terminal.name} at {each.merchant}, on {each})"
        for each in paired
    )
    raise Refusal("\n".join([f"{fault} Run it again with one of these:", *choices]))
