"""What other apps may ask about corrections."""

from corrections.deposits import in_deposit

__all__ = ["in_deposit"]
