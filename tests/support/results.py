"""A bank that a test speaks for."""

from io import BytesIO

from django.utils import timezone

from acquirers.models import Acquirer
from settlement.batches import claims, planner
from settlement.delivery import transmission
from settlement.models import Part
from settlement.results.imports import import_result

COLUMNS = "record,id,sequence,status,amount,count,reason,currency,closed_at"


def file_and_send(clock):
    """The night up to the receipt. The sandbox's own result is never fetched."""
    clock.advance(days=1)
    planner.plan(now=clock.now())
    while claims.claim_next_part(now=clock.now()) or transmission.send_next_part(now=clock.now()):
        pass
    return Part.objects.latest("pk")


def file_only(clock):
    """The night up to the claim. The part has not been written."""
    clock.advance(days=1)
    planner.plan(now=clock.now())
    while claims.claim_next_part(now=clock.now()):
        pass
    return Part.objects.latest("pk")


def line(record, amount, status="accepted"):
    """For a payment or a refund as the API shows it, or for any id."""
    if isinstance(record, str):
        return "sale", record, status, amount
    kind = "refund" if "refund_id" in record else "sale"
    return kind, record.get("refund_id") or record["payment_id"], status, amount


def result(file_id, *lines, sequence=1, status="final", report=","):
    rows = [
        COLUMNS,
        f"header,{file_id},{sequence},{status},,,,{report}",
        *(f"{kind},{source},,{verdict},{amount},,,," for kind, source, verdict, amount in lines),
        f"trailer,,,,{sum(each[3] for each in lines)},{len(lines)},,,",
    ]
    return "\n".join(rows) + "\n"


def with_header_fee(text, fee):
    columns, header, *rest = text.splitlines()
    rows = [f"{columns},fee_withheld", f"{header},{fee}", *(f"{each}," for each in rest)]
    return "\n".join(rows) + "\n"


def bring(text, acquirer="harbor", name="result.csv", dry_run=False):
    file = BytesIO(text.encode() if isinstance(text, str) else text)
    bank = Acquirer.objects.get(pk=acquirer)
    return import_result(bank, name, file, dry_run=dry_run, now=timezone.now())
