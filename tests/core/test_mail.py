import pytest
from django.core.mail import send_mail
from django.db import connection

from core.db.sql import execute
from stack.ports import free_port


def test_no_database_connection_is_held_while_a_mail_server_is_dialled(settings):
    settings.EMAIL_BACKEND = "core.mail.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    execute("SELECT 1")

    with pytest.raises(ConnectionRefusedError):
        send_mail("Subject", "Body", None, ["owner@shop.example"])

    assert connection.connection is None
