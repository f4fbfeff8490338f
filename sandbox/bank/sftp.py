"""SFTP for one acquirer and the operator's own bank, each under its name as the user.

Both remove what they collect, and take a file twice if they get it twice. They ignore a name
that begins with a dot, unless they are told to collect early.
"""

import asyncio
import json
import os
import secrets
from collections.abc import AsyncIterator, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import asyncssh
from aiohttp import web

from sandbox.bank.acquirers import Bank
from sandbox.bank.clearing import Clearing
from sandbox.bank.treasury import Treasury

COLLECT_EVERY_SECONDS = 0.1
TREASURY = "treasury"


class SftpSide:
    collects_early = False
    collected_early = 0

    def __init__(
        self, folder: Path, bank: Bank, clearing: Clearing, treasury: Treasury, *, secret: str
    ) -> None:
        self.bank, self.clearing, self.treasury, self.secret = bank, clearing, treasury, secret
        self.root, self.key_file = folder, folder / "host_key"
        self.collecting = asyncio.Lock()
        for user, name in product((bank.id, TREASURY), ("incoming", "receipts", "results")):
            (self.root / user / name).mkdir(parents=True, exist_ok=True)
        if not self.key_file.exists():
            key = asyncssh.generate_private_key("ssh-ed25519")
            key.write_public_key(self.key_file.with_suffix(".pub"))
            key.write_private_key(self.key_file)

    async def serve(self, port: int) -> AsyncIterator[None]:
        server = await asyncssh.listen(
            "127.0.0.1",
            port,
            server_host_keys=[self.key_file],
            server_factory=lambda: Door(self),
            sftp_factory=lambda channel: Folder(channel, self),
        )
        rounds = asyncio.create_task(self._collect_for_ever())
        yield
        rounds.cancel()
        server.close()

    async def configure(self, request: web.Request) -> web.Response:
        """POST /sftp: with `collects_early`, any upload is collected as soon as it is closed,
        whatever its name and even if it was cut short. The answer counts those so far."""
        match await request.json():
            case {"collects_early": bool(collects_early)}:
                self.collects_early = collects_early
                return web.json_response({"collected_early": self.collected_early})
        raise web.HTTPBadRequest

    async def collect(self) -> None:
        async with self.collecting:
            bank = self.bank
            for name, body in self._take_incoming(bank.id):
                file_id = Path(name).stem
                receipt = await self.clearing.take(bank, file_id, body, refuses_repeats=False)
                self._publish(f"{bank.id}/receipts/{file_id}.json", json.dumps(receipt).encode())
            for name in await self.clearing.ready(bank):
                self._publish(f"{bank.id}/results/{name}", await self.clearing.result(bank, name))
                await self.clearing.forget(bank, name)
            for name, body in self._take_incoming(TREASURY):
                for path, answer in self.treasury.take(name, body).items():
                    self._publish(f"{TREASURY}/{path}", answer)

    def _take_incoming(self, user: str) -> Iterator[tuple[str, bytes]]:
        for path in sorted((self.root / user / "incoming").glob("[!.]*")):
            yield path.name, path.read_bytes()
            path.unlink()

    async def _collect_for_ever(self) -> None:
        while True:
            await self.collect()
            await asyncio.sleep(COLLECT_EVERY_SECONDS)

    def _publish(self, name: str, body: bytes) -> None:
        scratch = self.root / ".scratch"
        scratch.write_bytes(body)
        scratch.replace(self.root / name)


class Door(asyncssh.SSHServer):
    def __init__(self, side: SftpSide) -> None:
        self.side = side

    async def begin_auth(self, username: str) -> bool:
        await self.side.collect()  # So that a visitor always sees the bank up to date.
        return True

    def password_auth_supported(self) -> bool:
        return True

    def validate_password(self, username: str, password: str) -> bool:
        is_open = username == TREASURY or (username, "up") == (
            self.side.bank.id,
            self.side.bank.mode,
        )
        return is_open and secrets.compare_digest(password.encode(), self.side.secret.encode())


class Folder(asyncssh.SFTPServer):
    """On a bad network, the line drops in an upload, or just before or after a rename."""

    def __init__(self, channel: asyncssh.SSHServerChannel[bytes], side: SftpSide) -> None:
        super().__init__(
            channel, chroot=os.fsencode(side.root / channel.get_extra_info("username"))
        )
        self.side, self.network = side, side.clearing.network
        self.uploads: dict[object, Path] = {}

    def open(self, path: bytes, pflags: int, attrs: asyncssh.SFTPAttrs) -> object:
        file_obj = super().open(path, pflags, attrs)
        if pflags & asyncssh.FXF_WRITE:
            self.uploads[file_obj] = Path(os.fsdecode(self.map_path(path)))
        return file_obj

    def close(self, file_obj: object) -> None:
        super().close(file_obj)
        upload = self.uploads.pop(file_obj, None)
        if upload and self.side.collects_early and upload.exists() and upload.stat().st_size:
            # `.{id}.{random}.tmp` is taken for the file of that id.
            upload.rename(upload.with_name(upload.name.removeprefix(".").removesuffix(".tmp")))
            self.side.collected_early += 1

    def write(self, file_obj: object, offset: int, data: bytes) -> Any:
        self._may_drop()
        return super().write(file_obj, offset, data)

    def rename(self, oldpath: bytes, newpath: bytes) -> None:
        self._may_drop()
        super().rename(oldpath, newpath)
        self._may_drop()

    def _may_drop(self) -> None:
        if self.network.has_bad_luck():
            self.connection.abort()
            raise asyncssh.SFTPConnectionLost("The line dropped.")
