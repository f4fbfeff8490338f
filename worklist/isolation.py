"""One failure stops only itself: work that loops over stores, accounts or banks goes on with the
rest, and an alert names what stopped and why.

    with isolating(Work.DEPOSITS, now=now) as isolation:
        for merchant_id in owed:
            with isolation.of(merchant_id):
                ...

Work is found by rows, so whatever failed is tried again by the next pass, and its alert is cleared
by the first pass in which it does not fail.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from cryptography.fernet import InvalidToken
from django.db import connection, transaction
from django.db.models import Model, QuerySet

from merchants.business_days import business_date
from merchants.models import Merchant
from pci.card_numbers import masked
from worklist.kinds import Watcher, Work
from worklist.models import Alert

logger = logging.getLogger(__name__)

Row = TypeVar("Row", bound=Model)


@dataclass
class Isolation:
    work: Work
    now: datetime
    acquirer_id: str | None = None
    """For work that makes a pass of its own for each acquirer."""
    stopped: set[str] = field(default_factory=set)
    """The ids of whatever has failed in this pass."""

    @property
    def name(self) -> str:
        return f"{self.acquirer_id}_{self.work}" if self.acquirer_id else self.work

    @property
    def alert_kind(self) -> str:
        return f"{self.name}_stopped"

    @contextmanager
    def of(self, subject_id: str) -> Iterator[None]:
        """Within a transaction, a failure undoes only what the block wrote.

        Read the subject's own row inside the block, since that alone can fail.
        """
        try:
            with transaction.atomic() if connection.in_atomic_block else nullcontext():
                yield
        except Exception as error:  # noqa: BLE001
            self._stop(subject_id, error)

    def readable(self, rows: QuerySet[Row]) -> list[Row]:
        """Leaves out a row that cannot be loaded, such as one that cannot be decrypted."""
        try:
            return list(rows)
        except Exception:  # noqa: BLE001
            found: list[Row] = []
            for pk in rows.values_list("pk", flat=True):
                with self.of(str(pk)):
                    found += rows.filter(pk=pk)
            return found

    def stores(self, rows: QuerySet[Merchant]) -> list[Merchant]:
        """Leaves out a store whose day cannot be worked out, as with an unknown time zone."""
        found = []
        for store in self.readable(rows):
            try:
                business_date(store, self.now)
            except Exception as error:  # noqa: BLE001
                self._stop(store.id, error)
            else:
                found.append(store)
        return found

    def _stop(self, subject_id: str, error: Exception) -> None:
        logger.error("The %s of %s failed.", self.name, subject_id, exc_info=error)
        # If it is the database that has failed, so does this, and that ends the pass.
        self._alert(subject_id, error)
        self.stopped.add(subject_id)

    def _alert(self, subject_id: str, error: Exception) -> None:
        name = Merchant.objects.filter(pk=subject_id).values_list("name", flat=True).first()
        subject = f"{name} ({subject_id})" if name else subject_id
        alert = Alert(
            watcher=Watcher.ISOLATION,
            kind=self.alert_kind,
            subject=subject_id,
            detail=f"The {self.name} of {subject} cannot go on. {cause_of(error)}",
            raised_at=self.now,
        )
        Alert.objects.bulk_create([alert], ignore_conflicts=True)


def cause_of(error: Exception) -> str:
    if isinstance(error, InvalidToken):  # It has no message of its own.
        return "Its bank details or secrets cannot be decrypted with any of the encryption keys."
    return masked(f"{type(error).__name__}: {error}")[:500]


@contextmanager
def isolating(work: Work, *, acquirer_id: str | None = None, now: datetime) -> Iterator[Isolation]:
    """One whole pass over some work."""
    isolation = Isolation(work, now, acquirer_id)
    yield isolation
    open_alerts = Alert.objects.filter(kind=isolation.alert_kind, cleared_at=None)
    open_alerts.exclude(subject__in=isolation.stopped).update(cleared_at=now)
