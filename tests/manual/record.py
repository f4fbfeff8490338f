"""Writes real answers into the manual, wherever a printed one is stale or empty.

Start `./till demo` in a new data folder, and with the same TILL_HOME run
`.venv/bin/python -m tests.manual.record [PAGE...]`. Then read the diff, and the prose around it.
"""

import os
import sys
from pathlib import Path

from tests.manual.answers import as_printed, comparable
from tests.manual.examples import PAGES, run


def record(page: Path, *, home: Path) -> None:
    lines = page.read_text().splitlines(keepends=True)
    for example, output in reversed(run(page, home=home)):
        if (block := example.answer) is None:
            continue
        printed, language = block.content, block.info
        if not printed or comparable(printed, language) != comparable(output, language):
            start, end = block.map
            lines[start + 1 : end - 1] = [as_printed(output)]
    page.write_text("".join(lines))


if __name__ == "__main__":
    for each in [Path(name).absolute() for name in sys.argv[1:]] or PAGES:
        record(each, home=Path(os.environ["TILL_HOME"]).absolute())
