"""A manual journal's posting key ends with the payment that it is about, if it is about one."""

from django.db.models import QuerySet

from ledger.kinds import JournalKind
from ledger.models import Journal


def key_for(correction_id: str, payment_id: str | None) -> str:
    return f"{JournalKind.MANUAL}:{correction_id}:{payment_id or ''}"


def payment_id_of(journal: Journal) -> str:
    """Empty if it is about none."""
    return journal.posting_key.rpartition(":")[2]


def journals_about(merchant_id: str | None, payment_id: str) -> QuerySet[Journal]:
    """This payment's manual journals that have not been reversed."""
    return _standing().filter(merchant=merchant_id, posting_key__endswith=f":{payment_id}")


def payments_named(merchant_ids: set[str]) -> set[str]:
    """The ids of the payments that these stores' unreversed manual journals are about."""
    return set(map(payment_id_of, _standing().filter(merchant__in=merchant_ids))) - {""}


def _standing() -> QuerySet[Journal]:
    return Journal.objects.filter(kind=JournalKind.MANUAL, reversed_by=None)
