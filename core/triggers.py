"""The triggers with which PostgreSQL itself refuses to break a rule."""

from typing import Any

import pgtrigger
from django.apps import apps
from pgtrigger import compiler


class GuardSql(compiler.UpsertTriggerSql):
    """pgtrigger's own template lets any session switch a trigger off with one SET. This does not.

    Migrations refer to this class, so its template must never change.
    """

    def get_template(self) -> str:
        return """
            CREATE OR REPLACE FUNCTION {pgid}() RETURNS TRIGGER AS $$
                {declare}
                BEGIN
                    {func}
                END;
            $$ LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp;

            DROP TRIGGER IF EXISTS {pgid} ON {table};
            CREATE {constraint} TRIGGER {pgid} {when} {operation} ON {table}
                {timing} {referencing} FOR EACH {level} {condition} EXECUTE PROCEDURE {execute};
            COMMENT ON TRIGGER {pgid} ON {table} IS '{hash}';
        """


class Guard(pgtrigger.Trigger):
    """A trigger that sees every store's rows and that no session can ignore."""

    def compile(self, model: Any) -> compiler.Trigger:
        return compiler.Trigger(name=self.name, sql=GuardSql(**super().compile(model).sql.kwargs))


def refuse(message: str) -> str:
    return f"RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': {message}';"


def never_deleted() -> Guard:
    return _forbid("never_deleted", pgtrigger.Delete, "rows are never deleted")


def append_only() -> Guard:
    return _forbid("append_only", pgtrigger.Update | pgtrigger.Delete, "rows are append-only")


def _forbid(name: str, operation: Any, message: str) -> Guard:
    return Guard(
        name=name,
        level=pgtrigger.Statement,
        when=pgtrigger.Before,
        operation=operation | pgtrigger.Truncate,
        func=refuse(message),
    )


def frozen(name: str, *columns: str, once: str = "true", unless: str | None = None) -> Guard:
    """Refuse a change to these columns, from the time that `once` holds for the row.

    `unless` may query other tables, for a record that permits the change.
    """
    refusal = refuse(f"{', '.join(columns)} cannot change")
    old, new = (", ".join(f"{row}.{column}" for column in columns) for row in ("OLD", "NEW"))
    return Guard(
        name=name,
        when=pgtrigger.After,  # Before, it would cost each row a lock even when all is well.
        operation=pgtrigger.UpdateOf(*columns),
        condition=pgtrigger.Condition(f"(({once}) AND ({old}) IS DISTINCT FROM ({new}))"),
        func=f"IF {unless} THEN RETURN NULL; END IF; {refusal}" if unless else refusal,
    )


def legal_moves() -> list[Guard]:
    """Allow only the moves that the model's django-fsm `state` declares, from its default."""
    return [StartsAtDefault(), LegalMoves()]


class StartsAtDefault(Guard):
    name = "starts_at_default"
    when = pgtrigger.Before
    operation = pgtrigger.Insert

    def get_condition(self, model: Any) -> Any:
        return pgtrigger.Condition(f"NEW.state <> '{model._meta.get_field('state').default}'")

    def get_func(self, model: Any) -> str:
        return refuse(f"a new row starts as {model._meta.get_field('state').default}")


class LegalMoves(Guard):
    """The rule is its condition, so that a legal move calls no function."""

    name = "legal_moves"
    when = pgtrigger.After
    operation = pgtrigger.UpdateOf("state")
    func = refuse("illegal move from ' || OLD.state || ' to ' || NEW.state || '")

    def get_condition(self, model: Any) -> Any:
        model = apps.get_model(model._meta.label)  # A migration's copy has no methods.
        declared = model._meta.get_field("state").get_all_transitions(model)
        moves = ", ".join(sorted({f"{move.source}>{move.target}" for move in declared}))
        return pgtrigger.Condition(
            f"OLD.state <> NEW.state AND OLD.state || '>' || NEW.state"
            f" <> ALL ('{{{moves}}}'::text[])"
        )
