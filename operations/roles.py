"""What the running roles may do. It is worked out from the models after each migration.

`till_tenant` has only what a table's `TenantAccess` gives it.
"""

from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.models import Model

from core import tenancy
from core.db import restores
from core.db.sql import execute

STAFF, NIGHT = "till_staff", "till_night"
ALL = ("SELECT", "INSERT", "UPDATE", "DELETE")
TAKEN_AWAY_BY = {"append_only": {"UPDATE", "DELETE"}, "never_deleted": {"DELETE"}}

# By app or by model. The night sees nothing else, and so cannot make a payment or a refund.
NIGHTS = {
    **dict.fromkeys(("settlement", "funding", "ledger", "worklist"), ALL),
    **dict.fromkeys(("acquirers", "corrections", "disputes", "payments"), ("SELECT",)),
    **dict.fromkeys(("merchants.Merchant", "merchants.FeePlan", "core.Lineage"), ("SELECT",)),
    **dict.fromkeys(("payments.Payment", "payments.Refund"), ("SELECT", "UPDATE")),
    **dict.fromkeys(("payments.Move", "webhooks.Event"), ("SELECT", "INSERT")),
    "funding.BankAccount": ("SELECT", "UPDATE"),
    "operations": ALL,
}


def after_migrating(**signal: Any) -> None:
    with transaction.atomic():
        if not execute("SELECT 1 WHERE pg_has_role(%s, %s, 'MEMBER')", [STAFF, tenancy.ROLE]):
            execute(f"GRANT {tenancy.ROLE} TO {STAFF}")
        execute(f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO {STAFF}, {NIGHT}")
        execute(f"GRANT UPDATE ON SEQUENCE trace_numbers TO {STAFF}")
        execute(f"GRANT SELECT ON django_migrations TO {STAFF}")
        tables = {name for (name,) in execute("SELECT tablename FROM pg_tables")}
        for model in apps.get_models(include_auto_created=True):
            if model._meta.db_table in tables and not model._meta.proxy:
                _grant(model)
        if "core_lineage" in tables:
            restores.begin_lineage()
            restores.record_whole_copy()


def _grant(model: type[Model]) -> None:
    meta = model._meta
    guards = (trigger.name for trigger in getattr(meta, "triggers", ()))
    never = {each for name in guards for each in TAKEN_AWAY_BY.get(name, ())}
    table, nights = meta.db_table, NIGHTS.get(meta.label, NIGHTS.get(meta.app_label, ()))
    execute(f"REVOKE ALL ON {table} FROM {STAFF}, {NIGHT}")
    for role, wanted in ((STAFF, ALL), (NIGHT, nights)):
        if allowed := [each for each in wanted if each not in never]:
            execute(f"GRANT {', '.join(allowed)} ON {table} TO {role}")
    # A tenant table with no policy of its own is thereby closed to tenants twice over.
    is_tenants = any(field.column == "merchant_id" for field in meta.fields)
    is_tenants |= any(isinstance(each, tenancy.TenantAccess) for each in meta.constraints)
    has_policy = "SELECT 1 FROM pg_policies WHERE (tablename, policyname) = (%s, 'all_stores')"
    if is_tenants and not execute(has_policy, [table]):
        execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
        execute(f"CREATE POLICY all_stores ON {table} TO {STAFF}, {NIGHT} USING (true)")
