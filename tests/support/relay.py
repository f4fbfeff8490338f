"""A way to the test database that can stall as a frozen server does: it takes every byte, and
acts on none until it is continued."""

import socket
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Event, Thread
from unittest.mock import patch

from django.db import connection


class Relay(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Link)
        self.target, self.marks, self.is_whole_server = target, None, False
        self.is_frozen, self.continued, self.caught_up = False, Event(), Event()

    @classmethod
    @contextmanager
    def in_the_way(cls):
        where = connection.settings_dict
        with cls((where["HOST"], int(where["PORT"]))) as relay:
            Thread(target=relay.serve_forever, args=[0.01]).start()
            connection.close(), connection.close_pool()
            try:
                with patch.dict(where, HOST="127.0.0.1", PORT=relay.server_address[1]):
                    connection.ensure_connection()
                    yield relay
            finally:
                relay.continued.set()
                connection.close(), connection.close_pool()
                relay.shutdown()

    def stall_at(self, *marks, whole_server=False):
        """Stall the next connection whose message has all of these, or then every connection."""
        self.marks, self.is_whole_server = marks, whole_server

    def resume(self):
        """Returns once the server has dealt with the message that stalled."""
        self.is_frozen = False
        self.continued.set()
        assert self.caught_up.wait(10)


class _Link(BaseRequestHandler):
    def handle(self):
        relay, has_stalled = self.server, False
        with socket.create_connection(relay.target) as server, suppress(OSError):
            answers = Thread(target=self.pass_answers, args=[server], daemon=True)
            answers.start()
            with suppress(OSError):
                while data := self.request.recv(2**20):
                    if relay.marks and all(mark in data for mark in relay.marks):
                        relay.marks, relay.is_frozen = None, relay.is_whole_server
                        has_stalled = True
                    if has_stalled or relay.is_frozen:
                        relay.continued.wait()
                    server.sendall(data)
            server.shutdown(socket.SHUT_WR)
            answers.join()
        if has_stalled:
            relay.caught_up.set()

    def pass_answers(self, server):
        with suppress(OSError):
            while data := server.recv(2**20):
                with suppress(OSError):
                    self.request.sendall(data)
