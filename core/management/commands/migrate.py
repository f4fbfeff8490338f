import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.core.management.commands import migrate
from django.db.models.signals import pre_migrate

import progress


class Command(migrate.Command):
    """Django's own, with a progress bar, and a third quicker."""

    def handle(self, *args: Any, **options: Any) -> None:
        with _manual_garbage_collection(), ExitStack() as cleanup:

            def begin(plan: list[Any], **signal: Any) -> None:
                pre_migrate.disconnect(begin)  # It is sent once for each app.
                # Where Django lists the migrations on the terminal, a bar would wipe its lines.
                if plan and not (options["verbosity"] and self.stdout.isatty()):
                    self.advance = cleanup.enter_context(
                        progress.step("Migrating", total=len(plan))
                    )

            self.advance = lambda: None
            pre_migrate.connect(begin)
            super().handle(*args, **options)

    def migration_progress_callback(
        self, action: str, migration: Any = None, fake: bool = False
    ) -> None:
        super().migration_progress_callback(action, migration, fake)
        if action in ("apply_success", "unapply_success"):
            self.advance()
            gc.collect()


@contextmanager
def _manual_garbage_collection() -> Iterator[None]:
    """Each operation makes most model classes anew. Python's own collections go over them again
    and again and free few, and every new class is signalled to the fields of all that are left."""
    gc.freeze()
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
        gc.unfreeze()
