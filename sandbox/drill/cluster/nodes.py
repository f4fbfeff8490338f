"""Three database nodes, run from the files in deploy/cluster, each on a loopback address."""

import os
import secrets
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import psutil
import trustme
import urllib3
from urllib3.exceptions import HTTPError

import progress
from stack.console import StartupError
from stack.home import SOURCE, is_checkout
from stack.ports import LOOPBACK, free_port
from stack.postgres import postgres_account, processes_in
from stack.programs import Bundle, program
from stack.supervisor import Supervisor

# The wheel has them beside this module.
FILES = SOURCE / "deploy" / "cluster" if is_checkout() else Path(__file__).with_name("files")
# Patroni gets a Python of its own, since the user that it runs as may be unable to read Till's.
PATRONI = Bundle(
    title="Patroni and etcd",
    folder_name="patroni-4.1-etcd-3",
    packages=("etcd 3.*", "python 3.13.*", "pip"),
    requirements=FILES / "requirements.txt",
)
# Not 127.0.0.1, which Patroni would call localhost, a name that its certificate lacks.
ADDRESSES = ("127.0.0.11", "127.0.0.12", "127.0.0.13")
PORTS = ("POSTGRES_PORT", "API_PORT", "CLIENT_PORT", "PEER_PORT")
PASSWORDS = ("SUPERUSER_PASSWORD", "REPLICATION_PASSWORD", "API_PASSWORD", "TILL_PASSWORD")
PROGRAMS = ("etcd", "patroni")
START_TIMEOUT_SECONDS = 180


class Node:
    def __init__(self, address: str, folder: Path) -> None:
        self.address, self.folder, self.data = address, folder, folder / "postgres"
        self.script = folder.parent / "files" / "node"
        environment = {"PATH": os.defpath, "HOME": str(folder)}
        self.supervisor = Supervisor(
            logs=folder, environment=environment, account=postgres_account()
        )

    def start(self) -> None:
        """Those of its programs that are not running. Only the main thread may call it."""
        for name in PROGRAMS:
            if (child := self.supervisor.children.get(name)) is None or child.is_gone:
                self.supervisor.start(name, ["sh", self.script, name])

    def run(self, *command: str) -> str:
        """As an operator would, such as `patronictl list`."""
        output: str = subprocess.check_output(
            ["sh", self.script, *command],
            cwd=self.folder,
            env=self.supervisor.environment,
            text=True,
            **postgres_account(),
        )
        return output

    def postgres(self) -> list[psutil.Process]:
        """The server and its sessions, oldest first. Patroni detaches them from itself."""
        ours = processes_in(self.data)
        return sorted(ours, key=lambda each: (each.info["create_time"], each.pid))

    def patroni(self) -> psutil.Process:
        return psutil.Process(self.supervisor.children["patroni"].process.pid)

    def kill(self, name: str) -> None:
        self.supervisor.children[name].kill()

    def kill_postgres(self) -> None:
        self._signal_postgres(signal.SIGKILL)

    def remove(self) -> None:
        for child in self.supervisor.children.values():
            child.kill()
        # Unlike SIGKILL, SIGQUIT lets the server give back its shared memory.
        psutil.wait_procs(self._signal_postgres(signal.SIGCONT, signal.SIGQUIT), timeout=5)
        self.kill_postgres()

    def _signal_postgres(self, *numbers: signal.Signals) -> list[psutil.Process]:
        for process in (processes := self.postgres()):
            with suppress(psutil.NoSuchProcess):
                for number in numbers:
                    process.send_signal(number)
        return processes


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.authority = folder / "ca.pem"
        programs = (program("patroni", PATRONI).parent, program("postgres").parent)
        self.values = {
            "NODES": " ".join(ADDRESSES),
            "PATH": os.pathsep.join([*map(str, programs), os.defpath]),
            **{name: str(free_port()) for name in PORTS},
            **{name: secrets.token_hex(24) for name in PASSWORDS},
        }
        self.nodes = [Node(address, folder / address) for address in ADDRESSES]
        self._furnish(folder)
        self.api = urllib3.PoolManager(ca_certs=str(self.authority), retries=False, timeout=1)

    @property
    def url(self) -> str:
        """The owner's, as docs/guides/run-a-cluster.md writes it."""
        hosts = ",".join(f"{each}:{self.values['POSTGRES_PORT']}" for each in ADDRESSES)
        options = "target_session_attrs=read-write&sslmode=verify-full"
        options += f"&sslrootcert={quote(str(self.authority))}"
        return f"postgresql://till:{self.values['TILL_PASSWORD']}@{hosts}/till?{options}"

    def primary(self) -> Node | None:
        return next((node for node in self.nodes if self._is(node, "primary")), None)

    def is_whole(self) -> bool:
        """Whether there is a primary, and both other nodes are fit to take its place."""
        primary = self.primary()
        others = (node for node in self.nodes if node is not primary)
        return bool(primary) and all(self._is(node, "synchronous") for node in others)

    def wait_until_whole(self) -> None:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while not self.is_whole():
            for node in self.nodes:
                for name, child in node.supervisor.children.items():
                    if child.process.poll() is not None or time.monotonic() > deadline:
                        log = (node.folder / f"{name}.log").read_text()
                        raise StartupError(f"The cluster did not form. {name} said: {log[-2000:]}")
            time.sleep(0.25)

    def _is(self, node: Node, role: str) -> bool:
        """Asks one of its Patroni's health checks."""
        with suppress(HTTPError):
            url = f"https://{node.address}:{self.values['API_PORT']}/{role}"
            return self.api.request("GET", url).status == 200
        return False

    def _furnish(self, folder: Path) -> None:
        shutil.copytree(FILES, folder / "files")
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.authority)
        for node in self.nodes:
            node.folder.mkdir()
            shutil.copy(self.authority, node.folder)
            identity = node.folder / "node.pem"
            # etcd checks where a peer's connection comes from, which here is the same for all.
            certificate = authority.issue_cert(node.address, LOOPBACK)
            certificate.private_key_and_cert_chain_pem.write_to_path(identity)
            identity.chmod(0o600)
            values = self.values | {"NODE": node.address}
            lines = (f"{name}={shlex.quote(value)}\n" for name, value in values.items())
            (node.folder / "node.env").write_text("".join(lines))
        if account := postgres_account():
            for path in (folder, *folder.rglob("*")):
                os.chown(path, account["user"], account["group"])


@contextmanager
def running() -> Iterator[Cluster]:
    """A new cluster that is whole. Its processes and its folder are gone afterwards."""
    with TemporaryDirectory(prefix="till-cluster-") as folder, ExitStack() as cleanup:
        cluster = Cluster(Path(folder).resolve())
        with progress.step("Starting three nodes of PostgreSQL, Patroni and etcd"):
            for node in cluster.nodes:
                cleanup.callback(node.remove)
                node.start()
            cluster.wait_until_whole()
        yield cluster
