import re

import pytest
from psycopg import sql

from sandbox.demo import schema
from stack import books, database
from stack.home import Home
from stack.postgres import Postgres


def migrated(folder, head_start):
    """The schema, and how many rows each table has."""
    home = Home(folder)
    postgres = Postgres(home)
    with postgres.running():
        head_start(postgres.url)
        books.migrate(home.environment() | {"DATABASE_URL": postgres.url})
        with database.connected(postgres.url) as connection:
            count = sql.SQL("SELECT count(*) FROM {}")
            rows = {
                table: connection.execute(count.format(sql.Identifier(table))).fetchone()
                for table in database.tables(connection)
            }
        # PostgreSQL moves the casts and brackets of a condition that it has read back from a dump.
        return re.sub(r"::text(\[\])?|[()]", "", schema.dump(postgres.url)).splitlines(), rows


@pytest.mark.slow
def test_a_demo_that_starts_from_the_saved_schema_has_what_the_migrations_make(tmp_path):
    from_the_copy = migrated(tmp_path / "copy", schema.load)
    from_nothing = migrated(tmp_path / "nothing", lambda url: None)

    assert from_the_copy == from_nothing, "Run `.venv/bin/python -m sandbox.demo.schema`."
