"""The ledger's tables and transactions: one code path for SQLite and PostgreSQL."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import ROUND_CEILING, Decimal
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from nightdesk.errors import SetupError
from nightdesk.secrets import scrub

SCHEMA_VERSION = 1
_WRITE_LOCK = 0x6E69676874  # any number that other users of the database are unlikely to pick


class Money(sa.TypeDecorator[Decimal]):
    """Whole picodollars, because SQLite has no exact decimals and one cached token costs 0.00000001 dollars."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else int(value.scaleb(12).to_integral_value(ROUND_CEILING))

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Decimal | None:
        return None if value is None else Decimal(value) / 10**12


tables = sa.MetaData()
meta = sa.Table(
    "nightdesk_meta",
    tables,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)
investigations = sa.Table(
    "nightdesk_investigations",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, nullable=False, index=True),
    sa.Column("project", sa.Text, nullable=False),
    sa.Column("job", sa.Text, nullable=False),
    sa.Column("question", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("crashes", sa.Integer, nullable=False),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("updated_at", sa.Double, nullable=False),
    sa.Column("result", sa.JSON),
)
charges = sa.Table(
    "nightdesk_charges",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("day", sa.Text, nullable=False, index=True),
    sa.Column("project", sa.Text, nullable=False),
    sa.Column("investigation", sa.Text, index=True),
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),  # reserved, settled or unknown
    sa.Column("amount", Money, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
)
journal = sa.Table(
    "nightdesk_journal",
    tables,
    sa.Column("investigation", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
)
leases = sa.Table(
    "nightdesk_claims",  # the name under which it was released
    tables,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("token", sa.Text, nullable=False),
    sa.Column("machine", sa.Text, nullable=False),
    sa.Column("process", sa.Text, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Column("note", sa.Text, nullable=False),
    sa.Column("hold", Money),
    sa.Column("hold_project", sa.Text),
    sa.Column("hold_key", sa.Text),
)


class Database:
    _open: dict[str, "Database"] = {}  # noqa: RUF012
    _opening = threading.Lock()

    @classmethod
    def at(cls, url: str) -> "Database":
        """One connection pool a process, with the tables in place."""
        with cls._opening:
            if url not in cls._open:
                cls._open[url] = cls(url)
            return cls._open[url]

    def __init__(self, url: str) -> None:
        self.location = scrub(url)
        with self._explained():
            address = sa.make_url(url.replace("postgres://", "postgresql://", 1))
            self._sqlite = address.get_backend_name() == "sqlite"
            self._engine = _sqlite_engine(address) if self._sqlite else _postgres_engine(address)
        self.id = self._prepare()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._explained(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that runs alone, so that what it has read still holds when it writes."""
        with self._explained(), self._engine.begin() as connection:
            lock = "BEGIN IMMEDIATE" if self._sqlite else f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
            connection.exec_driver_sql(lock)
            yield connection

    def _prepare(self) -> str:
        with self.reading() as connection:
            ready = sa.inspect(connection).has_table(meta.name)
        if not ready:
            with self.writing() as connection:
                tables.create_all(connection)
                if read_meta(connection, "version") is None:
                    write_meta(connection, "version", str(SCHEMA_VERSION))
                    write_meta(connection, "id", uuid.uuid4().hex)
        with self.reading() as connection:
            version, ledger_id = read_meta(connection, "version"), read_meta(connection, "id")
        if version != str(SCHEMA_VERSION) or ledger_id is None:
            raise SetupError(
                f"The ledger at {self.location} has format {version}, and this nightdesk reads format "
                f"{SCHEMA_VERSION}. Upgrade nightdesk."
            )
        return ledger_id

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.SQLAlchemyError, OSError) as error:
            cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
            raise SetupError(
                f"The ledger at {self.location} cannot be used ({cause}), so nothing is spent. "
                "Check NIGHTDESK_LEDGER_URL and free space, or restore the ledger from a backup."
            ) from None


def read_meta(connection: sa.Connection, key: str) -> str | None:
    value: str | None = connection.scalar(sa.select(meta.c.value).where(meta.c.key == key))
    return value


def write_meta(connection: sa.Connection, key: str, value: str) -> None:
    connection.execute(meta.delete().where(meta.c.key == key))
    connection.execute(meta.insert().values(key=key, value=value))


def _sqlite_engine(address: sa.URL) -> sa.Engine:
    path = Path(address.database or "")
    if not path.is_absolute():  # workers start elsewhere, and each would count alone
        raise SetupError(f"The ledger's path must be absolute, as in sqlite:////data/ledger.db, not {address}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    engine = sa.create_engine(address, connect_args={"timeout": 60, "isolation_level": None}, max_overflow=-1)
    # Switching to WAL does not wait for other connections, so first users take turns.
    with FileLock(f"{path}.lock"), engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    return engine


def _postgres_engine(address: sa.URL) -> sa.Engine:
    if address.get_backend_name() != "postgresql":
        raise SetupError("The ledger's URL must start with sqlite:// or postgresql://.")
    # A worker that freezes inside a transaction must not hold the write lock for good.
    options = {"connect_timeout": 10, "options": "-c idle_in_transaction_session_timeout=60000"}
    try:
        return sa.create_engine(address.set(drivername="postgresql+psycopg"), pool_pre_ping=True, connect_args=options)
    except ImportError:
        raise SetupError("A PostgreSQL ledger needs its driver. Install nightdesk's `postgres` extra.") from None
