"""Installs the programs that Till runs, from conda-forge, once per user."""

import asyncio
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import rattler
from rattler.exceptions import FetchRepoDataError, GatewayError, InstallerError, SolverError

import progress
from stack.console import StartupError
from stack.home import locked


@dataclass(frozen=True, kw_only=True)
class Bundle:
    """Programs that are installed together."""

    title: str
    folder_name: str
    packages: tuple[str, ...]
    requirements: Path | None = None
    """What pip then adds from PyPI, to the bundle's own Python."""
    remedy: str = "check the network"


SERVICES = Bundle(
    title="PostgreSQL and Valkey",
    folder_name="postgresql-18-valkey-9",
    # A data folder opens only under the major version of PostgreSQL that made it.
    packages=("postgresql 18.*", "valkey-server 9.*"),
    remedy="check the network, or set DATABASE_URL and BROKER_URL to use your own",
)


def program(name: str, bundle: Bundle = SERVICES) -> Path:
    """The path of one of the programs, which are downloaded if this is their first use."""
    # As root, PostgreSQL runs as `nobody`, who cannot look inside root's home.
    default = "/var/cache/till" if os.geteuid() == 0 else "~/.cache/till"
    parent = Path(os.environ.get("TILL_PROGRAMS") or default).expanduser().resolve()
    prefix = parent / bundle.folder_name
    if not (prefix / "installed").exists():
        umask = os.umask(0o022)
        try:
            parent.mkdir(parents=True, exist_ok=True)
            with locked(parent / "install.lock"):
                _install(bundle, prefix)
        except OSError as error:
            raise StartupError(
                f"{parent} cannot be used ({error.strerror}); set TILL_PROGRAMS to another folder."
            ) from error
        finally:
            os.umask(umask)
    return prefix / "bin" / name


def _install(bundle: Bundle, prefix: Path) -> None:
    if (prefix / "installed").exists():
        return
    shutil.rmtree(prefix, ignore_errors=True)
    failure = f"{bundle.title} could not be downloaded from {{}}; {bundle.remedy}."
    try:
        with (
            progress.step(f"Downloading {bundle.title}"),
            TemporaryDirectory(dir=prefix.parent) as cache,
        ):
            asyncio.run(_download(bundle.packages, prefix, Path(cache)))
            if bundle.requirements:
                pip = [str(prefix / "bin" / "python"), "-I", "-m", "pip", "install", "--no-deps"]
                subprocess.run([*pip, "-r", bundle.requirements], capture_output=True, check=True)
    except (FetchRepoDataError, GatewayError, InstallerError, SolverError) as error:
        raise StartupError(failure.format("conda-forge")) from error
    except subprocess.CalledProcessError as error:
        raise StartupError(failure.format("PyPI")) from error
    (prefix / "installed").touch()


async def _download(packages: tuple[str, ...], prefix: Path, cache: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=cache),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache, show_progress=False)
