"""Sends email without holding a database connection."""

from django.core.mail.backends import smtp
from django.db import connection


class EmailBackend(smtp.EmailBackend):
    """A mail server that hangs must not keep one of the few database connections."""

    def open(self) -> bool | None:
        if not connection.in_atomic_block:
            connection.close()
        return super().open()
