import tomllib
from importlib import metadata

from stack.home import SOURCE, is_checkout


def version() -> str:
    """`pyproject.toml` is its one source. A checkout is not installed, and so has no metadata."""
    if is_checkout():
        return str(tomllib.loads((SOURCE / "pyproject.toml").read_text())["project"]["version"])
    return metadata.version("till-payments")
