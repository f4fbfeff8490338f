"""The lock under which an acquirer's answers are posted. It comes before any line or payment."""

from core.db.sql import lock_name


def lock_answers(part_or_acquirer_id: str) -> None:
    """Requires a transaction. The results of one part take turns, under that part's id. So does
    whatever follows the reports of an acquirer that settles by itself, under the acquirer's."""
    lock_name(f"answers to {part_or_acquirer_id}")
