"""Which dates Till takes from outside."""

import re

# Till adds days to a date and moves a time between zones, which fails near the calendar's ends.
YEARS = range(2000, 3000)


def in_iso_order(text: str) -> str:
    """A time as a spreadsheet may have saved it, for `fromisoformat`.

    Dots always put the day first. With slashes and the year last, either may be first.
    """
    day, _, time = text.partition(" ")
    if found := re.fullmatch(r"([0-9]{1,2})\.([0-9]{1,2})\.([0-9]{4})", day):
        day = f"{found[3]}-{found[2]:0>2}-{found[1]:0>2}"
    elif found := re.fullmatch(r"([0-9]{4})/([0-9]{1,2})/([0-9]{1,2})", day):
        day = f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}"
    return f"{day} {re.sub('^(?=[0-9]:)', '0', time)}".strip()
