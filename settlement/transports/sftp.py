"""SFTP. The bank removes what it collects, and may act twice on a file that it gets twice.

Each upload has a temporary name of its own, which the bank should ignore, though some collect any
file as it is closed. The name is committed once it exists and before it holds a byte, so if it is
gone, the bank may have the file. Another upload begins only after Till has itself removed the last,
and a rename uses the name up. So no crash can deliver a file twice.
"""

import secrets
import shutil
import socket
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from stat import S_ISREG
from tempfile import NamedTemporaryFile
from typing import IO, Any
from urllib.parse import urlsplit

import paramiko

from core.db.sql import release_connection
from settlement.models.channel import SftpAccess
from settlement.transports.protocol import (
    OTHER_WAY,
    TIMEOUT_SECONDS,
    Receipt,
    Stop,
    Transport,
    TransportError,
    Vanished,
    copy_result,
    parse_receipt,
)
from worklist.kinds import ExceptionKind

MAX_RECEIPT_BYTES = 2**16


@contextmanager
def connect_by_sftp(access: SftpAccess) -> Iterator[Transport]:
    secret = access.sftp_secret  # It may have yet to be loaded.
    release_connection()
    url = urlsplit(access.sftp_url)
    key_type, key_text, *_ = access.sftp_host_key.split()
    host_key = paramiko.PKey.from_type_string(key_type, b64decode(key_text))
    address = (url.hostname, url.port or 22)
    try:
        with (
            socket.create_connection(address, timeout=10) as wire,
            closing(paramiko.Transport(wire)) as ssh,
        ):
            wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # The host key is compared before any credential is sent.
            ssh.connect(host_key, url.username or "", **_credential(secret))
            session = ssh.open_session(timeout=TIMEOUT_SECONDS)
            session.settimeout(TIMEOUT_SECONDS)
            session.invoke_subsystem("sftp")
            client = paramiko.SFTPClient(session)
            client.chdir(url.path or ".")
            yield SftpTransport(client)
    except (paramiko.SSHException, EOFError) as error:
        raise TransportError(f"SFTP failed: {error!r}") from error


def _credential(secret: str) -> dict[str, Any]:
    if not secret.startswith("-----BEGIN"):
        return {"password": secret}
    with NamedTemporaryFile("w") as file:  # Only from a path does paramiko read every kind of key.
        print(secret, file=file, flush=True)
        return {"pkey": paramiko.PKey.from_path(file.name)}


class SftpTransport:
    def __init__(self, client: paramiko.SFTPClient) -> None:
        self.client = client

    def stage(self, file_id: str, file: IO[bytes], begin: Callable[[str], None]) -> None:
        name = f".{file_id}.{secrets.token_hex(4)}.tmp"
        with self.client.open(f"incoming/{name}", "wb") as upload:
            try:
                begin(name)
            except Exception:
                self.client.remove(f"incoming/{name}")
                raise
            upload.set_pipelined()
            shutil.copyfileobj(file, upload)
        try:
            size = self.client.stat(f"incoming/{name}").st_size
        except FileNotFoundError:
            raise Vanished from None
        if size != file.tell():
            raise TransportError(f"The bank has {size} of the file's {file.tell()} bytes.")

    def unstage(self, name: str | None) -> None:
        if name is None:  # An upload whose name is not on record cannot be looked for.
            raise Vanished
        try:
            self.client.remove(f"incoming/{name}")
        except FileNotFoundError:
            raise Vanished from None

    def deliver(self, staged_as: str, name: str, file: IO[bytes]) -> None:
        if not staged_as.endswith(".tmp"):
            raise Stop(ExceptionKind.TRANSPORT_CHANGED, OTHER_WAY)
        # If it is gone, we have renamed it or the bank has purged it. Only a receipt can tell.
        with suppress(FileNotFoundError):
            self.client.stat(f"incoming/{staged_as}")
            self.client.rename(f"incoming/{staged_as}", f"incoming/{name}")

    def receipt(self, file_id: str) -> Receipt | None:
        try:
            with self.client.open(f"receipts/{file_id}.json") as file:
                return parse_receipt(file.read(MAX_RECEIPT_BYTES))
        except FileNotFoundError:
            return None

    def received_files(self) -> set[str]:
        """Those that wait to be collected, and then those that have a receipt."""
        names = []
        for folder in ("incoming", "receipts"):
            with suppress(FileNotFoundError, PermissionError):  # A bank may not let it be listed.
                names += self.client.listdir(folder)
        return {name.partition(".")[0] for name in names} - {""}

    def waiting_results(self) -> list[str]:
        entries = self.client.listdir_attr("results")
        names = (entry.filename for entry in entries if S_ISREG(entry.st_mode or 0))
        return sorted(name for name in names if not (name.startswith(".") or name.endswith(".tmp")))

    def download_result(self, name: str, into: IO[bytes]) -> None:
        with self.client.open(f"results/{name}") as file:
            copy_result(file, into)

    def forget_result(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.client.remove(f"results/{name}")
