"""A bank's ISO 8583 side: its own reading of docs/reference/iso8583.md, behind mutual TLS."""

import asyncio
import re
import secrets
import sqlite3
import ssl
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import iso8583
import trustme
from iso8583 import specs

from sandbox.bank import cards
from sandbox.bank.acquirers import Bank
from sandbox.bank.counter import Counter, Document
from sandbox.bank.network import Network
from sandbox.bank.processors import clock
from sandbox.bank.quirks import Quirks

Fields = dict[str, str]

SPEC = specs.default | {"55": specs.default_ascii["55"] | {"max_len": 999}}
OPTIONS = {
    "network_id_field": 61,
    "payment_id_field": 62,
    "card_field": 63,
    "tip_field": 59,
    "constants": {"32": "400012"},
    "partial_constants": {"60": "PARTIAL"},
    "reversal_reasons": True,
}
"""What Till must be told of this host, besides its address."""
SCRIPT = re.compile(r"__(?P<acts>acts_and_)?says_(?P<code>\w\w)_to_(?P<type>\d{3})0")
"""In a token, it sets the code that answers one type of message, and its repeats."""
SIGNS_OFF = "__signs_off"
"""In a token, it makes the host sign off just before it answers the hold."""
APPROVES_HALF = re.compile(r"__approves_half_of_(?P<call>hold|increment|refund)")
"""In a token, it makes the host approve half of that call, although nobody has allowed that."""
APPROVALS = """
    CREATE TABLE IF NOT EXISTS iso_approvals (
        trace PRIMARY KEY, institution, rrn, approval_code, network_id
    ) WITHOUT ROWID
"""
FORMAT_ERROR, CANCELLED = "30", "17"
TYPES = {"010": "authorize", "020": "refund", "022": "capture", "042": "cancel"}
ECHOED = ("3", "4", "7", "11", "37", "41", "42", "49", "70")
CODES = {
    "already_captured": "94",
    "authentication_required": "70",
    "card_closed": "46",
    "insufficient_funds": "51",
    "invalid_token": "14",
    "no_such_hold": "25",
    "stolen_card": "43",
}


class IsoSide:
    def __init__(
        self, folder: Path, bank: Bank, books: sqlite3.Connection, network: Network
    ) -> None:
        self.folder, self.bank, self.books, self.network = folder, bank, books, network
        self.quirks = Quirks()
        self.lines: set[asyncio.StreamWriter] = set()
        self.signed_on: set[asyncio.StreamWriter] = set()
        self.work: set[asyncio.Task[None]] = set()
        books.execute(APPROVALS)

    async def serve(self, port: int) -> AsyncIterator[None]:
        server = await asyncio.start_server(self._talk, "127.0.0.1", port, ssl=self._tls())
        yield
        server.close()
        for line in self.lines:
            line.transport.abort()

    def _tls(self) -> ssl.SSLContext:
        if not (self.folder / "ca.pem").exists():
            authority = trustme.CA()
            for name in ("server", "client"):
                pem = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
                pem.write_to_path(self.folder / f"{name}.pem")
            authority.cert_pem.write_to_path(self.folder / "ca.pem")
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=self.folder / "ca.pem")
        context.load_cert_chain(self.folder / "server.pem")
        context.verify_mode = ssl.CERT_REQUIRED
        return context

    async def _talk(self, reader: asyncio.StreamReader, line: asyncio.StreamWriter) -> None:
        self.lines.add(line)
        with suppress(EOFError, OSError, iso8583.DecodeError):
            while True:
                frame = await reader.readexactly(int.from_bytes(await reader.readexactly(2)))
                request = iso8583.decode(frame, SPEC)[0]
                if request["t"] == "0810":
                    continue
                if request.get("70") == "001":
                    self.signed_on.add(line)
                    _reply(line, request, {"39": "00"})
                elif line not in self.signed_on or self.bank.mode == "down":
                    _reply(line, request, {"39": "90"})
                elif self.bank.mode == "up":
                    self.work.add(task := asyncio.create_task(self._carry(line, request)))
                    task.add_done_callback(self.work.discard)
        self.lines.discard(line)
        self.signed_on.discard(line)
        line.transport.abort()

    async def _carry(self, line: asyncio.StreamWriter, request: Fields) -> None:
        fault, delay = self.network.luck()
        await asyncio.sleep(self.bank.latency_ms / 1000 + delay * (fault == "delay request"))
        fields = None if fault == "drop request" else await self._answer(request)
        await asyncio.sleep(delay * (fault == "delay reply"))
        if request["t"] == "0100" and SIGNS_OFF in request["48"]:
            self.signed_on.discard(line)
            _write(line, {"t": "0800", "7": request["7"], "11": request["11"], "70": "002"})
        if fault == "drop reply" and self.network.random.random() < 0.3:
            line.transport.abort()
        elif fields and fault != "drop reply":
            _reply(line, request, fields)

    async def _answer(self, request: Fields) -> Fields | None:
        if request["t"] == "0800":
            return {"39": "00"}
        if not self._names_its_hold_rightly(request):
            return {"39": FORMAT_ERROR}
        script = SCRIPT.search(request["48"])
        if not script or script["type"] != request["t"][:3]:
            return await self._decide(request)
        if script["acts"]:
            fields = await self._decide(request)
        else:
            fields = _card(cards.describe(request["48"]))
        return None if fields is None else fields | {"39": script["code"]}

    def _names_its_hold_rightly(self, request: Fields) -> bool:
        """Whatever a reversal says of an approved hold must be right. Only one that is due to a
        timeout may leave out what the approval said."""
        if not request["t"].startswith("042"):
            return True
        if "90" not in request:
            return False
        query = "SELECT * FROM iso_approvals WHERE trace = ?"
        hold = self.books.execute(query, [request["90"][:20]]).fetchone()
        if hold is None:
            return True
        approval = {"38": hold["approval_code"], "61": hold["network_id"]}
        required = approval.keys() if request.get("39") == CANCELLED else approval.keys() & request
        return (
            request["90"][20:31] == hold["institution"].zfill(11)
            and request["37"] == hold["rrn"]
            and all(request.get(number) == approval[number] for number in required)
        )

    async def _decide(self, request: Fields) -> Fields | None:
        call, halved = _call(request), APPROVES_HALF.search(request["48"])
        asked = call["amount"]
        if halved and halved["call"].replace("hold", "authorize") == call["type"]:
            call["amount"] //= 2
        part = call["amount"]
        answer = await self.quirks.answer(call, lambda: self._act(call))
        if answer is None:
            return None
        fields = {"55": answer.get("chip_data"), "38": answer.get("approval_code")}
        fields |= {"61": answer.get("network_id"), **_card(answer)}
        if answer["result"] != "approved":
            fields["39"] = "12" if call["type"] == "cancel" else CODES.get(answer["code"], "05")
        elif call["type"] == "authorize" and answer["amount"] < call["amount"]:
            fields |= {"39": "10", "4": f"{answer['amount']:012}"}
        elif part < asked:
            fields |= {"39": "10", "4": f"{part:012}"}
        else:
            fields["39"] = "00"
        return {number: value for number, value in fields.items() if value}

    def _act(self, call: Document) -> tuple[Document, bool]:
        counter = Counter(self.books, self.bank)
        if call["type"] == "cancel" and counter.take_back(call["hold_key"]):
            return {"result": "approved"}, True
        if call["type"] in ("increment", "capture", "refund"):
            query = "SELECT reference, amount FROM holds WHERE bank = ? AND key = ?"
            hold = self.books.execute(query, (self.bank.id, call["hold_key"])).fetchone()
            call["hold_ref"] = hold and hold["reference"]
            if hold and call["type"] == "increment":
                call["amount"] += hold["amount"]
        answer, is_new = counter.answer(call)
        if is_new and "approval_code" in answer:
            answer["network_id"] = call["network_id"]
            with self.books:
                self.books.execute(
                    "INSERT INTO iso_approvals"
                    " VALUES (:key, :institution, :reference, :approval_code, :network_id)",
                    call | answer,
                )
        return answer, is_new


