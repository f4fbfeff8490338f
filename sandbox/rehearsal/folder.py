"""The sandbox's own folder. It keeps the ports and the secret, so what was entered stays right."""

import fcntl
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from stack.console import StartupError
from stack.home import SANDBOX_FILE, Home, write_private
from stack.ports import LOOPBACK, free_port, require_free

PORTS = ("http_port", "sftp_port", "iso_port")


@dataclass(frozen=True, kw_only=True)
class Folder:
    path: Path
    secret: str
    http_port: int
    sftp_port: int
    iso_port: int

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.http_port}"

    @property
    def banks(self) -> Path:
        """Their books, files, keys and certificates."""
        return self.path / "banks"


@contextmanager
def opened(path: Path) -> Iterator[Folder]:
    """Makes it if need be, and keeps any other sandbox out of it."""
    if Home.is_at(path):
        raise StartupError(f"{path} is one of Till's data folders; give another --folder.")
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (path / "sandbox.lock").open("a")
    except OSError as error:
        raise StartupError(
            f"{path} cannot be used ({error.strerror}); give another --folder."
        ) from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StartupError(f"The sandbox is already running on {path}.") from None
        yield _read(path)


def _read(path: Path) -> Folder:
    file = path / SANDBOX_FILE
    if not file.exists():
        chosen = {"secret": secrets.token_hex(24), **{name: free_port() for name in PORTS}}
        write_private(file, json.dumps(chosen, indent=2))
    kept = json.loads(file.read_text())
    for name in PORTS:
        try:
            require_free(LOOPBACK, kept[name])
        except StartupError:
            raise StartupError(
                f"Port {kept[name]} is in use. Free it, or change {name} in {file} and then in "
                "the back office."
            ) from None
    return Folder(path=path, **kept)
