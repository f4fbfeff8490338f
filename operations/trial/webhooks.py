"""Whether the webhooks that a trial sale should bring have reached Till's inbox.

The inbox keeps only what it has verified. It is Till's web server that receives them, and never
the trial's own process.
"""

from datetime import datetime

from django.conf import settings

from acquirers.capabilities.events import Expected
from acquirers.models import Acquirer
from acquirers.protocol import CallType
from acquirers.services import connector_for
from inbox.models import InboundEvent
from operations.trial.console import Console


class WebhookWatch:
    def __init__(
        self, acquirer: Acquirer, console: Console, *, seconds: float, now: datetime
    ) -> None:
        events = connector_for(acquirer).events
        self.acquirer, self.console, self.seconds, self.since = acquirer, console, seconds, now
        self.expected = events.expected if events else ()
        self.due: list[Expected] = []

    def wait_after(self, call: CallType) -> None:
        """Give this call's webhooks time to come, but not from a source that has stayed silent."""
        silent = {each.source for each in self.missing()}
        due = [each for each in self.expected if each.after == call]
        self.due += due
        awaited = {each.type for each in due if each.source not in silent}
        if late := awaited - self._arrived():
            names = " and ".join(sorted(late))
            self.console.say(f"   Waiting up to {self.seconds:g} seconds for the webhook {names}.")
        for _ in self.console.tries(seconds=self.seconds):
            # Until it is handled, the payment does not show a failure that it reports.
            if awaited <= self._arrived(handled_at__isnull=False):
                return

    def would_hear_outcome_of(self, call: CallType) -> bool:
        """False if a webhook ends such a call, and its source has not been shown to work."""
        arrived = self._arrived()
        working = {each.source for each in self.expected if each.type in arrived}
        return all(each.source in working for each in self.expected if each.after == call)

    def missing(self) -> list[Expected]:
        arrived = self._arrived()
        return [each for each in self.due if each.type not in arrived]

    def report(self) -> list[str]:
        lines = []
        if arrived := self._arrived():
            lines.append(f"These arrived, and were verified: {', '.join(sorted(arrived))}.")
        if not (missing := self.missing()):
            return lines or ["This connector expects none in a sale."]
        site = settings.PUBLIC_URL or "https://YOUR_TILL"
        url = f"{site}/{self.acquirer.connector}/{self.acquirer.id}/events"
        return [
            *lines,
            f"These did not arrive, or were refused: {', '.join(each.type for each in missing)}.",
            f"- `till up` must be running, and {self.acquirer} must be able to reach {url}.",
            *(f"- Check {source}." for source in dict.fromkeys(each.source for each in missing)),
            f"- If {self.acquirer} shows that Till answered 400, the webhook arrived but was not "
            "verified: a secret is wrong, or this machine's clock is.",
            "- One that is only late will show in the back office, under Acquirers' events.",
        ]

    def _arrived(self, **conditions: bool) -> set[str]:
        since = InboundEvent.objects.filter(acquirer=self.acquirer, created_at__gte=self.since)
        return set(since.filter(**conditions).values_list("type", flat=True))
