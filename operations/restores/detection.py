"""Notices a restore that the database cannot: a disk's snapshot, or a copy of the whole machine.

Till keeps a pulse, in the database and among the stored files. If the files are ahead, the database
has gone back. If both have gone back together, all that shows is a silence since the last pulse, so
after any silence Till asks the banks whether they have heard from it meanwhile.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import chain

from django.db import transaction

from acquirers.capabilities.records import CannotList
from acquirers.models import Acquirer
from acquirers.services import list_records, skip_trace_numbers_of
from core import witness
from core.clock import CLOCKS_AGREE_WITHIN
from core.db import restores
from funding.models import PayoutBank
from funding.queries import received_payout_files_not_in_books, stored_payout_files_not_in_books
from operations.models import Pulse
from operations.restores import gaps
from payments.queries import first_forgotten
from settlement.queries import (
    is_part_id,
    received_files_not_in_books,
    stored_files_not_in_books,
    takes_files,
)
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

logger = logging.getLogger(__name__)

# A pulse is due each minute.
SILENCE = timedelta(seconds=150)


def look_for_a_gap(*, now: datetime, is_start: bool = False) -> None:
    """Opens transactions, while Till is not paused. It pauses Till if it finds one."""
    if proof := _beat(now, is_start) or _ask_the_banks(now):
        restores.pause(by="till", reason=proof)


def _beat(now: datetime, is_start: bool) -> str | None:
    witnessed = witness.last_pulse()  # First, since another process may be about to beat.
    with transaction.atomic(durable=True):
        first = {"number": 0, "beat_at": lambda: gaps.last_known_time() or now}
        pulse, _ = Pulse.objects.select_for_update().get_or_create(pk=1, defaults=first)
        if witnessed > pulse.number:
            return "The stored files are newer than the database."
        if is_start or abs(now - pulse.beat_at) > SILENCE:
            began_at = min(now, pulse.beat_at).isoformat()
            pulse.silences = dict.fromkeys(_banks(), began_at) | pulse.silences
            skip_trace_numbers_of(now - pulse.beat_at)
        pulse.number, pulse.beat_at = pulse.number + 1, now
        pulse.save()
    try:
        witness.store_waiting()
        witness.store_pulse(pulse.number)
    except Exception:  # A full disk must not keep Till from starting, or from asking the banks.
        logger.exception("The witness could not be written.")
    return None


def _ask_the_banks(now: datetime) -> str | None:
    """After a silence, or once a file has been stopped as it was about to leave. A bank that does
    not answer is asked again at each pulse."""
    silences = Pulse.objects.get().silences
    stops = WorkException.objects.filter(kind=ExceptionKind.UNKNOWN_FILE, resolved_at=None)
    is_stopped, unanswered = stops.exists(), set()
    for name, ask in (_banks() if silences or is_stopped else {}).items():
        if name not in silences and not is_stopped:
            continue
        try:
            found = ask(datetime.fromisoformat(silences[name]) if name in silences else now)
        except Exception as error:  # One bank's fault must not keep Till from asking the others.
            is_usual = isinstance(error, OSError)
            logger.warning("%s could not be asked about a gap.", name, exc_info=not is_usual)
            unanswered.add(name)
        else:
            if found:
                return f"{name} has {found}, which the database lacks."
    if is_stopped and (stored := _forgotten_stored_file()):
        return f"{stored} is among the stored files, and the database lacks it."
    left = {name: since for name, since in silences.items() if name in unanswered}
    if left != silences:
        Pulse.objects.filter(silences=silences).update(silences=left)
    return None


def _banks() -> dict[str, Callable[[datetime], object]]:
    """Each with a question: what has it had from Till since then, that the books lack?"""
    acquirers = {each.id: partial(_ask_acquirer, each) for each in gaps.acquirers_in_use()}
    banks = PayoutBank.objects.all()
    return {**acquirers, **{f"The {each} payout bank": partial(_ask_bank, each) for each in banks}}


def _ask_acquirer(acquirer: Acquirer, since: datetime) -> object:
    with suppress(CannotList):
        records = list_records(acquirer, since=since - CLOCKS_AGREE_WITHIN)
        if last := gaps.latest():  # What an earlier gap has lost is no news.
            records = (each for each in records if each.occurred_at > last.noticed_at)
        if call := first_forgotten(acquirer, records):
            return call
    files = received_files_not_in_books(acquirer) if takes_files(acquirer) else []
    return next(filter(is_part_id, files), None)


def _ask_bank(bank: PayoutBank, since: datetime) -> str | None:
    return next(iter(received_payout_files_not_in_books(bank)), None)


def _forgotten_stored_file() -> str | None:
    parts = (
        file.path for each in gaps.acquirers_in_use() for file in stored_files_not_in_books(each)
    )
    return next(chain(parts, stored_payout_files_not_in_books()), None)
