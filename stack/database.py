"""Which database Till may use, and as whom."""

import hmac
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, urlencode

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from stack.console import StartupError
from stack.home import SOURCE

GROUPS = ("till_tenant", "till_staff", "till_night")
# An operator may give these logins. Otherwise Till makes its own.
LOGIN_VARIABLES = {"staff": "TILL_STAFF_DATABASE_URL", "night": "TILL_NIGHT_DATABASE_URL"}


@contextmanager
def connected(url: str, variable: str = "DATABASE_URL") -> Iterator[psycopg.Connection]:
    """Of several hosts, it takes the primary."""
    try:
        options = conninfo_to_dict(url) | {"connect_timeout": 10}
        if "," in str(options.get("host")):
            options.setdefault("target_session_attrs", "read-write")
        with psycopg.connect(make_conninfo("", **options)) as connection:
            yield connection
    except psycopg.OperationalError as error:
        reason = str(error).splitlines()[0]
        raise StartupError(f"The database cannot be reached ({reason}); see {variable}.") from error
    except psycopg.ProgrammingError as error:
        raise StartupError(
            f"{variable} must be a postgresql:// URL whose user may create tables and roles."
        ) from error


def tables(connection: psycopg.Connection) -> set[str]:
    query = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
    return {name for (name,) in connection.execute(query)}


def is_behind(connection: psycopg.Connection) -> bool:
    """Whether an app in this database has a migration that is yet to run. It needs no Django."""
    if "django_migrations" not in tables(connection):
        return True
    applied = set(connection.execute("SELECT app, name FROM django_migrations"))
    # Installed from a wheel, Till shares its folder with packages whose apps it does not use.
    apps = {app for app, _ in applied}
    files = [file for app in apps for file in (SOURCE / app / "migrations").glob("[0-9]*.py")]
    return any((file.parent.parent.name, file.stem) not in applied for file in files)


def claim(url: str, *, demo: bool) -> None:
    """A demo marks an empty database as its own. Any other database with tables is real."""
    with connected(url) as connection:
        found = tables(connection)
        if demo and not found:
            connection.execute("CREATE TABLE till_demo ()")
        elif demo != ("till_demo" in found):
            holds = "real data" if demo else "a demo"
            raise StartupError(f"That database holds {holds}; set DATABASE_URL to another.")


def ensure_role(connection: psycopg.Connection, name: str) -> bool:
    """Says whether it is new."""
    is_new = not connection.execute("SELECT FROM pg_roles WHERE rolname = %s", [name]).rowcount
    if is_new:
        connection.execute(sql.SQL("CREATE ROLE {}").format(sql.Identifier(name)))
    return is_new


def login(owner_url: str, role: str, *, secret: str) -> str:
    """The URL of a login that has only this role's rights. It needs a migrated database.

    Its password is derived from the owner's, so every machine arrives at the same one.
    """
    with connected(owner_url) as connection:
        name = f"{connection.info.dbname[:50]}_as_{role}"
        key = connection.info.password or secret
        password = hmac.new(key.encode(), name.encode(), "sha256").hexdigest()
        connection.execute("SELECT pg_advisory_xact_lock(hashtext('logins'))")
        parts = {"name": sql.Identifier(name), "group": sql.Identifier(f"till_{role}")}
        if ensure_role(connection, name):
            connection.execute(sql.SQL("GRANT {group} TO {name}").format(**parts))
        hashed = connection.pgconn.encrypt_password(password.encode(), name.encode()).decode()
        connection.execute(sql.SQL("ALTER ROLE {name} LOGIN PASSWORD {}").format(hashed, **parts))
        own = {"dbname": connection.info.dbname, "user": name, "password": password}
    return f"postgresql://?{urlencode(conninfo_to_dict(owner_url) | own, quote_via=quote)}"


def require_only(url: str, role: str, variable: str) -> None:
    """Refuse a login that could change the ledger, or that lacks the role."""
    query = """
        SELECT pg_has_role(to_regrole(%(role)s), 'USAGE')
            AND (%(role)s = 'till_staff' OR NOT pg_has_role(to_regrole('till_tenant'), 'MEMBER'))
            AND NOT has_table_privilege(to_regclass('ledger_entry'), 'UPDATE, DELETE, TRUNCATE')
    """
    with connected(url, variable) as connection:
        if connection.execute(query, {"role": f"till_{role}"}).fetchone() != (True,):
            raise StartupError(
                f"{variable} must name a migrated database, and a user that is a member only of "
                f"till_{role} and not the database's owner."
            )
