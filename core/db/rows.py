"""Reads and writes models through the batch, without compiling a query each time."""

import json
import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import groupby
from typing import Any, Generic, TypeVar

from django.contrib.postgres.fields import ArrayField
from django.db import connection
from django.db.models import JSONField, Model
from django.db.models.base import ModelState
from django.db.models.expressions import DatabaseDefault

from core.db.sql import queue, require_transaction

M = TypeVar("M", bound=Model)
_to_json = json.JSONEncoder(separators=(",", ":"), default=str).encode


class Read(Generic[M]):
    """One fixed query. In `where`, its table is `it`, and a related one has its field's name."""

    def __init__(self, model: type[M], where: str, *, related: Iterable[str] = ()) -> None:
        self.table = _table(model)
        self.related: dict[str, _Table] = {}
        columns, source = self.table.columns_of("it"), f"{self.table.name} it"
        for name in related:
            key: Any = model._meta.get_field(name)
            other = self.related[name] = _table(key.related_model)
            columns += ", " + other.columns_of(name)
            source += f' LEFT JOIN {other.name} "{name}" ON "{name}".{other.key} = it.{key.column}'
        self.sql = f"SELECT {columns} FROM {source} WHERE {where}"

    def __call__(self, *parameters: Any) -> Callable[[], list[M]]:
        """Queues it. Reads that are queued together share a round trip."""
        rows = queue(self.sql, *parameters)
        return lambda: [self._load(each) for each in rows()]

    def first(self, *parameters: Any) -> M | None:
        return next(iter(self(*parameters)()), None)

    def _load(self, values: tuple[Any, ...]) -> M:
        row, start = self.table.load(values), len(self.table.columns)
        for name, other in self.related.items():
            row._state.fields_cache[name] = other.load(values[start:])
            start += len(other.columns)
        return row  # type: ignore[no-any-return]


def persist(rows: Iterable[Model]) -> None:
    """Queue the writes of new and changed rows, in order. Requires a transaction.

    New neighbours of one kind go in one statement, which a journal's entries depend on. Values that
    the database makes up, such as a serial id, are not read back. An update that matches no row
    fails the transaction.
    """
    require_transaction()
    for (model, is_new), group in groupby(rows, lambda row: (type(row), row._state.adding)):
        table = _table(model)
        if is_new:
            table.insert(list(group))
        else:
            for row in group:
                table.update(row)


class _Table:
    def __init__(self, model: type[Model]) -> None:
        meta = model._meta
        self.model, self.name, self.key = model, meta.db_table, str(meta.pk.column)
        self.columns = [field.attname for field in meta.concrete_fields]
        self.converted: dict[str, Any] = {
            field.attname: field
            for field in meta.concrete_fields
            if hasattr(field, "from_db_value")
        }
        self.containers = [
            field.attname
            for field in meta.concrete_fields
            if isinstance(field, JSONField | ArrayField)
        ]
        self.types = {each.attname: each.db_type(connection) for each in meta.concrete_fields}

    def columns_of(self, alias: str) -> str:
        return ", ".join(f'"{alias}"."{name}"' for name in self.columns)

    def as_record(self, names: tuple[str, ...]) -> str:
        # With no length, so that a text which is too long is refused rather than cut.
        types = (re.sub(r"\(\d+\)", "", str(self.types[name])) for name in names)
        return ", ".join(f'"{name}" {kind}' for name, kind in zip(names, types, strict=True))

    def load(self, values: tuple[Any, ...]) -> Any:
        fields = dict(zip(self.columns, values, strict=False))
        if fields[self.key] is None:
            return None
        for name, field in self.converted.items():
            fields[name] = field.from_db_value(fields[name], None, connection)
        row = self.model.__new__(self.model)
        vars(row).update(fields, _state=ModelState())
        self._mark_stored(row, fields)
        return row

    def insert(self, rows: list[Model]) -> None:
        records = [self._values(row) for row in rows]
        given = [
            self._prepared(
                {n: v for n, v in each.items() if v is not None and type(v) is not DatabaseDefault}
            )
            for each in records
        ]
        names = tuple(name for name in self.columns if any(name in each for each in given))
        queue(_insert(self, names), _to_json(given))
        for row, record in zip(rows, records, strict=True):
            self._mark_stored(row, record)

    def update(self, row: Model) -> None:
        """Only what differs from the row as this module last saw it."""
        values, stored = self._values(row), vars(row).get("_stored", {})
        latest = self._snapshot(values)
        changed = {n: v for n, v in values.items() if n not in stored or stored[n] != latest[n]}
        changed.pop(self.key, None)
        if changed:
            sql = _update(self, tuple(changed))
            queue(sql, _to_json(self._prepared(changed)), row.pk)
            self._mark_stored(row, values)

    def _values(self, row: Model) -> dict[str, Any]:
        own = vars(row)
        return {name: own[name] for name in self.columns}

    def _snapshot(self, values: dict[str, Any]) -> dict[str, Any]:
        """A list or a dict can be edited in place, so its text is kept."""
        if not self.containers:
            return values
        return values | {name: _to_json(values[name]) for name in self.containers}

    def _mark_stored(self, row: Model, values: dict[str, Any]) -> None:
        row._state.adding, row._state.db = False, "default"
        vars(row)["_stored"] = self._snapshot(values)

    def _prepared(self, values: dict[str, Any]) -> dict[str, Any]:
        for name in self.converted.keys() & values.keys():
            values[name] = self.converted[name].get_prep_value(values[name])
        return values


_table: Callable[[type[Model]], _Table] = cache(_Table)


@cache
def _insert(table: _Table, names: tuple[str, ...]) -> str:
    columns = ", ".join(f'"{name}"' for name in names)
    source = f"json_to_recordset(%s) AS new ({table.as_record(names)})"
    return f"INSERT INTO {table.name} ({columns}) SELECT * FROM {source}"


@cache
def _update(table: _Table, names: tuple[str, ...]) -> str:
    changes = ", ".join(f'"{name}" = new."{name}"' for name in names)
    source = f"json_to_record(%s) AS new ({table.as_record(names)})"
    update = f"UPDATE {table.name} it SET {changes} FROM {source} WHERE it.{table.key} = %s"
    # The commit may be in the same batch, so it is the server that must object.
    check = f"SELECT require_one_row(count(*), '{table.name}') FROM updated"
    return f"WITH updated AS ({update} RETURNING 1) {check}"
