"""The hosts of a database whose URL names several, in the order in which to try them."""

from typing import Any, NamedTuple


class Host(NamedTuple):
    """Named as libpq's options are."""

    host: str
    hostaddr: str
    port: str


_last_used: dict[tuple[Host, ...], Host] = {}


def named_in(options: dict[str, Any]) -> tuple[Host, ...]:
    """As in libpq, one port may stand for all. It gives none unless there are several."""
    names, addresses, ports = (str(options.get(each) or "").split(",") for each in Host._fields)
    if (count := len(names)) == 1:
        return ()
    addresses, ports = (each * count if len(each) == 1 else each for each in (addresses, ports))
    return tuple(Host(*each) for each in zip(names, addresses, ports, strict=True))


def in_order(hosts: tuple[Host, ...]) -> list[Host]:
    """The last one used comes first, or each new connection might wait for a dead one."""
    return sorted(hosts, key=lambda each: each != _last_used.get(hosts))


def note_use(host: Host, *, among: tuple[Host, ...]) -> None:
    _last_used[among] = host
