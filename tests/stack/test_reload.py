"""The web server's reload, around an application that is quick enough to meet every race."""

import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import psutil
import pytest
import urllib3

from sandbox.client import wait_for
from stack.home import SOURCE
from stack.ports import LOOPBACK, free_port, is_listening
from stack.supervisor import python

pytestmark = pytest.mark.slow

APPLICATION = """
def application(request, start_response):
    request["wsgi.input"].read()
    start_response("200 OK", [])
    return [b"{version}"]
"""


@pytest.fixture
def web(tmp_path):
    port, source, log = free_port(), tmp_path / "shop.py", tmp_path / "log"
    source.write_text(APPLICATION.format(version="first"))
    options = f"--host={LOOPBACK} --port={port} --workers=2 shop:application"
    environment = {"PYTHONPATH": f"{tmp_path}:{SOURCE}", "PYTHONDONTWRITEBYTECODE": "1"}
    command = python("stack.web", *options.split())
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stdout=output) as process,
    ):
        try:
            wait_for(lambda: is_listening(port), "the web server")
            process.port, process.source, process.log = port, source, log
            yield process
        finally:
            process.terminate()


def ask(line, **headers):
    return line.request("POST", "/", body=b"a tap", headers=headers).data.decode()


def line_to(web):
    return urllib3.HTTPConnectionPool(LOOPBACK, web.port, retries=False, timeout=30)


def test_a_reload_serves_the_new_code_and_drops_no_call_on_a_new_or_a_kept_connection(web):
    is_over = Event()

    def keep_asking(connection):
        line, answers = line_to(web), Counter()
        while not is_over.is_set():
            answers[ask(line, Connection=connection)] += 1
        return answers

    with ThreadPoolExecutor(8) as pool:
        clients = pool.map(keep_asking, ["close", "keep-alive"] * 4)
        try:
            for version in ("second", "third"):
                wait_for(lambda: len(psutil.Process(web.pid).children()) == 2, "both workers")
                old = psutil.Process(web.pid).children()
                web.source.write_text(APPLICATION.format(version=version))
                web.send_signal(signal.SIGHUP)
                wait_for(lambda old=old: not any(map(psutil.Process.is_running, old)), "their end")
        finally:
            is_over.set()

    for answers in clients:
        assert answers.keys() >= {"second", "third"}


def test_the_old_workers_stay_if_the_new_code_cannot_be_loaded(web):
    assert {ask(line_to(web)) for _ in range(20)} == {"first"}
    web.source.write_text("raise SystemExit")

    web.send_signal(signal.SIGHUP)
    wait_for(lambda: "the reload is abandoned" in web.log.read_text(), "the reload")

    assert {ask(line_to(web)) for _ in range(20)} == {"first"}
