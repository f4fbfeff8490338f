"""A processor's own documents, kept in the banks' books so that they outlive the process."""

import json
import sqlite3
from typing import Any

Document = dict[str, Any]


class Records:
    """Each write requires a transaction on the books."""

    def __init__(self, books: sqlite3.Connection, processor: str) -> None:
        self.books, self.processor = books, processor

    def get(self, kind: str, name: str) -> Document | None:
        query = "SELECT body FROM records WHERE (processor, kind, name) = (?, ?, ?)"
        row = self.books.execute(query, (self.processor, kind, name)).fetchone()
        return json.loads(row["body"]) if row else None

    def require(self, kind: str, name: str) -> Document:
        """For a name that the processor itself has kept."""
        if (document := self.get(kind, name)) is None:
            raise RuntimeError(f"The books have lost the {kind} {name}.")
        return document

    def find(self, kind: str, /, **members: object) -> list[Document]:
        """Those whose members have these values, oldest first. None matches a missing member."""
        query = "SELECT body FROM records WHERE (processor, kind) = (?, ?)"
        query += " AND json_extract(body, ?) IS ?" * len(members)
        wanted = [each for name, value in members.items() for each in (f"$.{name}", value)]
        rows = self.books.execute(f"{query} ORDER BY rowid", (self.processor, kind, *wanted))
        return [json.loads(row["body"]) for row in rows]

    def put(self, kind: str, name: str, document: Document) -> None:
        self.books.execute(
            "INSERT INTO records VALUES (?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET body = excluded.body",
            (self.processor, kind, name, json.dumps(document)),
        )

    def delete(self, kind: str, name: str) -> None:
        query = "DELETE FROM records WHERE (processor, kind, name) = (?, ?, ?)"
        self.books.execute(query, (self.processor, kind, name))
