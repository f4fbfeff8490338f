"""How Till and an acquirer prove to each other who they are."""

import ssl
from functools import lru_cache
from tempfile import NamedTemporaryFile

import urllib3


@lru_cache(maxsize=64)
def client_context(trusted: str, identity: str) -> ssl.SSLContext:
    """Both are PEM, and either may be empty. Raises SSLError or ValueError if one is unreadable."""
    context = ssl.create_default_context(cadata=trusted or None)
    if identity:
        with NamedTemporaryFile("w") as file:  # OpenSSL takes a key only from a file.
            file.write(identity)
            file.flush()
            context.load_cert_chain(file.name, password="")
    return context


@lru_cache(maxsize=64)
def pool_for(context: ssl.SSLContext) -> urllib3.PoolManager:
    """It never repeats a request: only the engine knows when that is safe."""
    return urllib3.PoolManager(maxsize=256, retries=False, ssl_context=context)
