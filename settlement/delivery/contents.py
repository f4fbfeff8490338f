"""What goes into each file. It comes from frozen rows alone, so a restart gives the same bytes."""

from collections import Counter
from collections.abc import Iterator
from io import TextIOWrapper
from typing import IO

from django.db import transaction

from settlement.batches import lifecycle
from settlement.formats import FORMATS
from settlement.formats.records import Row
from settlement.models import Line, Manifest, Part
from settlement.transports.protocol import Stop
from worklist.kinds import ExceptionKind

LINE_FIELDS = ("kind", "source_id", "merchant_id", "provider_ref", "amount", "tip", "business_date")
KIND, AMOUNT = map(LINE_FIELDS.index, ("kind", "amount"))


def render(file: Part | Manifest, into: IO[bytes]) -> None:
    text = TextIOWrapper(into, encoding="ascii", newline="")
    with transaction.atomic(durable=True):  # The lines stream through a cursor.
        FORMATS[file.format].write(_rows(file), text)
    text.detach()


def require_totals(*, stated: list[int], found: list[int]) -> None:
    """A file that disagrees with itself is never stored, and so never leaves."""
    if stated != found:
        detail = f"Its counts and totals are {stated}, but what it holds comes to {found}."
        raise Stop(ExceptionKind.OUT_OF_BALANCE, detail)


def _rows(file: Part | Manifest) -> Iterator[Row]:
    names = (file.id, file.batch_id, file.batch.business_date, file.batch.currency)
    if isinstance(file, Manifest):
        stated = [file.parts_count, *file.totals]
        require_totals(stated=stated, found=list(lifecycle.sums_of(file.batch).values()))
        yield ("manifest", *names, *stated)
        return
    yield ("header", *names, file.shard, file.number)
    counts, amounts = Counter[str](), Counter[str]()
    # Store by store, so that a chunk of the result makes a few journals rather than hundreds.
    lines = file.lines.order_by("merchant_id", "source_id")
    for line in lines.values_list(*LINE_FIELDS).iterator(10_000):
        counts[line[KIND]] += 1
        amounts[line[KIND]] += line[AMOUNT]
        yield line
    sale, refund = Line.Kind.SALE, Line.Kind.REFUND
    found = [counts[sale], amounts[sale], counts[refund], amounts[refund]]
    require_totals(stated=file.totals, found=found)
    yield ("trailer", *file.totals)
