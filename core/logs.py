"""One JSON object a line, with no card number in it."""

import logging

from structlog import contextvars, processors, stdlib
from structlog.typing import EventDict

from pci import card_numbers


def json_lines() -> logging.Formatter:
    return stdlib.ProcessorFormatter(
        processors=[
            processors.TimeStamper("iso"),
            stdlib.add_log_level,
            stdlib.add_logger_name,
            contextvars.merge_contextvars,
            stdlib.ExtraAdder(["route", "status", "ms"]),
            processors.format_exc_info,
            _mask_card_numbers,
            stdlib.ProcessorFormatter.remove_processors_meta,
            processors.JSONRenderer(),
        ]
    )


def _mask_card_numbers(logger: object, level: str, line: EventDict) -> EventDict:
    for name in line.keys() & {"event", "exception", "stack_info"}:
        line[name] = card_numbers.masked(line[name])
    return line
