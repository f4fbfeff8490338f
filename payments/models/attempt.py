"""A register's request, and each call to an acquirer that it has caused."""

from collections.abc import Sequence
from datetime import datetime

import pgtrigger
from django.conf import settings
from django.db import models
from django.db.models import Q

from acquirers.models import Acquirer
from acquirers.protocol import CallType
from core import clock, triggers
from core.api.problems import Reply
from core.ids import IdField
from core.tenancy import TenantAccess
from merchants.models import ApiKey, Merchant
from payments.models.payment import Payment
from payments.models.refund import Refund

CHANGES = ["raise", "tip", "capture", "undo"]
ONE_CHECKOUT_PER_READER = "one_checkout_per_reader"
STOPPED = "stopped_by_till"
"""The `raw_code` of an attempt that a brake kept from the bank."""
SUPERSEDED = "superseded"
"""The `raw_code` of an increment for which a capture or a cancel did not wait, or of a call that a
capture or a cancel on the acquirer's own site has overtaken."""
CAPTURED_OUTSIDE = "captured_outside"
"""The `raw_code` of the record of a capture on the acquirer's own site, besides Till's own
(`payments/notifications/remakes.py`)."""
CAPTURE_REMADE = "capture_remade"
"""That of the record of a capture that the acquirer had failed, and has made after all."""
REFUND_REMADE = "refund_remade"
"""The same for a refund."""
REBUILT = "rebuilt"
"""That of a call whose approval Till has from the acquirer's records, after a restore."""
REMAKES = [CAPTURED_OUTSIDE, CAPTURE_REMADE, REFUND_REMADE]


class KeyedRequest(models.Model):
    """What became of one idempotency key."""

    id = IdField(prefix="req", primary_key=True)
    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False, verbose_name="store")
    key_digest = IdField()
    fingerprint = models.CharField(
        null=True, help_text="Empty for a hold that was cancelled before it arrived."
    )
    is_hold = models.BooleanField(default=False)
    payment = models.ForeignKey(Payment, models.PROTECT, null=True, db_index=False)
    status = models.PositiveSmallIntegerField(null=True)
    body = models.TextField(null=True)
    created_at = models.DateTimeField()

    class Meta:
        verbose_name = "idempotency key"
        constraints = [
            models.UniqueConstraint("merchant", "key_digest", name="one_request_per_key"),
            TenantAccess(name="request_tenant", privileges="SELECT, INSERT, UPDATE"),
        ]
        triggers = [
            triggers.frozen("answer_is_final", "status", "body", once="OLD.status IS NOT NULL"),
            triggers.Guard(
                name="leaves_a_pruned_key",
                when=pgtrigger.After,
                operation=pgtrigger.Delete,
                condition=pgtrigger.Condition("OLD.is_hold AND OLD.payment_id IS NOT NULL"),
                func=(
                    "INSERT INTO payments_prunedkey"
                    " (merchant_id, key_digest, fingerprint, payment_id)"
                    " VALUES (OLD.merchant_id, OLD.key_digest, OLD.fingerprint, OLD.payment_id);"
                    " RETURN NULL;"
                ),
            ),
        ]

    def __str__(self) -> str:
        return self.key_digest[:12]

    @property
    def saved_reply(self) -> Reply | None:
        return Reply(self.status, self.body or "", is_replay=True) if self.status else None


class PrunedKey(models.Model):
    """Which payment a hold's, a sale's or a checkout's key stood for when it was pruned.

    The key itself is free for another request, so one key may have several rows.
    """

    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False, verbose_name="store")
    key_digest = IdField()
    fingerprint = models.CharField()
    payment = models.ForeignKey(Payment, models.PROTECT, db_index=False, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["key_digest"], name="pruned_keys")]
        constraints = [TenantAccess(name="pruned_key_tenant", privileges="SELECT")]
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return self.key_digest[:12]


