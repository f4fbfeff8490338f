"""What other apps may ask about disputes."""

from disputes.desks import evidence_limits, limits_in_words
from disputes.review.plausibility import most_explained

__all__ = [
    "evidence_limits",
    "limits_in_words",
    "most_explained",
]
