"""Takes in the whole of a request's body before anything acts on it.

Granian ends the stream of a body that was cut off just as it ends a whole one, and waits without
limit for one that has stalled. Django would pass on either as it stands.
"""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from core.api.problems import IncompleteRequest, LengthRequired, RequestTimeout, TooLarge

PIECE_BYTES = 2**16
CUT_OFF = "The body was cut off, and nothing was done. Send the request again."
NOT_A_WHOLE_OBJECT = (
    "A chunked body must be a whole JSON object, if only {}. Nothing was done. Send it again."
)

# A read cannot be interrupted, so another thread makes it. They are started as they are needed,
# and the limit is above the web server's threads, so that no read queues behind a stalled one.
_readers = ThreadPoolExecutor(4096, thread_name_prefix="body")


@contextmanager
def received(request: HttpRequest, *, most_bytes: int, is_json: bool) -> Iterator[None]:
    """Replace the request's stream with its whole body, or raise a problem."""
    stream, stated = request.META["wsgi.input"], request.META.get("CONTENT_LENGTH") or ""
    with SpooledTemporaryFile(settings.FILE_UPLOAD_MAX_MEMORY_SIZE) as body:
        if "HTTP_TRANSFER_ENCODING" in request.META:
            if not is_json:
                raise LengthRequired("A form needs a Content-Length.")
            _take_chunked(stream, body, most_bytes)
            request.META["CONTENT_LENGTH"] = str(body.tell())
        elif stated.isdecimal():
            _take_counted(stream, body, most_bytes, int(stated))
        body.seek(0)
        request._stream = body  # type: ignore[assignment]
        yield


def hang_up_after(response: HttpResponse) -> None:
    """Make Granian close the connection, which is all that ends the read of a stalled body.

    It waits for the rest of a body even after `Connection: close`. The one thing that makes it
    drop a connection is a response that falls short of its stated length.
    """
    response["Content-Length"] = len(response.content) + 1


def _take_counted(stream: IO[bytes], body: IO[bytes], most_bytes: int, length: int) -> None:
    _require_within(most_bytes, length)
    if _copy(stream, body, length) < length:
        raise IncompleteRequest(CUT_OFF)


def _take_chunked(stream: IO[bytes], body: IO[bytes], most_bytes: int) -> None:
    """The last chunk is hidden from us, so the body must show its own end, as an object does."""
    _require_within(most_bytes, _copy(stream, body, most_bytes + 1))
    body.seek(0)
    try:
        is_whole = isinstance(json.load(body), dict)
    except (ValueError, RecursionError):
        is_whole = False
    if not is_whole:
        raise IncompleteRequest(NOT_A_WHOLE_OBJECT)


def _copy(stream: IO[bytes], body: IO[bytes], length: int) -> int:
    """Copies this many bytes, or as many as come before the stream ends, and counts them."""
    while wanted := min(PIECE_BYTES, length - body.tell()):
        reading = _readers.submit(stream.read, wanted)
        try:
            piece = reading.result(settings.BODY_TIMEOUT.total_seconds())
        except TimeoutError:
            raise RequestTimeout("The body came too slowly, and nothing was done.") from None
        if not body.write(piece):
            break
    return body.tell()


def _require_within(most_bytes: int, length: int) -> None:
    if length > most_bytes:
        raise TooLarge(f"A body may have at most {most_bytes} bytes.")
