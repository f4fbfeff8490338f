"""Changing bytes mostly breaks a file's syntax. This changes one whole value instead."""

import re

VALUE = re.compile(rb'"(?:[^"\\]|\\.)*"|[\w.+-]+(?::\d\d[\w.+-]*)*')
AWKWARD = [
    *("", "0", "-1", "1.5", "1e999", "1e-999", "NaN", "true", "null", "[]", "{}", "[[0]]", "\0"),
    *("9" * digits for digits in (9, 12, 13, 18, 19, 30, 5000)),
    *("0001-01-01", "9999-12-31", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00"),
    *("0001-01-02T00:00:00Z", "9999-12-30T00:00:00Z"),
    *("1969-12-31T00:00:00Z", "2026-02-30", "2026-06-02T22:00:00", "2026-W23-2", "260230"),
    *(
        r"\u0000",
        r"\ud800",
        "\u0663" * 14,
        "\u00b2",
        "\u0130",
        "\ufdfa",
        "=1+1",
        "4111111111111111",
    ),
    *("XXX", "JPY", "KWD", "CLP", "a" * 3000, "[" * 900 + "]" * 900, "[" * 5000),
]


def with_awkward_value(data, random):
    if not (values := list(VALUE.finditer(data))):
        return data
    old = random.choice(values)
    # A value from elsewhere in the input is often one that its parser knows.
    new = random.choice(values)[0] if random.random() < 0.2 else random.choice(AWKWARD).encode()
    if old[0].startswith(b'"') and not new.startswith(b'"') and random.random() < 0.6:
        new = b'"%b"' % new
    return data[: old.start()] + new + data[old.end() :]
