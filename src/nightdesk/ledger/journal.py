"""What an investigation has already learned, so that a resumed run builds the same prompts and pays for nothing."""

import json
import time
from collections.abc import Awaitable, Callable, Iterable
from functools import cache
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from nightdesk.secrets import without_keys
from nightdesk.storage.database import Database, journal

Value = TypeVar("Value")


class Journal:
    """Values by key. The first value under a key stands; values are whatever pydantic can store as JSON."""

    def __init__(self, database: Database, investigation: str) -> None:
        self._database, self._investigation = database, investigation
        self._own = journal.c.investigation == investigation

    def get(self, key: str, kind: type[Value]) -> Value | None:
        with self._database.reading() as connection:
            stored = self._read(connection, key)
        return None if stored is None else _load(kind, stored)

    def put(self, key: str, kind: type[Value], value: Value, connection: sa.Connection | None = None) -> Value:
        """Store a value, and return it as a resumed run will see it."""
        if connection is None:
            with self._database.writing() as connection:
                return self.put(key, kind, value, connection)
        if (stored := self._read(connection, key)) is None:
            stored = without_keys(json.dumps(to_jsonable_python(value)))
            connection.execute(journal.insert().values((self._investigation, key, stored, time.time())))
        return _load(kind, stored)

    def decide(self, key: str, kind: type[Value], compute: Callable[[], Value]) -> Value:
        """The journalled value, or else `compute`'s, which is journalled."""
        found = self.get(key, kind)
        return self.put(key, kind, compute()) if found is None else found

    async def remember(self, key: str, kind: type[Value], compute: Callable[[], Awaitable[Value]]) -> Value:
        """As `decide`, for work that awaits."""
        found = self.get(key, kind)
        return self.put(key, kind, await compute()) if found is None else found

    def forget(self, keys: Iterable[str]) -> None:
        with self._database.writing() as connection:
            connection.execute(journal.delete().where(self._own, journal.c.key.in_(list(keys))))

    def entries(self, prefix: str, kind: type[Value]) -> dict[str, Value]:
        """Every value whose key starts with `prefix`, oldest first."""
        query = sa.select(journal.c.key, journal.c.value).where(
            self._own, journal.c.key.startswith(prefix, autoescape=True)
        )
        with self._database.reading() as connection:
            return {key: _load(kind, value) for key, value in connection.execute(query.order_by(journal.c.created_at))}

    def keys(self, prefix: str) -> list[str]:
        """Every key that starts with `prefix`, oldest first."""
        query = sa.select(journal.c.key).where(self._own, journal.c.key.startswith(prefix, autoescape=True))
        with self._database.reading() as connection:
            return list(connection.scalars(query.order_by(journal.c.created_at)))

    def _read(self, connection: sa.Connection, key: str) -> str | None:
        stored: str | None = connection.scalar(sa.select(journal.c.value).where(self._own, journal.c.key == key))
        return stored


def _load(kind: type[Value], stored: str) -> Value:
    value: Value = _adapter(kind).validate_python(json.loads(stored))  # type: ignore[arg-type]
    return value


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
