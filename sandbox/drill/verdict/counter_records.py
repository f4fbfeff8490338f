"""What happened to one card, as the people at the counter know it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Told:
    captured: int = 0
    refunded: int = 0
    server_errors: int = 0
    requests_cut_off: int = 0
    is_unfinished: bool = False
    surprises: list[Any] = field(default_factory=list)
    """Answers that neither the script nor a fault explains."""
    may_be_captured: int = 0
    """A payment that the counter lost sight of, and that Till captures by itself."""
    late_failures: list[str] = field(default_factory=list)
    """The kind of exception that is due for each capture or refund that the acquirer has failed
    since. Those no longer count in `captured` and `refunded`."""
