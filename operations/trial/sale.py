"""The trial's steps, each explained as it happens, and how one that stops early is undone."""

from contextlib import suppress

from django.conf import settings
from django.utils import timezone

from acquirers.models import Reader
from acquirers.protocol import CallType, TryLater
from acquirers.services import connector_for
from core.money import Money, about_dollars
from core.refusals import Refusal
from operations.trial.console import Console
from operations.trial.register import CallDeclined, Register
from operations.trial.webhooks import WebhookWatch
from payments.models import Payment, PaymentState

# In every currency these end in 00. Test accounts decline certain other endings on purpose.
PRICE_DOLLARS, TIP_DOLLARS = 10, 2


class TrialSale:
    def __init__(self, reader: Reader, console: Console, *, webhook_seconds: float) -> None:
        self.reader, self.acquirer, self.console = reader, reader.acquirer, console
        self.currency = reader.merchant.currency
        self.price = about_dollars(PRICE_DOLLARS, self.currency)
        self.tip = about_dollars(TIP_DOLLARS, self.currency)
        self.register = Register(reader, console)
        self.webhooks = WebhookWatch(
            self.acquirer, console, seconds=webhook_seconds, now=timezone.now()
        )

    def run(self) -> str:
        """Opens transactions, and gives the verdict. After any exception, call `undo`."""
        for step in (self._ring_up, self._collect_card, self._capture, self._refund):
            self.console.stop_if_asked()
            step()
        self.console.say("\n   ".join(["5. The webhooks.", *self.webhooks.report()]))
        verdict = f"{self.acquirer.id} took, tipped, captured and refunded a sale"
        if self.webhooks.missing():
            return f"{verdict}, but its webhooks are not proven. Put them right before going live."
        return f"{verdict}."

    def undo(self) -> str:
        """Opens transactions. Give back whatever is held or taken, and say how the money stands."""
        if not (payment := self.register.find_payment()):
            return "Nothing is held or charged."
        with suppress(Refusal):  # The payment will show whether it worked.
            if payment.is_open:
                self.console.say("Cancelling the sale.")
                self.register.cancel()
        with suppress(Refusal):  # A capture that was in doubt may have won against the cancel.
            if _kept(payment := self.register.payment()) and not payment.refunds.exists():
                self.console.say("Refunding the sale.")
                self.register.refund()
        return self._describe(self.register.payment())

    def _ring_up(self) -> None:
        reader = self.reader
        self.console.say(
            f"1. Ringing up {self._money(self.price)} at {reader.merchant}, on the reader {reader}."
        )
        self.register.ring_up(self.price)
        self.console.say(f"   The payment is {self.register.payment().id}.")

    def _collect_card(self) -> None:
        if self._simulate_tap():
            self.console.say("2. The reader is a simulated one, so Till has presented a test card.")
        else:
            self.console.say(
                "2. Add a tip on the reader if it offers one, and tap your test card. Till waits "
                f"for {settings.CHECKOUT_LIFE.total_seconds():g} seconds; Ctrl-C cancels the sale."
            )
        for _ in self.console.tries(seconds=settings.CHECKOUT_LIFE.total_seconds()):
            self.register.ask_acquirer()
            if (payment := self.register.payment()).state != PaymentState.PENDING:
                break
        self._require_approval(payment)
        self.console.say(
            f"   Approved: {self.acquirer} holds {self._money(payment.amount_authorized)} on the "
            f"card ending in {payment.card_last4 or 'unknown digits'}, as {payment.provider_ref}."
        )
        self.webhooks.wait_after(CallType.AUTHORIZE)

    def _simulate_tap(self) -> bool:
        readers = connector_for(self.acquirer).readers
        assert readers
        if self.register.payment().state != PaymentState.PENDING:
            return False
        try:
            return readers.simulate_tap(self.reader.reference, tip=self.tip)
        except TryLater:  # A reader on which tips are not set up may refuse one.
            try:
                return readers.simulate_tap(self.reader.reference, tip=0)
            except TryLater as error:
                raise Refusal(f"The test card could not be presented. {error}") from None

    def _require_approval(self, payment: Payment) -> None:
        if payment.state == PaymentState.AUTHORIZED:
            return
        if payment.decline_code:
            code = f"{payment.decline_code}{self.register.last_word()}"
            raise Refusal(f"The sale was not approved: {code}.")
        if payment.release_reason in (None, Payment.ReleaseReason.EXPIRED):
            raise Refusal(f"The reader reported no card in time{self.register.last_word()}.")
        raise Refusal(f"Till released the sale: {payment.get_release_reason_display().lower()}.")

    def _capture(self) -> None:
        held = self.register.payment()
        if tip := held.tip_on_reader:
            self.console.say(
                f"3. Capturing it, with the tip of {self._money(tip)} from the reader."
            )
            self.register.capture(total=held.amount_authorized, tip=tip)
        else:
            self.console.say(
                f"3. The reader gave no tip, so Till adds {self._money(self.tip)} at the capture."
            )
            self._capture_with_own_tip()
        total = self._money(self.register.payment().amount_captured)
        self.console.say(f"   {self.acquirer} has accepted the capture of {total}.")
        # Only a captured payment can be refunded, and some acquirers capture after they answer.
        self.webhooks.wait_after(CallType.CAPTURE)
        if self.register.payment().written_off_at:
            raise Refusal(f"{self.acquirer} then failed the capture. See the exceptions for why.")

    def _capture_with_own_tip(self) -> None:
        """A tip on top may need the hold raised, and a hold cannot be released while that is
        pending. So Till asks for it only if the answer can reach it."""
        obstacle = "Only a webhook could confirm a raised hold, and none has come."
        if self.webhooks.would_hear_outcome_of(CallType.INCREMENT):
            try:
                self.register.capture(total=self.price + self.tip, tip=self.tip)
                return
            except CallDeclined as declined:
                obstacle = str(declined)
        self.console.say(f"   {obstacle} The tip is taken out of the amount on hold instead.")
        self.register.capture(total=self.price, tip=self.tip)

    def _refund(self) -> None:
        self.console.say("4. Refunding all of it.")
        self.register.refund()
        self.console.say(f"   {self.acquirer} has accepted the refund.")
        self.webhooks.wait_after(CallType.REFUND)
        if _kept(self.register.payment()):
            raise Refusal(f"{self.acquirer} then failed the refund. See the exceptions for why.")

    def _describe(self, payment: Payment) -> str:
        if payment.is_open or payment.attempts.filter(processed_at=None).exists():
            return (
                f"{self.acquirer} has not yet confirmed how {payment.id} ends. Keep `till up` "
                "running, which sees it through, and check that payment in the back office."
            )
        if kept := _kept(payment):
            return f"{payment.id} keeps {self._money(kept)}. Refund it in the back office."
        return "Nothing is held or charged."

    def _money(self, amount: int) -> Money:
        return Money(amount, self.currency)


def _kept(payment: Payment) -> int:
    return 0 if payment.written_off_at else payment.amount_captured - payment.amount_refunded
