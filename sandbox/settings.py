"""Settings for a Till that trades with the sandbox banks."""

from datetime import timedelta
from ipaddress import ip_network
from os import environ

from config.settings import *  # noqa: F403
from config.settings import WEBHOOK_ALLOWED_NETWORKS

BANK_DEADLINE = timedelta(seconds=float(environ.get("TILL_BANK_DEADLINE", 2)))
KEY_RATE = int(environ.get("TILL_KEY_RATE", 500))
NIGHT_POLL = timedelta(seconds=1)
NIGHT_LEASE = timedelta(seconds=8)
WEBHOOK_ALLOWED_NETWORKS += [ip_network("127.0.0.0/8"), ip_network("::1/128")]
ROOT_URLCONF = "sandbox.urls"
STAFF_NEED_SECOND_FACTOR = False
