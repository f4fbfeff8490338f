"""Makes a release's books, and reads them in ways that every version has."""

import json
import shutil
import subprocess
from types import SimpleNamespace

from tests.support.releases.versions import STORED_FORMATS, Version, export

ADD_TO_DEMO = """
import importlib, json, sys
from sandbox import world
from stack.home import Home
from stack.server import Server
with world.prepared(Server(Home(Home.chosen()))) as old:
    print(json.dumps(importlib.import_module(sys.argv[1]).add_to_demo(old)))
"""
READ_DOCUMENTS = """
import json, logging
from django.apps import apps
from django.test import Client
logging.disable(logging.INFO)
keys, documents = {keys}, {{}}
for model in ("payments.Payment", "disputes.Dispute", "funding.Deposit"):
    for name, store in apps.get_model(model).objects.values_list("pk", "merchant"):
        path = f"/v1/{{model.partition('.')[2].lower()}}s/{{name}}"
        headers = {{"Authorization": f"Bearer {{keys[store]}}", "Host": "127.0.0.1"}}
        reply = Client().get(path, headers=headers)
        assert reply.status_code == 200, reply.text
        documents[path] = reply.json()
print(json.dumps(documents))
"""


def make_books(number, folder):
    """A home and a backup in that stored format, what they hold, and the names of what was made."""
    (source := folder / "source").mkdir()
    release = Version(folder / "home", export(STORED_FORMATS[number], source))
    release.succeed("demo", "--exit")
    made = json.loads(release.succeed("-c", ADD_TO_DEMO, f"format_{number}"))
    with release.database():
        found = contents_of(release, made["api_keys"])
        release.succeed("backup", folder / "backup")
    return SimpleNamespace(number=number, folder=folder, source=source, found=found, **made)


def copy_of_home(stored, folder):
    """With its owners, since under root PostgreSQL runs as another user."""
    subprocess.run(["cp", "-a", stored.folder / "home", folder], check=True)
    return folder


def give_the_banks_back(stored, till):
    """The pretend banks are the outside world, which no backup holds."""
    shutil.copytree(stored.folder / "home" / "banks", till.home / "banks")


def contents_of(till, api_keys):
    rows, files = rows_of(till), files_of(till)
    documents = till.shell(READ_DOCUMENTS.format(keys=api_keys))
    return SimpleNamespace(rows=rows, files=files, documents=documents)


def rows_of(till):
    with till.database() as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return {
            table: [row for (row,) in connection.execute(f"SELECT to_jsonb(it) FROM {table} it")]
            for (table,) in tables.fetchall()
        }


def files_of(till):
    files = (each for each in (till.home / "files").rglob("*") if each.is_file())
    return {file.relative_to(till.home): file.read_bytes() for file in files}