def _call(request: Fields) -> Document:
    kind = TYPES[request["t"][:3]]
    trace = f"{request['t'][:3]}0{request['11']}{request['7']}"
    return {
        "type": "increment" if kind == "authorize" and "90" in request else kind,
        # Each reversal looks afresh, since its original may have arrived since the last one.
        "key": secrets.token_hex(8) if kind == "cancel" else trace,
        "hold_key": request.get("90", "")[:20],
        "is_inquiry": False,
        "reference": request["37"],
        "tip": int(request["59"]) if "59" in request else None,
        "stan": request["11"],
        "at": _transmission_time(request["7"]).isoformat(),
        "terminal_id": request.get("41"),
        "network_id": f"{secrets.randbelow(10**15):015}",
        "institution": request.get("32", ""),
        "amount": int(request["4"]),
        "currency": request["49"],
        "merchant_id": request["42"],
        "token": request["48"],
        "payment_id": request["62"],
        "allow_partial": request.get("60") == "PARTIAL",
        "chip_data": request.get("55"),
    }


def _transmission_time(text: str) -> datetime:
    """It has no year, so it is taken for the nearest such time."""
    now, times = datetime.fromtimestamp(clock.now(), UTC), []
    for year in range(now.year - 4, now.year + 2):
        with suppress(ValueError):  # 29 February.
            times.append(datetime.strptime(f"{year}{text}Z", "%Y%m%d%H%M%S%z"))
    return min(times, key=lambda at: abs(at - now), default=now)


def _card(card: Document) -> Fields:
    return {"63": f"{card['brand']} {card['last4']}"} if "brand" in card else {}


def _reply(line: asyncio.StreamWriter, request: Fields, fields: Fields) -> None:
    echoed = {number: request[number] for number in ECHOED if number in request}
    kind = f"{request['t'][:2]}{int(request['t'][2]) + 1}0"
    _write(line, {"t": kind, **echoed, **fields})


def _write(line: asyncio.StreamWriter, message: Fields) -> None:
    body = iso8583.encode(message, SPEC)[0]
    if not line.is_closing():
        line.write(len(body).to_bytes(2) + body)
