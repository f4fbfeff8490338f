"""Installs PostgreSQL and Valkey from conda-forge, once per user."""

import asyncio
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import rattler
from rattler.exceptions import FetchRepoDataError, GatewayError, InstallerError, SolverError

import progress
from stack.console import StartupError
from stack.home import locked

# A data folder opens only under the major version of PostgreSQL that made it.
PACKAGES = ("postgresql 18.*", "valkey-server 9.*")
FOLDER_NAME = "postgresql-18-valkey-9"


def program(name: str) -> Path:
    """The path of one of the programs, which are downloaded if this is their first use."""
    # As root, PostgreSQL runs as `nobody`, who cannot look inside root's home.
    default = "/var/cache/till" if os.geteuid() == 0 else "~/.cache/till"
    parent = Path(os.environ.get("TILL_PROGRAMS") or default).expanduser().resolve()
    prefix = parent / FOLDER_NAME
    if not (prefix / "installed").exists():
        umask = os.umask(0o022)
        try:
            parent.mkdir(parents=True, exist_ok=True)
            with locked(parent / "install.lock"):
                _install(prefix)
        except OSError as error:
            raise StartupError(
                f"{parent} cannot be used ({error.strerror}); set TILL_PROGRAMS to another folder."
            ) from error
        finally:
            os.umask(umask)
    return prefix / "bin" / name


def _install(prefix: Path) -> None:
    if (prefix / "installed").exists():
        return
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        with (
            progress.step("Downloading PostgreSQL and Valkey"),
            TemporaryDirectory(dir=prefix.parent) as cache,
        ):
            asyncio.run(_download(prefix, Path(cache)))
    except (FetchRepoDataError, GatewayError, InstallerError, SolverError) as error:
        raise StartupError(
            "PostgreSQL and Valkey could not be downloaded from conda-forge; check the network, "
            "or set DATABASE_URL and BROKER_URL to use your own."
        ) from error
    (prefix / "installed").touch()


async def _download(prefix: Path, cache: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        PACKAGES,
        gateway=rattler.Gateway(cache_dir=cache),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache, show_progress=False)
