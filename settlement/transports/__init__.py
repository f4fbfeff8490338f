"""How the night's files reach an acquirer, and how its results come back."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from tempfile import TemporaryFile
from typing import IO

from core.db.sql import release_connection
from settlement.models import Channel
from settlement.transports import http, sftp
from settlement.transports.protocol import Transport


def connect(channel: Channel) -> AbstractContextManager[Transport]:
    """Forbids a transaction."""
    release_connection()
    return sftp.connect_by_sftp(channel) if channel.uses_sftp else http.connect(channel)


def collect_results(transport: Transport, receive: Callable[[str, IO[bytes]], object]) -> None:
    """A file that cannot be taken in holds up none behind it. Its error is raised at the end."""
    errors = []
    for name in transport.waiting_results():
        try:
            with TemporaryFile() as file:
                transport.download_result(name, file)
                receive(name, file)
            transport.forget_result(name)
        except Exception as error:  # noqa: BLE001
            errors.append(error)
    if errors:
        raise errors[0]
