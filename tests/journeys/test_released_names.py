"""What a release has published is still there. Each name is read from that release's own files."""

import json
import re
import sys
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.test import Client
from django.urls import Resolver404, resolve

from acquirers import registry
from config.celery import app
from core.api.views import no_such_path
from tests.support.books import failed_checks
from tests.support.command_line import faults_in
from tests.support.point_of_sale import PointOfSale, ok
from tests.support.releases.versions import STORED_FORMATS, Version, export

PRINT_SCHEDULE = """
import json
from config.celery import app
print(json.dumps({name: entry["task"] for name, entry in app.conf.beat_schedule.items()}))
"""


@pytest.fixture(scope="module", params=STORED_FORMATS.values())
def release(request, tmp_path_factory):
    return export(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def docs(release):
    return "\n".join(
        page.read_text() for page in [release / "README.md", *release.glob("docs/*.md")]
    )


def test_no_released_migration_has_changed(release):
    released = [file.relative_to(release) for file in release.glob("*/migrations/0*.py")]
    assert released
    for path in released:
        assert (settings.BASE_DIR / path).read_text() == (release / path).read_text(), path


def test_every_address_in_its_docs_is_served(docs):
    after = r"(?:`|GET |POST |DELETE |:8000|YOUR_TILL)"
    paths = set(re.findall(after + r"(/(?!var/)[\w/{}.$]+)", docs)) - {"/internal/"}
    assert {"/v1/holds", "/health/ready", "/stripe/ACQUIRER_ID/events"} <= paths
    filled = (re.sub(r"\{\w+\}|\$\w*", "fdr", path) for path in paths)
    assert [path for path in filled if not is_served(path)] == []


def test_every_command_in_its_docs_takes_the_options_shown(docs):
    shown = re.findall(r"(?:\./|`)till ([a-z_]+)([^`#|\n]*)", docs)
    assert {"audit", "backup", "import_result"} <= {name for name, _ in shown}
    assert [each for each in set(shown) if faults_in(" ".join(each).split())] == []


def test_every_setting_in_its_docs_is_read(docs):
    shown = set(re.findall(r"\b(?:TILL_[A-Z_]+|[A-Z]+_URL)\b", docs))
    assert {"TILL_HOME", "DATABASE_URL"} <= shown
    folders = (settings.BASE_DIR / name for name in ("config", "stack"))
    source = "".join(file.read_text() for folder in folders for file in folder.glob("*.py"))
    assert [name for name in shown if f'"{name}"' not in source] == []


@pytest.mark.slow
def test_every_entry_of_its_stored_schedule_still_runs_the_same_task(release, tmp_path):
    """Beat keeps the entries in the database, and goes on sending any that it no longer knows."""
    stored = json.loads(Version(tmp_path, release).succeed("shell", "-v0", "-c", PRINT_SCHEDULE))
    app.loader.import_default_modules()

    assert stored["recover payments"] == "payments.tasks.recover"
    assert stored == {name: app.conf.beat_schedule[name]["task"] for name in stored}
    assert set(stored.values()) <= set(app.tasks)


def test_the_connector_in_its_docs_takes_a_sale(release, store, monkeypatch):
    class Bank:
        def __init__(self, secret, timeout): ...

        def do(self, call_type, call):
            return SimpleNamespace(reference=f"{call_type}1", amount=call.amount)

    my_bank = SimpleNamespace(Client=Bank, Refused=KeyError, Unreachable=ConnectionError)
    monkeypatch.setitem(sys.modules, "my_bank", my_bank)
    example = re.search(r"```python\n(.*?)```", (release / "docs/connectors.md").read_text(), re.S)
    exec(example[1], names := {})
    monkeypatch.setattr(registry, "connector_class", lambda name: names["MyBank"])

    order = {"amount": 475, "currency": "USD", "payment_method": "tok_visa"}
    sale = ok(PointOfSale(store).post("/v1/sales", **order), 201)

    assert (sale["state"], sale["amount_captured"]) == ("captured", 475)
    assert store.payment_set.get().provider_ref == "authorize1"
    assert not failed_checks()


@pytest.mark.slow
def test_its_api_schema_is_part_of_todays(release, tmp_path):
    """A caller may send all that it could, need send no more, and gets all that it got."""
    printed = Version(tmp_path, release).succeed("spectacular", "--format", "openapi-json")
    old, new = (set(facts_of(each)) for each in (json.loads(printed), todays_schema()))

    assert "/v1/holds post request amount is integer" in old
    assert sorted(each for each in old - new if not each.endswith(" must be sent")) == []
    operations = {tuple(each.split()[:2]) for each in old}
    demands = (each for each in new - old if each.endswith(" must be sent"))
    assert sorted(each for each in demands if tuple(each.split()[:2]) in operations) == []


def is_served(path):
    try:
        return resolve(path).func is not no_such_path
    except Resolver404:
        return False


def todays_schema():
    return json.loads(Client().get("/v1/openapi.json").content)


def facts_of(schema):
    """Each operation, parameter, status, field, type and allowed value, as a line of words."""
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            for each in operation.get("parameters", ()):
                where = f"{path} {method} {each['in']} {each['name']}"
                yield from facts_of_value(where, each["schema"], schema)
                if each.get("required"):
                    yield f"{where} must be sent"
            bodies = {"request": operation.get("requestBody", {}), **operation["responses"]}
            for name, body in bodies.items():
                yield (where := f"{path} {method} {name}")
                for content in body.get("content", {}).values():
                    yield from facts_of_value(where, content["schema"], schema)


def facts_of_value(where, value, schema):
    if reference := value.get("$ref"):
        value = schema["components"]["schemas"][reference.rpartition("/")[2]]
    types = value.get("type", [])
    yield from (f"{where} is {each}" for each in ([types] if isinstance(types, str) else types))
    yield from (f"{where} may be {each}" for each in value.get("enum", ()))
    for name in value.get("required", ()):
        yield f"{where} {name} {'must be sent' if ' request' in where else 'is given'}"
    for name, field in value.get("properties", {}).items():
        yield from facts_of_value(f"{where} {name}", field, schema)
    for key in ("allOf", "oneOf", "anyOf"):
        for each in value.get(key, ()):
            yield from facts_of_value(where, each, schema)
    if "items" in value:
        yield from facts_of_value(f"{where} []", value["items"], schema)
