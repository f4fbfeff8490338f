"""Row-level security by store: the policy on a table, and the one place that sets its scope."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import models, transaction

from core.db.sql import queue

ROLE = "till_tenant"
SETTING = "till.merchant_ids"
_ENTER = f"SELECT set_config('role', '{ROLE}', true), set_config('{SETTING}', %s, true)"


@contextmanager
def scope(*merchant_ids: str) -> Iterator[None]:
    """Open a transaction that sees only these stores. The role and the scope end with it."""
    with transaction.atomic(durable=True):
        queue(_ENTER, ",".join(merchant_ids))
        yield


class TenantAccess(models.BaseConstraint):
    """Grants the tenant role privileges on a table, limited to the rows of the stores in scope.

    A table without one is closed to that role. `column=None` is for a table that no store owns.
    With `shared`, every store also sees the rows that name no store.
    """

    def __init__(
        self,
        *,
        name: str,
        privileges: str,
        column: str | None = "merchant_id",
        shared: bool = False,
    ) -> None:
        super().__init__(name=name)
        self.privileges = privileges
        self.column = column
        self.shared = shared

    def create_sql(self, model: Any, schema_editor: Any) -> Any:
        table = schema_editor.quote_name(model._meta.db_table)
        stores = f"(SELECT string_to_array(current_setting('{SETTING}', true), ','))::text[]"
        visible = f"{self.column} = ANY ({stores})" if self.column else "true"
        if self.shared:
            visible += f" OR {self.column} IS NULL"
        return (
            f"GRANT {self.privileges} ON {table} TO {ROLE};"
            f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY;"
            f"CREATE POLICY {self.name} ON {table} TO {ROLE} USING ({visible})"
        )

    def remove_sql(self, model: Any, schema_editor: Any) -> Any:
        table = schema_editor.quote_name(model._meta.db_table)
        return f"REVOKE ALL ON {table} FROM {ROLE}; DROP POLICY {self.name} ON {table}"

    def constraint_sql(self, model: Any, schema_editor: Any) -> Any:
        schema_editor.deferred_sql.append(self.create_sql(model, schema_editor))

    def validate(self, *args: Any, **kwargs: Any) -> None:
        """A policy puts no condition on a form's values."""

    def deconstruct(self) -> Any:
        path, args, kwargs = super().deconstruct()
        own = {"privileges": self.privileges, "column": self.column, "shared": self.shared}
        return path, args, kwargs | own

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TenantAccess) and self.deconstruct() == other.deconstruct()
