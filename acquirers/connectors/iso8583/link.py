"""One process's connection to one host. It lives on an event loop, which callers' threads share."""

import asyncio
import logging
import ssl
import time
from contextlib import suppress
from datetime import UTC, datetime
from itertools import cycle

from iso8583 import DecodeError

from acquirers.connectors.iso8583.dialect import Dialect, Fields
from acquirers.connectors.iso8583.messages import transmission_time
from acquirers.protocol import NotSent, Unknown

logger = logging.getLogger(__name__)

SIGN_ON, ECHO = "001", "301"
# The host's own network management requests and advices, and the type that answers each.
ACKNOWLEDGEMENTS = {"0800": "0810", "0801": "0810", "0820": "0830", "0821": "0830"}
# Firewalls commonly forget a connection that has been idle for a minute.
ECHO_EVERY_SECONDS = 30.0
# For connecting and signing on, and for an echo.
PATIENCE_SECONDS = 5.0
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 0.1, 5.0


def _exchange_of(message: Fields) -> tuple[str, str, str]:
    """What a request, its repeats and its reply have in common."""
    kind = message["t"][:2]
    family = kind + ("advice" if message["t"][2] in "23" else "request")
    return family, "" if kind == "08" else message.get("41", ""), message.get("11", "")


class Connection:
    """Signed on, it carries many requests at once, until it ends or the host signs off."""

    def __init__(
        self, dialect: Dialect, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self.dialect, self.reader, self.writer = dialect, reader, writer
        self.waiting: dict[tuple[str, str, str], asyncio.Future[Fields | Unknown]] = {}
        self.is_in_doubt = asyncio.Event()
        self.is_signed_off = False
        self.stans = cycle(range(1, 1000))
        self.tasks = [asyncio.create_task(each) for each in (self._listen(), self._keep_alive())]

    @property
    def is_open(self) -> bool:
        return not self.writer.is_closing()

    @property
    def takes_calls(self) -> bool:
        return self.is_open and not self.is_signed_off

    async def ask(self, message: Fields, *, seconds: float) -> Fields | NotSent | Unknown:
        """Raises EncodeError, having sent nothing."""
        frame, exchange = self.dialect.frame(message), _exchange_of(message)
        if not self.takes_calls or exchange in self.waiting:
            return NotSent("busy")
        reply = self.waiting[exchange] = asyncio.get_running_loop().create_future()
        self.writer.write(frame)
        try:
            return await asyncio.wait_for(reply, seconds)
        except TimeoutError:
            self.is_in_doubt.set()
            return Unknown("no_answer")
        finally:
            del self.waiting[exchange]
            self._hang_up_if_done()

    async def manage(self, code: str, *, seconds: float) -> str | None:
        """Send a network management message, and give the response code if one comes."""
        sent = {"7": transmission_time(datetime.now(UTC)), "11": f"{next(self.stans):06}"}
        reply = await self.ask({"t": "0800", **sent, "70": code}, seconds=seconds)
        return reply.get("39") if isinstance(reply, dict) else None

    def close(self) -> None:
        self.writer.transport.abort()
        for task in self.tasks:
            task.cancel()
        for reply in self.waiting.values():
            if not reply.done():
                reply.set_result(Unknown("connection_lost"))

    def _hang_up_if_done(self) -> None:
        """After the host's sign-off, the answers that it still owes are worth waiting for."""
        if self.is_signed_off and self.is_open and not self.waiting:
            self.writer.close()  # Unlike `close`, this sends the acknowledgement first.

    async def _listen(self) -> None:
        try:
            with suppress(EOFError, OSError, ValueError):
                while True:
                    if frame := await self.dialect.read_frame(self.reader):
                        self._take(frame)
        finally:
            self.close()

    def _take(self, frame: bytes) -> None:
        try:
            message = self.dialect.decode(frame)
        except DecodeError as error:
            logger.warning("%s sent an unreadable field %s.", self.dialect.host, error.field)
            return
        is_reply = message["t"][2] in "13"
        reply = self.waiting.get(_exchange_of(message))
        if acknowledgement := ACKNOWLEDGEMENTS.get(message["t"]):
            self.writer.write(self.dialect.frame(message | {"t": acknowledgement, "39": "00"}))
            if message.get("70") in self.dialect.sign_off_codes:
                logger.warning("%s has signed off.", self.dialect.host)
                self.is_signed_off = True
                self._hang_up_if_done()
        elif is_reply and reply and not reply.done():
            reply.set_result(message)
        else:
            # Its request was reported unknown, so it is reversed or repeated whatever this says.
            logger.warning("A late %a for STAN %a was dropped.", message["t"], message.get("11"))

    async def _keep_alive(self) -> None:
        """An echo tells a slow issuer from a dead line, which TCP would take minutes to notice."""
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.is_in_doubt.wait(), ECHO_EVERY_SECONDS)
            self.is_in_doubt.clear()
            if self.is_signed_off:
                return None
            if await self.manage(ECHO, seconds=PATIENCE_SECONDS) is None:
                return self.close()


class Link:
    """Connects when there is something to send, and waits longer after each failure."""

    def __init__(self, dialect: Dialect, tls: ssl.SSLContext) -> None:
        self.dialect, self.tls = dialect, tls
        self.connection: Connection | None = None
        self.connecting: asyncio.Task[None] | None = None
        self.fault = ""
        self.wait_seconds, self.retry_at = FIRST_WAIT_SECONDS, 0.0

    async def ask(self, message: Fields, *, seconds: float) -> Fields | NotSent | Unknown:
        ends_at = time.monotonic() + seconds
        # Half of the time is kept for the answer: a message sent in vain must be reversed.
        if connection := await self._connected(seconds / 2):
            return await connection.ask(message, seconds=ends_at - time.monotonic())
        return NotSent("unreachable")

    async def find_fault(self, *, seconds: float) -> str | None:
        if not (connection := await self._connected(seconds)):
            return f"It cannot be reached: {self.fault}"
        code = await connection.manage(ECHO, seconds=seconds)
        return None if code == "00" else f"It answered the echo with {code or 'nothing'!a}."

    def close(self) -> None:
        if self.connection:
            self.connection.close()

    async def _connected(self, seconds: float) -> Connection | None:
        if not (self.connection and self.connection.takes_calls):
            if (
                not self.connecting or self.connecting.done()
            ) and time.monotonic() >= self.retry_at:
                self.connecting = asyncio.create_task(self._connect())
            assert self.connecting
            await asyncio.wait([self.connecting], timeout=seconds)
        return self.connection if self.connection and self.connection.takes_calls else None

    async def _connect(self) -> None:
        self.fault = "no answer"
        opening = asyncio.open_connection(self.dialect.host, self.dialect.port, ssl=self.tls)
        try:
            connection = Connection(
                self.dialect, *await asyncio.wait_for(opening, PATIENCE_SECONDS)
            )
        except (OSError, ValueError) as error:
            self.fault = str(error) or type(error).__name__
        else:
            code = await connection.manage(SIGN_ON, seconds=PATIENCE_SECONDS)
            if code == "00":
                self.connection, self.wait_seconds = connection, FIRST_WAIT_SECONDS
                return
            connection.close()
            self.fault = f"it answered the sign-on with {code or 'nothing'!a}."
        self.retry_at = time.monotonic() + self.wait_seconds
        self.wait_seconds = min(self.wait_seconds * 2, LONGEST_WAIT_SECONDS)
