"""Till's own keys, as a dump and the archive keep them."""

import json
from typing import Any

from stack.home import Home, write_private

ENCRYPTION_KEYS = "TILL_ENCRYPTION_KEYS"


def in_use(home: Home) -> dict[str, Any]:
    environment = home.environment()
    keys = {name: environment[name] for name in home.secrets if name.startswith("TILL_")}
    return {"is_demo": home.is_demo, "keys": keys}


def with_earlier(current: dict[str, Any], earlier: dict[str, Any] | None) -> dict[str, Any]:
    """A restore to a time before a rotation needs the encryption key of that time."""
    lists = [each["keys"][ENCRYPTION_KEYS] for each in (current, earlier) if each]
    every_key = ",".join(dict.fromkeys(",".join(lists).split(",")))
    return current | {"keys": current["keys"] | {ENCRYPTION_KEYS: every_key}}


def install(home: Home, saved: dict[str, Any]) -> None:
    home.secrets |= saved["keys"]
    write_private(home.path / "secrets.json", json.dumps(home.secrets, indent=2))
    if saved["is_demo"]:
        (home.path / "DEMO").touch()
        home.is_demo = True
