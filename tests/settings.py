"""The demo's settings, on a data folder that lasts for one test run."""

import os
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from stack.home import Home

_folder = TemporaryDirectory(prefix="till-tests-")
HOME = Home(Path(_folder.name), demo=True)
os.environ.update({k: v for k, v in HOME.environment().items() if k.startswith("TILL_")})

from sandbox.settings import *  # noqa: E402, F403

BANK_DEADLINE = timedelta(seconds=5)
LOGGING["loggers"]["till.requests"]["level"] = "WARNING"  # noqa: F405
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Each test client would otherwise begin by listing every static file.
WHITENOISE_AUTOREFRESH = True