class Attempt(models.Model):
    """One call to a bank, however many times it is sent."""

    class Status(models.TextChoices):
        INITIATED = "initiated"
        RETRYING = "retrying"
        PENDING = "pending"
        SUCCESS = "success"
        FAILED = "failed"

    class Purpose(models.TextChoices):
        """Why the call was made, which decides what follows its answer, whoever brings that."""

        HOLD = "hold", "Hold an amount on a card"
        CHECKOUT = "checkout", "Collect a card on a reader"
        RAISE = "raise", "Hold more for a tab"
        TIP = "tip", "Hold more for a tip, and then capture"
        CAPTURE = "capture", "Take the held money"
        REFUND = "refund", "Give money back"
        UNDO = "undo", "Take back the latest authorization"
        PRECAUTION = "precaution", "Take back what Till does not count as held"
        INQUIRY = "inquiry", "Ask what became of another call"

    id = IdField(prefix="att", primary_key=True)
    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False, verbose_name="store")
    payment = models.ForeignKey(Payment, models.PROTECT, related_name="attempts")
    refund = models.ForeignKey(Refund, models.PROTECT, null=True, db_index=False)
    request = models.ForeignKey(  # It is pruned in time.
        KeyedRequest, models.DO_NOTHING, null=True, db_index=False, db_constraint=False
    )
    api_key = models.ForeignKey(  # Keys are never deleted, so the tap pays for no check.
        ApiKey,
        models.DO_NOTHING,
        null=True,
        db_index=False,
        db_constraint=False,
        related_name="+",
        verbose_name="API key",
        help_text="With which it was asked for.",
    )
    acquirer = models.ForeignKey(Acquirer, models.PROTECT, db_index=False)
    number = models.PositiveIntegerField(help_text="Its place among the payment's attempts.")
    type = models.CharField(choices=CallType)
    purpose = models.CharField(choices=Purpose)
    status = models.CharField(choices=Status, default=Status.INITIATED)
    amount = models.PositiveBigIntegerField(help_text="As asked; once approved, as approved.")
    amount_to_reverse = models.PositiveBigIntegerField(
        null=True, help_text="What the bank approved, where Till could not take that amount."
    )
    tip = models.PositiveBigIntegerField(default=0)
    bank_key = models.CharField()
    undoes = models.ForeignKey(
        "self", models.PROTECT, null=True, db_index=False, help_text="A cancel's authorization."
    )
    undoes_ref = models.CharField(
        null=True, help_text="The approval that a precaution cancels, if the acquirer has named it."
    )
    reader = models.CharField(null=True, help_text="A checkout's: the acquirer's id of the reader.")

    sends = models.PositiveIntegerField(default=0)
    sends_in_doubt = models.PositiveIntegerField(
        default=0, help_text="Sends that may have reached the bank."
    )
    waited_after_send = models.PositiveIntegerField(
        null=True, help_text="All sends up to this one were given time to arrive."
    )
    sent_at = models.DateTimeField(help_text="The latest send.")
    sends_stopped_at = models.DateTimeField(
        null=True, help_text="A person heard that the bank never acted. Since then Till only asks."
    )
    lease_ends_at = models.DateTimeField(null=True, help_text="Nobody else sends before this.")

    stan = models.PositiveIntegerField("STAN", null=True, help_text="If its bank takes no key.")
    rrn = models.CharField("RRN", null=True)
    traced_at = models.DateTimeField(null=True, help_text="That message's transmission time.")

    most_capturable = models.PositiveBigIntegerField(null=True, help_text="If the bank has said.")
    provider_ref = models.CharField(null=True)
    decline_code = models.CharField(
        null=True, help_text="Its answer was doubtful. Once it is reversed, it ends with this."
    )
    raw_code = models.CharField(null=True, help_text="The bank's code, or why it gave none.")
    created_at = models.DateTimeField()
    processed_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["id"], name="unanswered", condition=Q(processed_at=None)),
            models.Index(
                fields=["bank_key"], name="checkouts_by_key", condition=Q(reader__isnull=False)
            ),
            models.Index(
                fields=["undoes_ref"], name="named_cancels", condition=Q(undoes_ref__isnull=False)
            ),
            models.Index(fields=["acquirer"], name="remakes", condition=Q(raw_code__in=REMAKES)),
        ]
        constraints = [
            models.CheckConstraint(
                name="processed_exactly_when_resolved",
                condition=Q(status__in=["initiated", "retrying", "pending"], processed_at=None)
                | Q(status__in=["success", "failed"], processed_at__isnull=False),
            ),
            models.UniqueConstraint(
                fields=["merchant", "payment"],
                name="one_unresolved_authorization",
                condition=Q(processed_at=None, type="authorize"),
            ),
            models.UniqueConstraint(
                fields=["merchant", "payment"],
                name="one_unresolved_change_to_a_hold",
                condition=Q(processed_at=None, purpose__in=CHANGES),
            ),
            # Across stores, since a reader may be paired anew while it waits for a card.
            models.UniqueConstraint(
                fields=["acquirer", "reader"],
                name=ONE_CHECKOUT_PER_READER,
                condition=Q(processed_at=None, reader__isnull=False),
            ),
            models.UniqueConstraint(
                fields=["merchant", "payment"],
                name="captured_once",
                condition=Q(status="success", type="capture"),
            ),
            TenantAccess(name="attempt_tenant", privileges="SELECT, INSERT, UPDATE"),
        ]
        triggers = [
            triggers.never_deleted(),
            triggers.frozen(
                "call_is_final",
                *("merchant_id", "payment_id", "acquirer_id", "type", "purpose", "bank_key"),
            ),
            triggers.frozen(
                "outcome_is_final",
                *("status", "amount", "amount_to_reverse", "tip"),
                *("most_capturable", "provider_ref"),
                once="OLD.processed_at IS NOT NULL",
            ),
        ]

    def __str__(self) -> str:
        return self.id

    @property
    def currency(self) -> str:
        return self.payment.currency

    @property
    def source_id(self) -> str:
        """The id of the refund that it is for, or else of its payment."""
        return self.refund_id or self.payment_id

    @property
    def amount_at_bank(self) -> int:
        """A reversal states what was approved or, with no such answer, what was asked."""
        return self.amount_to_reverse or self.amount

    @property
    def changes_the_hold(self) -> bool:
        return self.purpose in CHANGES

    @property
    def is_precaution(self) -> bool:
        return self.purpose == self.Purpose.PRECAUTION

    @property
    def leads_to_capture(self) -> bool:
        return self.purpose in (self.Purpose.TIP, self.Purpose.CAPTURE)

    @property
    def awaits_the_issuer(self) -> bool:
        """It is an increment that the acquirer has acknowledged, and whose outcome has not come."""
        is_acknowledged = self.provider_ref is not None and not self.processed_at
        return self.type == CallType.INCREMENT and is_acknowledged

    @property
    def was_rebuilt(self) -> bool:
        return self.raw_code == REBUILT

    @property
    def was_refused(self) -> bool:
        """By the bank, a brake or a person. A call that merely found the bank down was not."""
        was_stopped = self.raw_code == STOPPED or self.sends_stopped_at is not None
        return self.status == self.Status.FAILED and (self.sends_in_doubt > 0 or was_stopped)

    @property
    def never_left(self) -> bool:
        """It ended because it found the bank down, and its request may try again."""
        return self.status == self.Status.FAILED and not self.was_refused

    @property
    def last_arrival(self) -> datetime | None:
        """If it will not be sent again: the latest that a send of it can reach the bank."""
        last_send = self.created_at if self.reader else self.sends_stopped_at  # A checkout has one.
        return last_send and self.arrives_by(last_send)

    def arrives_by(self, sent_at: datetime) -> datetime:
        """The latest that a send made then can reach the bank. The wait counts only from the
        clock's last jump, or the process's start."""
        waited_from = max(sent_at, clock.steady_since())
        return waited_from + settings.BANK_DEADLINE + self.acquirer.longest_delay

    @property
    def had_steady_clock(self) -> bool:
        """The clock was steady for the longest delay before its last send, so no jump has cut a
        wait short. It does not say that there was a wait."""
        return self.sent_at >= clock.steady_since() + self.acquirer.longest_delay

    def is_running(self, now: datetime) -> bool:
        return self.lease_ends_at is not None and now < self.lease_ends_at

    def resolve(self, status: Status, *, now: datetime) -> None:
        self.status, self.processed_at, self.lease_ends_at = status, now, None


def latest_change(attempts: Sequence[Attempt]) -> Attempt | None:
    """What was last asked of a hold. A raise that failed leaves the request before it standing."""
    for each in reversed(attempts):
        has_failed = each.status == Attempt.Status.FAILED
        if each.changes_the_hold and not (each.purpose == Attempt.Purpose.RAISE and has_failed):
            return each
    return None


class BankReference(models.Model):
    """Gives an acquirer's reference for an authorization or a refund to the one attempt that it
    first approved. It is a table of its own so that books with older duplicates can have it."""

    # A row is made from a locked payment's attempt, so the tap pays for no check of these.
    merchant = models.ForeignKey(
        Merchant, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+"
    )
    acquirer = models.ForeignKey(
        Acquirer, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+"
    )
    attempt = models.ForeignKey(
        Attempt, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+"
    )
    type = models.CharField(choices=CallType)
    reference = models.CharField()

    class Meta:
        constraints = [
            # Across stores, which may share one account at the bank.
            models.UniqueConstraint("acquirer", "type", "reference", name="reference_taken_once"),
            TenantAccess(name="bank_reference_tenant", privileges="SELECT, INSERT"),
        ]
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return self.reference
