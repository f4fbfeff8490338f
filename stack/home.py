"""The data folder. It holds either a demo or real data, never both."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp

from cryptography.fernet import Fernet

from stack.console import StartupError

SOURCE = Path(__file__).resolve().parent.parent
# Where Till runs on several machines, each is given these.
SHARED_KEYS = ("TILL_SECRET_KEY", "TILL_ENCRYPTION_KEYS", "TILL_INTERNAL_TOKEN")
# It marks the folder of `till sandbox`, which is no data folder.
SANDBOX_FILE = "sandbox.json"


def is_checkout() -> bool:
    return (SOURCE / "till").is_file()


def write_private(path: Path, content: str | bytes, *, owner: os.stat_result | None = None) -> None:
    """Replace a file in one durable step with one that only its owner can read."""
    descriptor, scratch = mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as file:
            if owner:
                os.fchown(descriptor, owner.st_uid, -1)
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(descriptor)
        Path(scratch).replace(path)
    finally:
        Path(scratch).unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def is_locked(path: Path) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


class Home:
    def __init__(self, path: Path, *, demo: bool | None = None) -> None:
        """Open the folder, making it if need be. With `demo`, refuse the other kind of folder."""
        self.path = path.expanduser().resolve()
        self.logs = self.path / "logs"
        mark, secrets_file = self.path / "DEMO", self.path / "secrets.json"
        try:
            if (self.path / SANDBOX_FILE).exists():
                raise StartupError(
                    f"{self.path} is the sandbox's; set TILL_HOME to another folder."
                )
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
        return _environment(self.path, self.secrets, is_demo=self.is_demo)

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


def borrowed_environment(path: Path) -> dict[str, str]:
    """Lets Django run without a data folder, on keys that last only as long as this process."""
    return _environment(path, _new_secrets(), is_demo=False)


def _environment(path: Path, keys: dict[str, str], *, is_demo: bool) -> dict[str, str]:
    return {
        **{name: value for name, value in keys.items() if name.startswith("TILL_")},
        **{name: value for name, value in os.environ.items() if value},
        "TILL_HOME": str(path),
        "DJANGO_SETTINGS_MODULE": "sandbox.settings" if is_demo else "config.settings",
    }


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
