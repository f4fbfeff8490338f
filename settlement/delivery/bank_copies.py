"""The bank's own word on which files it has, for a restore that has lost the stored ones too."""

import re
from contextlib import suppress
from datetime import date, datetime
from io import BytesIO, StringIO
from typing import IO, Any

from urllib3.exceptions import HTTPError

from acquirers.models import Acquirer
from acquirers.protocol import WORD
from acquirers.services import http_request
from core.db.sql import release_connection
from core.files.storage import DifferentFileStored, require_allowed_size, store_once
from core.refusals import Refusal
from settlement import transports
from settlement.formats import FORMATS
from settlement.models import Channel, FileState, Line, Manifest, OutgoingFile, Part
from settlement.transports.protocol import TIMEOUT_SECONDS, Stop, Transport, copy_result
from worklist.losses import Loss, losses, raise_loss

NOT_ITS_COPY = "It is not {}, as Till sent it. Ask the bank for the very file that it received."


def ids_not_in_books(
    transport: Transport, received: set[str], model: type[OutgoingFile]
) -> list[str]:
    """Of the files that the bank has, those of this kind that the books lack. One that it has
    refused moves no money, and one whose exception staff have closed is none of Till's.
    Forbids a transaction."""
    prefix: Any = model._meta.pk
    ids = {each for each in received if re.fullmatch(f"{prefix.prefix}_[0-9A-Z]{{26}}", each)}
    ids -= set(model._default_manager.filter(pk__any=ids).values_list("pk", flat=True))
    closed = losses().filter(subject_id__any=ids).exclude(resolved_at=None)
    ids -= set(closed.filter(is_resolved_by_till=False).values_list("subject_id", flat=True))
    release_connection()
    return [each for each in sorted(ids) if not _is_refused(transport, each)]


def received_files_not_in_books(acquirer: Acquirer) -> list[str]:
    """Its parts, and then its manifests. Forbids a transaction, and raises OSError."""
    with transports.connect(Channel.of(acquirer)) as transport:
        received = transport.received_files()
        return [
            each
            for model in (Part, Manifest)
            for each in ids_not_in_books(transport, received, model)
        ]


def is_part_id(file_id: str) -> bool:
    """A manifest moves no money, so it need not be recovered."""
    return file_id.startswith("part_")


def fetch_copies(acquirer: Acquirer, file_ids: list[str], *, now: datetime) -> None:
    """Opens transactions. A part of which the bank gives no copy goes before a person."""
    for file_id in file_ids:
        with suppress(OSError, HTTPError, Refusal):
            if copy := _ask_for_copy(acquirer, file_id):
                store_copy(acquirer, file_id, copy)
                continue
        if is_part_id(file_id):
            detail = (
                f"{acquirer} has received {file_id}, which is neither in the books nor among the "
                "stored files. Ask it for its copy, and upload that here. Without it, Till would "
                "file those sales and refunds again."
            )
            raise_loss(Loss.PART, file_id, detail, of=acquirer.id, now=now)


def store_copy(acquirer: Acquirer, file_id: str, file: IO[bytes]) -> None:
    """It is stored as Till wrote it, whatever an editor has done to its line ends."""
    require_allowed_size(file)
    lines = file.read().decode("utf-8-sig", errors="replace").splitlines()
    text = "".join(f"{line}\n" for line in lines if line.strip())
    extension = "csv" if text.startswith(("header,", "manifest,")) else "txt"
    try:
        _check(list(FORMATS[extension].read_back(StringIO(text))), file_id)
        copy = BytesIO(text.encode("ascii"))
    except (ValueError, LookupError):
        raise Refusal(NOT_ITS_COPY.format(file_id)) from None
    try:
        store_once(f"{acquirer.id}/recovered/{file_id}.{extension}", copy)
    except DifferentFileStored:
        raise Refusal("Another copy of it has been stored already.") from None


def ask_for_results_again(acquirer: Acquirer) -> None:
    """Forbids a transaction. The bank has let go of those that Till fetched in the gap. If it will
    not offer them again, each part's `result_late` tells staff to import them."""
    sent = (FileState.SUBMITTED, FileState.ACK_RECEIPT)
    parts = Part.objects.filter(batch__acquirer=acquirer, answered_at=None, state__in=sent)
    ids = list(parts.values_list("pk", flat=True)) if acquirer.url else []
    release_connection()
    with suppress(OSError, HTTPError):
        for each in ids:
            http_request(acquirer, "POST", f"files/{each}/results", timeout=TIMEOUT_SECONDS)


def _ask_for_copy(acquirer: Acquirer, file_id: str) -> IO[bytes] | None:
    if not acquirer.url:
        return None
    release_connection()
    path, copy = f"files/{file_id}/copy", BytesIO()
    with http_request(
        acquirer, "GET", path, timeout=TIMEOUT_SECONDS, preload_content=False
    ) as reply:
        if reply.status != 200:
            return None
        copy_result(reply, copy)
    copy.seek(0)
    return copy


def _check(rows: list[list[str]], file_id: str) -> None:
    """Raises ValueError or LookupError."""
    first, *rest = rows
    _, named, batch_id, day, currency, *numbers = first
    date.fromisoformat(day)
    is_sound = named == file_id and all(map(str.isdecimal, numbers))
    is_sound &= bool(re.fullmatch(r"\w{1,64} [A-Z]{3}", f"{batch_id} {currency}", re.ASCII))
    if first[0] == "header":
        *lines, trailer = rest
        amounts: dict[str, list[int]] = {kind: [] for kind in Line.Kind.values}
        for kind, source_id, store, reference, amount, tip, business_day in lines:
            date.fromisoformat(business_day)
            is_sound &= int(amount) > 0 and 0 <= int(tip) <= int(amount) and bool(reference)
            is_sound &= all(re.fullmatch(WORD, each) for each in (source_id, store))
            amounts[kind].append(int(amount))
        totals = [figure for each in amounts.values() for figure in (len(each), sum(each))]
        is_sound &= len(numbers) == 2 and [*map(int, trailer[1:])] == totals
    if not is_sound:
        raise ValueError


def _is_refused(transport: Transport, file_id: str) -> bool:
    try:
        transport.receipt(file_id)
    except Stop:
        return True
    return False
