"""PostgreSQL's write-ahead log. A position in it (an LSN) is a count of bytes."""

import os
import re
from pathlib import Path

# Both are initdb's defaults, which the private server has.
SEGMENT_SIZE = 16 * 2**20
PAGE_SIZE = 8192
SEGMENT_NAME = re.compile(r"[0-9A-F]{24}")
_ZEROS = bytes(2**16)


def parse(lsn: str) -> int:
    high, low = lsn.split("/")
    return int(high, 16) << 32 | int(low, 16)


def segment_start(position: int) -> int:
    return position - position % SEGMENT_SIZE


def segment_name(timeline: int, position: int) -> str:
    return f"{timeline:08X}{position >> 32:08X}{position % 2**32 // SEGMENT_SIZE:08X}"


def start_of(name: str) -> int:
    return (int(name[8:16], 16) << 32) + int(name[16:24], 16) * SEGMENT_SIZE


def history_name(timeline: int) -> str:
    return f"{timeline:08X}.history"


def read(file: Path, start: int, end: int) -> bytes:
    """The bytes between two positions of the segment that is in this file."""
    with file.open("rb") as segment:
        segment.seek(start % SEGMENT_SIZE)
        return segment.read(end - start)


def written_length(file: Path) -> int:
    """A segment's file is filled with zeros when it is made, and is then written from its start."""
    with file.open("rb", buffering=0) as segment:
        for offset in reversed(range(0, SEGMENT_SIZE, len(_ZEROS))):
            block = os.pread(segment.fileno(), len(_ZEROS), offset)
            if block != _ZEROS and (length := len(block.rstrip(b"\0"))):
                return offset + length
    return 0
