"""The data folder. It holds either a demo or real data, never both."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from cryptography.fernet import Fernet

from stack.console import StartupError

SOURCE = Path(__file__).resolve().parent.parent
# Where Till runs on several machines, each is given these.
SHARED_KEYS = ("TILL_SECRET_KEY", "TILL_ENCRYPTION_KEYS", "TILL_INTERNAL_TOKEN")


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step with one that only its owner can read."""
    with NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


class Home:
    def __init__(self, path: Path, *, demo: bool | None = None) -> None:
        """Open the folder, making it if need be. With `demo`, refuse the other kind of folder."""
        self.path = path.expanduser().resolve()
        self.logs = self.path / "logs"
        mark, secrets_file = self.path / "DEMO", self.path / "secrets.json"
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.logs.mkdir(mode=0o700, exist_ok=True)
            with locked(self.path / "setup.lock"):
                if not secrets_file.exists():
                    if demo:
                        mark.touch()
                    write_private(secrets_file, json.dumps(_new_secrets(), indent=2))
            self.secrets: dict[str, str] = json.loads(secrets_file.read_text())
        except OSError as error:
            raise _unusable(self.path, error) from error
        self.is_demo = mark.exists()
        if demo is not None and demo != self.is_demo:
            holds = "a demo" if self.is_demo else "real data"
            raise StartupError(f"{self.path} holds {holds}; set TILL_HOME to another folder.")

    @staticmethod
    def chosen(default_name: str = "data") -> Path:
        return Path(os.environ.get("TILL_HOME") or f"~/.till/{default_name}").expanduser().resolve()

    @staticmethod
    def is_at(path: Path) -> bool:
        try:
            return (path / "secrets.json").is_file()
        except OSError as error:
            raise _unusable(path, error) from error

    def environment(self) -> dict[str, str]:
        """What Django needs in order to run on this folder. The operator's own values win."""
        return {
            **{name: value for name, value in self.secrets.items() if name.startswith("TILL_")},
            **{name: value for name, value in os.environ.items() if value},
            "TILL_HOME": str(self.path),
            "DJANGO_SETTINGS_MODULE": "sandbox.settings" if self.is_demo else "config.settings",
        }

    @contextmanager
    def serving(self) -> Iterator[None]:
        with (self.path / "serving.lock").open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise StartupError(
                    f"Till is already running on {self.path}; stop it or set another TILL_HOME."
                ) from None
            yield


def _unusable(path: Path, error: OSError) -> StartupError:
    return StartupError(
        f"{path} cannot be used ({error.strerror}); set TILL_HOME to another folder."
    )


def _new_secrets() -> dict[str, str]:
    return {
        "TILL_SECRET_KEY": secrets.token_urlsafe(48),
        "TILL_ENCRYPTION_KEYS": Fernet.generate_key().decode(),
        "TILL_INTERNAL_TOKEN": "internal_" + secrets.token_urlsafe(32),
        "postgres_password": secrets.token_hex(24),
        "valkey_password": secrets.token_hex(24),
        "sandbox_secret": secrets.token_hex(24),
    }
