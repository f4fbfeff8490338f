"""What every file to a bank has in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from django.db import models, transaction
from django_fsm import FSMField, FSMModelMixin, transition

from core import triggers
from core.db.jobs import Job
from core.db.locks import Lock


class FileState(models.TextChoices):
    WRITING = "writing"
    UPLOADED = "uploaded", "Stored"
    SUBMITTED = "submitted"
    ACK_RECEIPT = "ack_receipt", "Received by the bank"
    RESULT_APPLIED = "result_applied", "Answered"
    WITHDRAWN = "withdrawn"


S = FileState
UNRECEIVED = (S.WRITING, S.UPLOADED, S.SUBMITTED)
TOTALS = ("sales_count", "sales_total", "refunds_count", "refunds_total")


def file_guards(*frozen_columns: str) -> list[triggers.Guard]:
    return [
        *triggers.legal_moves(),
        triggers.never_deleted(),
        triggers.frozen("contents_are_final", "path", *frozen_columns),
        triggers.frozen("bytes_are_final", "sha256", once="OLD.sha256 IS NOT NULL"),
    ]


class OutgoingFile(FSMModelMixin, Job):
    """A file that must reach a bank exactly once. Its id is the file id that the bank sees."""

    state = FSMField(choices=FileState, default=S.WRITING.value, protected=True)

    path = models.CharField(unique=True, null=True, help_text="Empty if the bank takes no file.")
    sha256 = models.CharField("SHA-256", null=True)
    upload_name = models.CharField(null=True, help_text="The one upload that has begun.")
    staged_as = models.CharField(null=True, help_text="The one upload that may be delivered.")
    receipt = models.CharField(null=True)
    stopped_by = models.CharField(null=True, help_text="While set, it waits for a person.")

    created_at = models.DateTimeField()
    sending_at = models.DateTimeField(null=True, help_text="Committed before the first byte.")
    downloaded_at = models.DateTimeField(null=True, help_text="Since then, a person may have it.")
    submitted_at = models.DateTimeField(null=True)
    received_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.path or str(self.pk)

    @property
    def format(self) -> str:
        return PurePosixPath(str(self.path)).suffix[1:]

    @property
    def totals(self) -> list[int]:
        """What a receipt with no hash must repeat."""
        raise NotImplementedError

    @property
    def may_have_left(self) -> bool:
        return bool(self.sending_at or self.downloaded_at)

    def held_for(self) -> str | None:
        """Why no copy of it may leave now, if a brake holds it."""
        return None

    @contextmanager
    def locked(self, *, first_take: Lock | None = None) -> Iterator[None]:
        """Opens a transaction: reload the row under its lock, and save it afterwards.

        `first_take` is a lock that the block needs, and that comes before a file's in the order.
        """
        with transaction.atomic(durable=True):
            if first_take:
                first_take.take()
            fresh = type(self)._default_manager.select_for_update(no_key=True).get(pk=self.pk)
            vars(self).update({f.attname: getattr(fresh, f.attname) for f in self._meta.fields})
            yield
            self.save()

    @transition(state, S.WRITING, S.UPLOADED)
    def store(self) -> None: ...

    @transition(state, S.UPLOADED, S.SUBMITTED)
    def submit(self) -> None: ...

    @transition(state, S.SUBMITTED, S.UPLOADED)
    def send_again(self) -> None:
        """Only on a person's word that the bank does not have it."""

    @transition(state, (S.UPLOADED, S.SUBMITTED), S.ACK_RECEIPT)
    def acknowledge(self) -> None: ...

    @transition(state, (*UNRECEIVED, S.ACK_RECEIPT), S.RESULT_APPLIED)
    def answer(self) -> None:
        """A result is proof enough that the bank has the lines."""

    @transition(state, UNRECEIVED, S.WITHDRAWN)
    def withdraw(self) -> None: ...


class BatchFile(OutgoingFile):
    sales_count = models.PositiveIntegerField()
    sales_total = models.PositiveBigIntegerField()
    refunds_count = models.PositiveIntegerField()
    refunds_total = models.PositiveBigIntegerField()

    class Meta:
        abstract = True

    @property
    def totals(self) -> list[int]:
        return [getattr(self, name) for name in TOTALS]
