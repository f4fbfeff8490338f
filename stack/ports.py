import errno
import secrets
import socket
from collections import deque
from contextlib import ExitStack, suppress

from stack.console import StartupError

LOOPBACK = "127.0.0.1"
# Below those that Linux gives to outgoing connections, which could take one before it is used.
CHOSEN_FROM = range(12_000, 32_000)
MOST_RESERVED = 100
_reservations = deque[socket.socket]()


def free_port() -> int:
    """A TCP port. This process holds the UDP port of that number, so that no other Till chooses it
    before it is in use."""
    if len(_reservations) == MOST_RESERVED:
        _reservations.popleft().close()
    while True:
        port = secrets.choice(CHOSEN_FROM)
        with suppress(OSError), socket.create_server((LOOPBACK, port)), ExitStack() as on_failure:
            reservation = on_failure.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            reservation.bind((LOOPBACK, port))
            on_failure.pop_all()
            _reservations.append(reservation)
            return port


def is_listening(port: int, host: str = LOOPBACK) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True


def require_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise StartupError(f"Port {port} is in use; set TILL_PORT to a free one.") from error
        raise StartupError(
            f"Till cannot listen on {host} port {port}; check TILL_HOST and TILL_PORT."
        ) from error
