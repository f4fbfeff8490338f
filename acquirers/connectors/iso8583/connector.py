import asyncio
import threading
from collections.abc import Coroutine
from datetime import timedelta
from typing import Any, TypeVar

from iso8583 import EncodeError

from acquirers.connectors.iso8583 import messages
from acquirers.connectors.iso8583.dialect import Dialect
from acquirers.connectors.iso8583.link import Link
from acquirers.models import Acquirer
from acquirers.protocol import Answer, Call, CallType, Connector, Declined, NotSent, Unknown

T = TypeVar("T")
# When an acquirer's settings change, calls on its old link have this long to end.
RETIRE_SECONDS = 60

_loop = asyncio.new_event_loop()
threading.Thread(target=_loop.run_forever, name="iso8583", daemon=True).start()
_links: dict[str, tuple[dict[str, Any], Link]] = {}
_lock = threading.Lock()


class IsoConnector(Connector):
    traits = {"reverses": True}
    is_traced = True

    def __init__(self, acquirer: Acquirer) -> None:
        super().__init__(acquirer)
        self.link = _link_to(acquirer)

    def send(self, call: Call, *, deadline: timedelta) -> Answer:
        if call.is_inquiry:
            return Unknown("cannot_be_asked")
        dialect = self.link.dialect
        try:
            message = messages.request(call, dialect)
            reply = _wait(self.link.ask(message, seconds=deadline.total_seconds()))
        except EncodeError as error:
            reason = f"field_{error.field}_does_not_fit"
            is_the_cards = error.field in (str(dialect.token_field), "55")
            if call.type == CallType.AUTHORIZE and is_the_cards:
                return Declined(code="invalid_token", raw_code=reason)
            return NotSent(reason)
        return messages.read(call, reply, dialect) if isinstance(reply, dict) else reply

    def store_code(self, merchant_id: str) -> str:
        return messages.store_code(merchant_id, self.link.dialect)

    def terminal_code(self, terminal_id: str) -> str:
        return messages.terminal_code(terminal_id, self.link.dialect)

    def find_fault(self, *, deadline: timedelta) -> str | None:
        return _wait(self.link.find_fault(seconds=deadline.total_seconds()))


def _link_to(acquirer: Acquirer) -> Link:
    with _lock:
        options, old = _links.get(acquirer.id, ({}, None))
        if old and (options, old.tls) == (acquirer.options, acquirer.tls_context()):
            return old
        link = Link(Dialect.read(acquirer.options), acquirer.tls_context())
        _links[acquirer.id] = dict(acquirer.options), link
    if old:
        _loop.call_soon_threadsafe(_loop.call_later, RETIRE_SECONDS, old.close)
    return link


def _wait(work: Coroutine[Any, Any, T]) -> T:
    return asyncio.run_coroutine_threadsafe(work, _loop).result()
