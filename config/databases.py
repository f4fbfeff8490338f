"""Django's settings for a database, from a URL as libpq reads it. It may name several hosts."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured
from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

OWN_SETTINGS = {
    "NAME": "dbname",
    "USER": "user",
    "PASSWORD": "password",
    "HOST": "host",
    "PORT": "port",
}


def from_url(url: str, *, variable: str, among_several: str, **defaults: Any) -> dict[str, Any]:
    """`among_several` is the `target_session_attrs` that picks one host, if the URL has none."""
    try:
        options = defaults | conninfo_to_dict(url)
    except ProgrammingError:  # Its message may quote the password.
        raise ImproperlyConfigured(f"{variable} must be a postgresql:// URL.") from None
    database = {setting: options.pop(name, "") for setting, name in OWN_SETTINGS.items()}
    if "," in database["HOST"]:
        options.setdefault("target_session_attrs", among_several)
    return {"ENGINE": "core.db.postgresql", **database, "OPTIONS": options}
