"""What other apps may do to disputes."""

from disputes.cases import accept_dispute, contest_dispute
from disputes.correspondence import hear_of_dispute
from disputes.restores import take_notices_again

__all__ = [
    "accept_dispute",
    "contest_dispute",
    "hear_of_dispute",
    "take_notices_again",
]
