"""The tests' settings with no database, so that a target that needs one fails."""

from tests.settings import *  # noqa: F403

DATABASES = {"default": {"ENGINE": "django.db.backends.dummy"}}
