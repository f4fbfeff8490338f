"""After a restore: takes the stored files that the database has forgotten as sent.

Each then waits for its receipt, as any sent file does, and only a person can send it again.
"""

from datetime import date, datetime
from itertools import groupby
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import Max, Q, QuerySet

from acquirers.capabilities.payouts import reports_payouts
from acquirers.models import Acquirer
from acquirers.services import connector_for
from core.db.locks import Lock
from core.db.sql import execute
from core.files.storage import all_under, fetched, stored_sha256
from payments.models import Payment, Refund
from payments.queries import source_ids_in_books, unfiled_sales
from payments.services import (
    Caller,
    claim_refunds,
    claim_sales,
    payment_locked,
)
from settlement.batches import claims, lifecycle
from settlement.delivery import interventions
from settlement.delivery.forgotten_files import (
    ForgottenFile,
    displaced_parts,
    stored_files_not_in_books,
)
from settlement.models import (
    Batch,
    FileState,
    Filing,
    Line,
    Manifest,
    OutgoingFile,
    Part,
    ResultFile,
)
from settlement.models.outgoing import TOTALS
from settlement.results import intake
from settlement.results.matching import AWAITED, LINE_KINDS
from settlement.revisions import copies
from worklist.exceptions import resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.losses import Loss, by_restore, raise_loss

UNSENT = (FileState.WRITING, FileState.UPLOADED)


def rebuild_parts(acquirer: Acquirer, *, now: datetime) -> list[str]:
    """Opens transactions, once the books have all that can be proved of the files' lines. Gives the
    paths of the files that it took on."""
    stored, forgotten = set(all_under(acquirer.id)), stored_files_not_in_books(acquirer)
    displaced = displaced_parts(acquirer, stored)
    for model in (Part, Manifest):
        for file in model.objects.filter(batch__acquirer=acquirer, state__in=UNSENT):
            if file not in displaced and not was_stopped_before_leaving(file):
                take_as_sent(file, now=now)
    parts = [each for each in forgotten if each.is_part]
    _withdraw_younger_parts(acquirer, parts, now)
    with transaction.atomic(durable=True):
        Lock.NIGHT_PLAN.take()
        # A line that was refused and went out again belongs to the later of its two parts.
        for file_ in sorted(parts, key=lambda each: each.id, reverse=True):
            _claim_lines(acquirer, file_, now)
        made = [
            row
            for _, files in groupby(forgotten, lambda each: each.batch_id)
            for row in _rebuild_batch(acquirer, list(files), now)
        ]
    for row in made:
        take_as_sent(row, now=now)
    answers = ResultFile.objects.filter(acquirer=acquirer)
    read = answers.exclude(file_id__in=[each.id for each in parts]).values_list("path", flat=True)
    # A bank has let go of the results that Till fetched. One that lists its payouts is asked
    # for them again instead, which takes them in their order.
    is_listed = reports_payouts(acquirer) and connector_for(acquirer).payout_listing
    folder = f"{acquirer.id}/results/"
    results = [] if is_listed else sorted(p for p in stored - set(read) if p.startswith(folder))
    for path in results:
        with fetched(path) as content:
            intake.receive_result(acquirer, PurePosixPath(path).name, content, now=now)
    return [*sorted(each.path for each in forgotten), *results]


def was_stopped_before_leaving(file: OutgoingFile) -> bool:
    """It was stored, and then stopped as it was about to leave, for a file that the bank had."""
    is_stopped = (file.state, file.stopped_by) == (FileState.UPLOADED, ExceptionKind.UNKNOWN_FILE)
    return is_stopped and not file.may_have_left


def _withdraw_younger_parts(acquirer: Acquirer, parts: list[ForgottenFile], now: datetime) -> None:
    """They were made before the restore was noticed, and have not left."""
    unsent = Part.objects.filter(batch__acquirer=acquirer, state__in=UNSENT)
    unwritten = unsent.filter(state=FileState.WRITING)
    younger = list(filter(was_stopped_before_leaving, unsent))
    if parts:
        # Its id may sort before the forgotten ones, so a part that repeats their lines counts too.
        repeating = {each for file in parts for each in _parts_repeating(file, unwritten)}
        younger += unwritten.filter(Q(pk__gt=min(each.id for each in parts)) | Q(pk__in=repeating))
    decision = by_restore("Forgotten files come first.", now)
    for part in younger:
        interventions.lift_stop(part)
        interventions.withdraw(part, decision)


def take_as_sent(file: OutgoingFile, *, now: datetime) -> None:
    """Opens a transaction. Whatever was stored may have gone out in the time that is lost."""
    if file.state in UNSENT and file.path and (digest := stored_sha256(file.path)):
        with file.locked():
            file.sha256, file.sending_at = file.sha256 or digest, file.sending_at or now
            if file.state == FileState.WRITING:
                file.store()
                file.save()
            file.submitted_at = file.due_at = now
            file.submit()


