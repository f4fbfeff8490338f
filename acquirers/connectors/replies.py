"""Reads an acquirer's HTTP reply, but never more of it than a real one could hold."""

from io import BytesIO

from urllib3 import BaseHTTPResponse, HTTPResponse
from urllib3.exceptions import HTTPError

# Once decompressed. The longest real replies are lists, such as a page of a payout's rows.
MOST_BYTES = 8 * 2**20


class ReplyTooLarge(HTTPError):
    """Like a reply that breaks off, it proves nothing about the request."""


def read_whole(reply: BaseHTTPResponse) -> BaseHTTPResponse:
    """The same reply, in memory. It must have been asked for with `preload_content=False`."""
    body = bytearray()
    try:
        while block := reply.read(2**16, decode_content=True):
            body += block
            if len(body) > MOST_BYTES:
                reply.close()
                raise ReplyTooLarge(f"The reply has more than {MOST_BYTES} bytes.")
    finally:
        reply.release_conn()
    return HTTPResponse(
        BytesIO(body),
        headers=reply.headers,
        status=reply.status,
        decode_content=False,
        enforce_content_length=False,
    )
