"""Where an acquirer hears disputes, and what evidence it takes."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import IO

from django.core.exceptions import ValidationError
from django.template.defaultfilters import pluralize

from acquirers.capabilities.disputes import Disputes, EvidenceLimits
from acquirers.capabilities.payouts import reports_payouts
from acquirers.models import Acquirer
from acquirers.services import connector_for
from core.api import problems

# Till's own, which an acquirer's can only narrow.
LIMITS = EvidenceLimits(
    total_bytes=5 * 2**20, most_files=5, extensions=("pdf", "png", "jpg", "jpeg")
)


def own_desk(acquirer: Acquirer) -> Disputes | None:
    """Its connector's. Without one, disputes go through `HttpDesk`."""
    try:
        return connector_for(acquirer).disputes
    except ValidationError:
        if reports_payouts(acquirer):
            raise
        return None  # A bank may take files and hear disputes before it is set up for calls.


def evidence_limits(acquirer: Acquirer) -> EvidenceLimits:
    with suppress(ValidationError):  # A store may answer while the acquirer's settings are wrong.
        if desk := own_desk(acquirer):
            theirs = desk.evidence_limits
            return EvidenceLimits(
                total_bytes=min(LIMITS.total_bytes, theirs.total_bytes),
                most_files=min(LIMITS.most_files, theirs.most_files),
                extensions=tuple(each for each in LIMITS.extensions if each in theirs.extensions),
            )
    return LIMITS


def limits_in_words(limits: EvidenceLimits) -> str:
    files = f"{limits.most_files} file{pluralize(limits.most_files)}"
    megabytes = f"{limits.total_bytes // 500_000 / 2:g}"  # Rounded down to a half.
    kinds = ", ".join(each.upper() for each in limits.extensions)
    return f"The bank takes at most {files} ({kinds}), of {megabytes} MB in all."


def check_evidence(acquirer: Acquirer, files: Mapping[str, IO[bytes]]) -> None:
    """Refuse now what the acquirer would refuse later, when the store may have run out of time."""
    limits = evidence_limits(acquirer)
    size = sum(file.seek(0, os.SEEK_END) for file in files.values())
    kinds = {name.rpartition(".")[2].lower() for name in files}
    if len(files) > limits.most_files or size > limits.total_bytes or kinds - {*limits.extensions}:
        raise problems.InvalidRequest({"": limits_in_words(limits)})