def _parts_repeating(file: ForgottenFile, parts: QuerySet[Part]) -> set[str]:
    lines = file.lines()
    sales, ours = _sales_among(lines), Line.objects.filter(part__in=parts)
    rows = ours.values_list("part", "source_id", "merchant_id", "provider_ref", "amount")
    return {
        part_id
        for part_id, source_id, store, reference, amount in rows.iterator()
        if source_id in lines or (store, reference, str(amount)) in sales
    }


def _sales_among(lines: dict[str, list[str]]) -> dict[tuple[str, str, str], str]:
    """Their ids by store, bank reference and amount, since a register that repeated its key has
    made a lost sale again under a new id."""
    return {
        (row[2], row[3], str(int(row[4]))): row[1]
        for row in lines.values()
        if row[0] == Line.Kind.SALE
    }


def _retire_earlier_lines(file: ForgottenFile, ids: list[str], now: datetime) -> None:
    """In the time that is lost, a person sent these again. Nobody may do so once more."""
    decision = by_restore(f"It went out again in {file.path}.", now)
    unposted = Line.objects.filter(status__in=AWAITED, amount_posted=None, part_id__lt=file.id)
    for line in unposted.filter(source_id__any=ids).select_for_update(no_key=True):
        copies.mark_retired(line, now)
        line.save()
        resolve_exceptions(decision, subject_id=line.source_id, kind__in=LINE_KINDS)
        refund = Refund.objects.filter(pk=line.source_id).first()
        caller = Caller(merchant=line.merchant, name=decision.by)
        payment_id = refund.payment_id if refund else line.source_id
        with payment_locked(payment_id, caller, now) as locked:
            if refund:
                locked.send_refund_again(refund)
            else:
                locked.send_sale_again()


def _claim_lines(acquirer: Acquirer, file: ForgottenFile, now: datetime) -> None:
    lines = file.lines()
    sales = _sales_among(lines)
    again = unfiled_sales().filter(merchant_id__in={store for store, _, _ in sales})
    rows = again.values_list("pk", "merchant_id", "provider_ref", "amount_captured")
    for new_id, store, reference, amount in rows.iterator():
        old_id = sales.pop((store, str(reference), str(amount)), new_id)
        if old_id != new_id and not Payment.objects.filter(pk=old_id).exists():
            lines[new_id] = lines.pop(old_id)
    for stated, source_id in source_ids_in_books(acquirer, list(lines)).items():
        line = lines.pop(stated)
        if source_id:  # Otherwise staff have seen it, and given it up.
            lines[source_id] = line
    ids = list(lines)
    _retire_earlier_lines(file, ids, now)
    claim_sales(ids, part_id=file.id, waits=True)
    claim_refunds(ids, part_id=file.id, waits=True)
    for model in (Payment, Refund):
        for claimed in model.objects.filter(batch_part_id=file.id).values_list("pk", flat=True):
            del lines[claimed]
    if lines:
        detail = (
            f"{file.path} has {len(lines)} lines that the restored books lack, or have in "
            f"another part: {', '.join(list(lines)[:20])}."
        )
        # Not the part's own exception, which would end with its result.
        raise_loss(Loss.LINES, file.batch_id, detail, of=file.id, now=now)


def _rebuild_batch(
    acquirer: Acquirer, files: list[ForgottenFile], now: datetime
) -> list[OutgoingFile]:
    _, _, batch_id, day, currency, *_ = files[0].first_row
    key = {"acquirer": acquirer, "currency": currency, "business_date": date.fromisoformat(day)}
    same_day = Batch.objects.filter(**key)
    Filing.objects.filter(batch__in=same_day).delete()
    for earlier in same_day.filter(closed_at=None).exclude(pk=batch_id):
        lifecycle.close(earlier, now=now)
    number = same_day.aggregate(last=Max("number", default=0))["last"] + 1
    new = {**key, "number": number, "opened_at": now}
    batch, _ = Batch.objects.get_or_create(id=batch_id, defaults=new)
    made: list[OutgoingFile] = []
    parts = [file for file in files if file.is_part]
    # A part may turn up after the rest of its batch, which never reopens.
    home = Batch.objects.create(**new, needs_manifest=False) if parts and batch.closed_at else batch
    for file in [*parts, *(each for each in files if each not in parts)]:
        common = {"id": file.id, "path": file.path, "created_at": now}
        if file in parts:
            [totals] = execute(claims.FREEZE_LINES, {"part": file.id})
            numbers = [*map(int, file.first_row[5:]), *totals]
            fields = dict(zip(("shard", "number", *TOTALS), numbers, strict=True))
            made.append(Part.objects.create(**common, **fields, batch=home))
        else:  # Like a part, it counts only the lines that the books have.
            made.append(Manifest.objects.create(**common, **lifecycle.sums_of(batch), batch=batch))
            Batch.objects.filter(pk=batch.pk).update(needs_manifest=False)
    if not home.closed_at:
        lifecycle.close(home, now=now)
    return made
