"""An acquirer fails a capture or refund that it had acknowledged, and may then remake it."""
