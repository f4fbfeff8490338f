"""Tells a folder from a copy of it.

The seal is an empty file, with a note of its inode and of when that inode last changed. Renaming
the folder keeps both, and no tool that copies files can.
"""

import secrets
from contextlib import suppress
from pathlib import Path

from stack.home import write_private

NOTE = "seal"


def renew(folder: Path) -> None:
    """Each seal is a new file, so an older copy that is laid over the folder breaks it too."""
    seal = folder / f"{NOTE}.{secrets.token_hex(8)}"
    seal.touch()
    write_private(folder / NOTE, _describe(seal))
    for each in folder.glob(f"{NOTE}.*"):
        if each != seal:
            each.unlink()


def is_intact(folder: Path) -> bool:
    with suppress(FileNotFoundError):
        note = (folder / NOTE).read_text()
        return note == _describe(folder / note.partition(" ")[0])
    return False


def _describe(seal: Path) -> str:
    status = seal.stat()
    return f"{seal.name} {status.st_ino} {status.st_ctime_ns}"
