"""The banks' own reading of docs/reference/settlement-files.md. It shares no code with Till's."""

import csv
from collections.abc import Sequence
from itertools import accumulate, pairwise

Posting = tuple[str, str, str, int, str]
"""A result's line: its kind, its id, its status, its amount and a reason."""

RECORDS = {
    "H": ("header", 32, 32, 8, 3, 5, 6),
    "S": ("sale", 32, 64, 64, 12, 12, 8),
    "R": ("refund", 32, 64, 64, 12, 12, 8),
    "T": ("trailer", 9, 18, 9, 18),
    "M": ("manifest", 32, 32, 8, 3, 6, 9, 18, 9, 18),
}
COLUMNS = {
    letter: (name, list(pairwise(accumulate(map(int, widths), initial=1))))
    for letter, (name, *widths) in RECORDS.items()
}


def is_fixed_width(body: bytes) -> bool:
    return body[:1].isupper()


def read(body: bytes) -> list[list[str]]:
    """Raises ValueError or LookupError."""
    lines = body.decode("ascii").splitlines()
    return list(map(_cut, lines) if is_fixed_width(body) else csv.reader(lines))


def _cut(line: str) -> list[str]:
    name, columns = COLUMNS[line[0]]
    if len(line) != columns[-1][1]:
        raise ValueError(line)
    return [str(name), *(line[start:end].strip() for start, end in columns)]


def write_result(
    file_id: str, sequence: int, postings: Sequence[Posting], *, is_final: bool, fixed_width: bool
) -> bytes:
    total, count = sum(posting[3] for posting in postings), len(postings)
    status = "final" if is_final else "partial"
    if fixed_width:
        rows = [
            f"H{file_id:64}{status:8}{sequence:09}",
            *(
                f"{k[0].upper()}{i:64}{s:8}{amount:012}{why:40}"
                for k, i, s, amount, why in postings
            ),
            f"T{count:09}{total:018}",
        ]
    else:
        rows = [
            "record,id,sequence,status,amount,count,reason",
            f"header,{file_id},{sequence},{status},,,",
            *(f"{k},{i},,{s},{amount},,{why}" for k, i, s, amount, why in postings),
            f"trailer,,,,{total},{count},",
        ]
    return "".join(f"{row}\n" for row in rows).encode()
