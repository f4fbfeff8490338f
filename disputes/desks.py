"""Where an acquirer hears disputes, and what evidence it takes."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import IO

from django.core.exceptions import ValidationError

from acquirers.cases import Disputes, EvidenceLimits
from acquirers.connectors import connector_for
from acquirers.models import Acquirer
from acquirers.payouts import settles_within
from core import problems

USUAL_LIMITS = EvidenceLimits(
    total_bytes=5 * 2**20, most_files=5, extensions=("pdf", "png", "jpg", "jpeg")
)


def own_desk(acquirer: Acquirer) -> Disputes | None:
    """Its connector's. Without one, disputes go through `HttpDesk`."""
    try:
        return connector_for(acquirer).disputes
    except ValidationError:
        if settles_within(acquirer):
            raise
        return None  # A bank may take files and hear disputes before it is set up for calls.


def evidence_limits(acquirer: Acquirer) -> EvidenceLimits:
    with suppress(ValidationError):  # A store may answer while the acquirer's settings are wrong.
        if desk := own_desk(acquirer):
            return desk.evidence_limits
    return USUAL_LIMITS


def check_evidence(acquirer: Acquirer, files: Mapping[str, IO[bytes]]) -> None:
    """Refuse now what the acquirer would refuse later, when the store may have run out of time."""
    limits = evidence_limits(acquirer)
    size = sum(file.seek(0, os.SEEK_END) for file in files.values())
    if len(files) > limits.most_files or size > limits.total_bytes:
        megabytes = f"{limits.total_bytes // 100_000 / 10:g}"
        fault = f"The bank takes at most {limits.most_files} files, of {megabytes} MB in all."
        raise problems.InvalidRequest({"": fault})
    if any(name.rpartition(".")[2].lower() not in limits.extensions for name in files):
        kinds = ", ".join(each.upper() for each in limits.extensions)
        raise problems.InvalidRequest({"": f"The bank takes only these kinds of file: {kinds}."})
