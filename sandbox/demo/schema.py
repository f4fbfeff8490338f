"""A saved copy of what the migrations make, from which a new demo, a drill and the tests start.

Django takes a quarter of a minute over all the migrations, and PostgreSQL under a second over their
result. Real books never start from the copy. A migration that is newer than the copy still runs.
Renew the copy to keep the demo quick, or after editing a migration that it has:

    .venv/bin/python -m sandbox.demo.schema
"""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from stack import books, database
from stack.home import Home
from stack.postgres import Postgres
from stack.programs import program

SAVED = Path(__file__).with_suffix(".sql")


def load(url: str) -> None:
    """Into the private PostgreSQL, unless it has been migrated already."""
    with database.connected(url) as connection:
        if "django_migrations" not in database.tables(connection):
            for group in database.GROUPS:
                database.ensure_role(connection, group)
            connection.execute(SAVED.read_bytes())


def dump(url: str) -> str:
    """The schema, and which migrations have made it. `migrate` adds all other rows by itself."""
    command = [str(program("pg_dump")), "--schema-only", "--no-owner", "--restrict-key=till", url]
    lines = subprocess.check_output(command, text=True).splitlines()
    statements = [line for line in lines if line and not line.startswith(("--", "\\"))]
    with database.connected(url) as connection:
        applied = connection.execute("SELECT app, name FROM django_migrations ORDER BY 1, 2")
        rows = ",\n".join(f"    ('{app}', '{name}', now())" for app, name in applied)
    record = f"INSERT INTO public.django_migrations (app, name, applied) VALUES\n{rows};\n"
    return "\n".join([*statements, record])


def renew() -> None:
    with TemporaryDirectory(prefix="till-") as folder:
        home = Home(Path(folder))
        postgres = Postgres(home)
        with postgres.running():
            books.migrate(home.environment() | {"DATABASE_URL": postgres.url})
            SAVED.write_text(dump(postgres.url))


if __name__ == "__main__":
    renew()
