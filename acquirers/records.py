"""Gets an acquirer's records: by asking it, or from a report that staff have brought."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import IO

from acquirers.capabilities.payouts import reports_payouts
from acquirers.capabilities.records import CannotList, Record
from acquirers.connectors.http_records import HttpRecords
from acquirers.gateway.dispatch import connector_for
from acquirers.models import Acquirer
from acquirers.protocol import CallType
from acquirers.record_fields import NEEDED, currency_of, read_record
from core.dates import in_iso_order
from core.files.fields import fault_in
from core.files.tables import UnreadableFile, read_bank_table
from core.money import decimals, typed_amount

_THEIRS_BY_OURS = {
    CallType.AUTHORIZE: "auth authorise authorisation authorization authorised authorized hold",
    CallType.INCREMENT: "incremental",
    CallType.CAPTURE: "captured completion sale",
    CallType.CANCEL: "canceled cancelled void",
    CallType.REFUND: "refunded",
}
TYPES = {each: ours.value for ours, theirs in _THEIRS_BY_OURS.items() for each in theirs.split()}


@dataclass(frozen=True, kw_only=True)
class ReportStyle:
    """What staff say of a report, since its rows cannot."""

    has_minor_units: bool
    time_zone: tzinfo | None = None
    """Of the times that name none."""
    merchant_id: str | None = None
    """Of the rows that name none."""


def list_records(acquirer: Acquirer, *, since: datetime) -> Iterator[Record]:
    """Forbids a transaction. Raises CannotList or TryLater."""
    if own := connector_for(acquirer).records:
        return own.since(since)
    if acquirer.url and not reports_payouts(acquirer):
        return HttpRecords(acquirer).since(since)
    raise CannotList


def read_report(file: IO[bytes], style: ReportStyle) -> Iterator[Record]:
    """Raises UnreadableFile."""
    has_decimals, needs_decimals = False, False
    for line, cells in read_bank_table(file, NEEDED):
        try:
            yield (record := read_record(_in_tills_terms(cells, style)))
        except ValueError as fault:
            raise UnreadableFile(f"Line {line}: {fault}.") from None
        has_decimals |= not cells["amount"].removeprefix("-").isdecimal()
        needs_decimals |= decimals(record.currency) > 0 and not style.has_minor_units
    if needs_decimals and not has_decimals:
        raise UnreadableFile(
            "None of its amounts has decimals, so they may be in minor units. If they are not, "
            "write one of them in full, such as 7.00."
        )


def _in_tills_terms(cells: dict[str, str], style: ReportStyle) -> dict[str, object]:
    kind = cells.get("type", "").lower()
    fields: dict[str, object] = {**cells, "type": TYPES.get(kind, kind)}
    fields["merchant_id"] = cells.get("merchant_id") or style.merchant_id
    with suppress(ValueError):
        at = datetime.fromisoformat(in_iso_order(cells.get("at", "")).upper())
        if re.search("[0-9]:[0-9]", cells["at"]):  # A date alone could be any business day's.
            fields["at"] = at.replace(tzinfo=at.tzinfo or style.time_zone).isoformat()
    for name in ("amount", "tip"):
        # A report may write a refund as negative, and its type says so already.
        text = cells.get(name, "").removeprefix("-" if fields["type"] == CallType.REFUND else "")
        fields[name] = text
        if text and not style.has_minor_units:
            if (amount := typed_amount(text, currency := currency_of(cells))) is None:
                raise fault_in(cells, name, f"an amount in {currency}, such as 5.75")
            fields[name] = amount
    return fields
