"""`till status`."""

import json
import os
import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from textwrap import indent
from typing import Any

import click

from stack import processes, survey
from stack.home import Home
from stack.survey import State, Survey

NOT_RUNNING, NEEDS_ATTENTION = 3, 4


class Overall(StrEnum):
    RUNNING = "running"
    PARTLY_RUNNING = "partly_running"
    STOPPED = "stopped"


PAUSED = (
    "It is paused after a restore: recovery, refunds, the night and payouts wait for "
    "`till reconcile_restore` and `till resume`."
)


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def status(as_json: bool) -> None:
    """Say what is running, what is late and what needs a person.

    It changes nothing in the books. A private database that is stopped runs while they are read.
    It looks at TILL_HOME, or at DATABASE_URL from another machine. With neither, it looks at
    ~/.till/data, or at the demo if there is only that.

    \b
    Exit status:
      0  Till is running, and nothing is late or waiting.
      1  There are no books to look at.
      3  Till or one of its components is stopped, or Till is paused after a restore.
      4  Till is running, but something is late or needs a person.
    """
    report = _report(survey.take(_folder()))
    print(json.dumps(report) if as_json else _in_words(report))
    if report["state"] != Overall.RUNNING or report["is_paused"] or report["unread_because"]:
        sys.exit(NOT_RUNNING)
    if report["late"] or report["needs_a_person"]:
        sys.exit(NEEDS_ATTENTION)


def _folder() -> Path:
    real, demo = Home.chosen(), Home.chosen("demo")
    has_only_a_demo = Home.is_at(demo) and not Home.is_at(real)
    return demo if has_only_a_demo and not os.environ.get("DATABASE_URL") else real


def _report(found: Survey) -> dict[str, Any]:
    own = {component.state for component in found.components if component.name in processes.NAMES}
    if not own & {State.RUNNING, State.STARTING}:
        state = Overall.STOPPED
    elif {component.state for component in found.components} & {State.STOPPED, State.STARTING}:
        state = Overall.PARTLY_RUNNING
    else:
        state = Overall.RUNNING

    def with_urls(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [each | {"page": found.url + each["page"]} for each in items]

    is_read = not found.unread_because
    return {
        "state": state,
        "is_paused": found.books.get("is_paused"),
        "folder": found.folder and str(found.folder),
        "components": list(map(asdict, found.components)),
        "late": [*_stalled(found), *with_urls(found.books["late"])] if is_read else None,
        "needs_a_person": with_urls(found.books["needs_a_person"]) if is_read else None,
        "unread_because": found.unread_because,
    }


def _stalled(found: Survey) -> list[dict[str, Any]]:
    items = []
    for queue in found.stalled_queues:
        seconds = found.books["seconds_since_work"].get(queue)
        since = "yet" if seconds is None else f"for {seconds // 60:,} minutes"
        detail = f"The {queue} queue has done no work {since}."
        items.append({"kind": "queue_stalled", "detail": detail, "page": None, "number": 1})
    return items


def _in_words(report: dict[str, Any]) -> str:
    headline = f"Till is {report['state'].replace('_', ' ')}."
    lines = [f"{headline} {PAUSED}" if report["is_paused"] else headline]
    if report["folder"]:
        lines.append(f"Its data folder is {report['folder']}.")
    lines.append("")
    lines += (
        "  {name:17}{state:10}{detail}".format(**each).rstrip() for each in report["components"]
    )
    if report["unread_because"]:
        return "\n".join([*lines, "", f"The books could not be read. {report['unread_because']}"])
    for title, name, calm in (
        ("Late:", "late", "Nothing is late."),
        ("Needs a person:", "needs_a_person", "Nothing needs a person."),
    ):
        lines += ["", title if report[name] else calm]
        for item in report[name]:
            lines.append(indent(item["detail"], "  "))
            if item["page"]:
                lines.append(f"    {item['page']}")
    return "\n".join(lines)
