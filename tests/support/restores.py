"""Takes the database back in time, while the banks remember all that came after."""

import shutil
from contextlib import contextmanager
from io import StringIO

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.utils import timezone
from psycopg.conninfo import make_conninfo

from core.db import restores
from core.db.sql import execute
from operations import restores as watcher
from tests.support.roles import as_role
from worklist.models import WorkException


class Snapshots:
    """A copy of the database that it cannot tell from itself, as a disk's snapshot is."""

    def __init__(self, files):
        self.files, self.name, self.copies = files, connection.settings_dict["NAME"], []
        restores.begin_lineage()

    def take(self):
        """Gives a name for `go_back`."""
        source, copy = connection.settings_dict["NAME"], f"{self.name}_{len(self.copies)}"
        use_database("postgres")
        execute(f"DROP DATABASE IF EXISTS {copy} (FORCE)")
        execute(f"CREATE DATABASE {copy} TEMPLATE {source}")
        use_database(source)
        self.copies.append(copy)
        self.files.mkdir(exist_ok=True)
        shutil.copytree(self.files, self.files.with_name(copy))
        return copy

    def go_back(self, copy, *, files_too=False):
        use_database(copy)
        if files_too:
            shutil.rmtree(self.files)
            shutil.copytree(self.files.with_name(copy), self.files)

    @contextmanager
    def unnoticed(self, *, files_too=False):
        """The database forgets the block, and nothing tells it so."""
        look()
        copy = self.take()
        yield
        self.go_back(copy, files_too=files_too)

    @contextmanager
    def forgetting(self, *, files_too=False):
        """The same, and it is paused as a restored one is."""
        with self.unnoticed(files_too=files_too):
            yield
        restores.pause(by="test", reason="A restore.")

    def drop(self):
        use_database(self.name)
        for copy in self.copies:
            execute(f"DROP DATABASE {copy} (FORCE)")


def use_database(name):
    connection.close()
    connection.close_pool()
    connection.settings_dict["NAME"] = name


def database_url():
    where = connection.settings_dict
    return make_conninfo(
        dbname=where["NAME"],
        **{k.lower(): where[k] for k in ("USER", "PASSWORD", "HOST", "PORT") if where[k]},
    )


@as_role("till_staff")
def start():
    watcher.start(now=timezone.now())


@as_role("till_staff")
def look():
    """The minute's watch."""
    watcher.watch(now=timezone.now())


@as_role("till_staff")
def reconcile(*arguments):
    return call_command("reconcile_restore", *arguments, stdout=StringIO())


@as_role("till_staff")
def resume():
    call_command("resume", "The banks agree.", stdout=StringIO())


def close(kind):
    """As staff would, with nothing else done."""
    rows = WorkException.objects.filter(kind=kind, resolved_at=None)
    assert rows.update(resolved_at=timezone.now(), resolved_by="ops")


def act(client, action, subject_id, *, file=None, **typed):
    """Take an action on the open exception about this subject, and give what the page then says."""
    exception = WorkException.objects.get(subject_id=subject_id, resolved_at=None)
    form = {"action": action, "_selected_action": exception.pk, "confirmed": "", "reason": "Asked."}
    if file is not None:
        form["file"] = _as_file(file)
    page = client.post("/admin/worklist/workexception/", form | typed, follow=True)
    return " ".join(map(str, page.context["messages"]))


def upload_report(client, acquirer_id, table, **typed):
    form = {"acquirer": acquirer_id, "file": _as_file(table), "amounts": "decimal"}
    page = client.post("/admin/operations/gap/upload/", form | typed)
    return page.context.get("said") or " ".join(page.context["form"].errors["file"])


def _as_file(content):
    return SimpleUploadedFile(
        "bank.csv", content if isinstance(content, bytes) else content.encode()
    )
