"""Till's own decline codes, which are the same at every bank, and what can help after each."""

from django.db import models


class Advice(models.TextChoices):
    ASK_FOR_PIN = "ask_for_pin", "Insert the card and enter the PIN"
    TRY_LATER = "try_later", "The same card may work later"
    TRY_LESS = "try_less", "The same card may work for a smaller amount"
    NEVER_RETRY = "never_retry", "Another try cannot help"


GENERIC = "do_not_honor"
ADVICE = {
    GENERIC: Advice.TRY_LATER,
    "issuer_unavailable": Advice.TRY_LATER,
    "authentication_required": Advice.ASK_FOR_PIN,
    "incorrect_pin": Advice.ASK_FOR_PIN,
    "insufficient_funds": Advice.TRY_LESS,
    "limit_exceeded": Advice.TRY_LESS,
    "card_closed": Advice.NEVER_RETRY,
    "expired_card": Advice.NEVER_RETRY,
    "invalid_token": Advice.NEVER_RETRY,
    "lost_card": Advice.NEVER_RETRY,
    "stolen_card": Advice.NEVER_RETRY,
    "not_permitted": Advice.NEVER_RETRY,
    "hold_released": Advice.NEVER_RETRY,
    # These end a checkout, and say nothing of the card.
    "customer_cancelled": Advice.TRY_LATER,
    "reader_busy": Advice.TRY_LATER,
    "reader_failed": Advice.TRY_LATER,
}
