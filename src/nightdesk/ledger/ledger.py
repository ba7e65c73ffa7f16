"""The count of a project's money: reservations, settlements and the daily caps."""

import time
import uuid
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import sqlalchemy as sa

from nightdesk.errors import CapReached, Deferred, OverBudget
from nightdesk.ledger.identity import identify
from nightdesk.ledger.investigations import LEASE_PREFIX, Investigation, resumable
from nightdesk.money import ZERO, dollars
from nightdesk.queuefile.file import project_cap
from nightdesk.settings.project import Project, load_user_config
from nightdesk.storage.database import Database, charges, investigations, leases
from nightdesk.storage.leases import Lease, living_leases

_total = sa.func.coalesce(sa.func.sum(charges.c.amount), 0)


class CallsInFlight(Exception):
    """The money may be there once the calls in flight have settled. Ask again shortly."""


class HeldByOthers(OverBudget):
    """The money is not spent, only set aside for queue items that are under way. They may give enough back."""


@dataclass(frozen=True)
class DailyCap:
    amount: Decimal
    name: str
    fix: str
    project: str | None
    """None for the cap over all projects."""


@dataclass(frozen=True)
class Spend:
    spent: Decimal
    """Settled, or charged at its reservation because the outcome is unknown."""
    in_flight: Decimal
    set_aside: Decimal
    """What running queue items have reserved and not yet used."""

    @property
    def held(self) -> Decimal:
        return self.in_flight + self.set_aside


class RunSpend(NamedTuple):
    day: str
    id: str | None
    job: str | None
    question: str
    """For money that was spent outside an investigation, its label."""
    status: str | None
    cost_usd: Decimal
    unknown_usd: Decimal
    """The part of the cost whose outcome is unknown."""


@dataclass(frozen=True)
class Payer:
    """The investigation that a reservation is for, and the most that it may have spent afterwards."""

    investigation: Investigation
    lease: Lease
    cap: Decimal


class Ledger:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.database = Database.at(project.ledger_url)
        self.account = identify(project).account

    def today(self) -> str:
        return self.project.now().date().isoformat()

    def caps(self) -> list[DailyCap]:
        """The project's cap, then the overall one if set. Read afresh, so that an edit takes effect mid-run."""
        amount, where = project_cap(self.project)
        caps = [DailyCap(amount, "the project's daily budget", f"raise {where}", self.account)]
        if (overall := load_user_config(self.project.home).daily_budget) is not None:
            fix = "raise NIGHTDESK_DAILY_BUDGET or the Budget block's cap"
            caps.append(DailyCap(overall, "the daily budget over all projects", fix, None))
        return caps

    def spend(self, *, all_projects: bool = False) -> Spend:
        with self.database.reading() as connection:
            return _spend(connection, self.today(), None if all_projects else self.account)

    def caps_and_spend(self) -> list[tuple[DailyCap, Spend]]:
        return [(cap, self.spend(all_projects=cap.project is None)) for cap in self.caps()]

    def tightest_cap(self) -> tuple[DailyCap, Spend]:
        """The cap that leaves least today, with the spend that counts against it."""
        return min(self.caps_and_spend(), key=lambda pair: pair[0].amount - pair[1].spent - pair[1].held)

    def describe_today(self) -> str:
        """A sentence on today's spend, against the cap that leaves least."""
        cap, spend = self.tightest_cap()
        scope = "" if cap.project else " over all projects"
        return f"Spent today: {dollars(spend.spent)} of {dollars(cap.amount)}{scope}."

    def left(self) -> Decimal:
        """What could be reserved now."""
        cap, spend = self.tightest_cap()
        return max(ZERO, cap.amount - spend.spent - spend.held)

    def unspent(self) -> Decimal:
        """What could be reserved today if the work under way gave back all that it holds."""
        return max(ZERO, min(cap.amount - spend.spent for cap, spend in self.caps_and_spend()))

    def reserve(self, amount: Decimal, label: str, payer: Payer | None = None) -> str:
        """Charge an attempt's worst case before making it. Returns the id to settle."""
        if amount < 0:
            raise ValueError("A reservation cannot be negative.")
        caps, day = self.caps(), self.today()
        with self.database.writing() as connection:
            if payer is None:
                _check_daily_caps(connection, caps, day, amount, "the next call")
                return self._charge(connection, day, amount, label, "reserved", None)
            _check_call(connection, caps, day, payer, amount)
            return self._charge(connection, day, amount, label, "reserved", payer.investigation.id)

    def settle(self, reservation: str, cost: Decimal, connection: sa.Connection | None = None) -> None:
        """Replace a reservation by the real cost, within the caller's transaction if one is given."""
        if cost < 0:
            raise ValueError("A cost cannot be negative.")
        with nullcontext(connection) if connection else self.database.writing() as within:
            within.execute(charges.update().where(charges.c.id == reservation).values(state="settled", amount=cost))

    def write_off(self, *, reservation: str | None = None, investigation: str | None = None) -> None:
        """Open attempts will never be settled: they stay charged to the day, but not to their investigation."""
        which = charges.c.id == reservation if reservation else charges.c.investigation == investigation
        with self.database.writing() as connection:
            connection.execute(charges.update().where(which, charges.c.state == "reserved").values(state="unknown"))

    def reopen(self, reservation: str) -> None:
        """An attempt that was written off will be settled after all, so its investigation's cap must count it."""
        which = (charges.c.id == reservation) & (charges.c.state == "unknown")
        with self.database.writing() as connection:
            connection.execute(charges.update().where(which).values(state="reserved"))

    def book(self, connection: sa.Connection, amount: Decimal, label: str) -> None:
        """Count money that was spent elsewhere today, whatever the caps say."""
        self._charge(connection, self.today(), amount, label, "settled", None)

    def hold(self, lease: Lease, key: str, cap: Decimal) -> None:
        """Set an investigation's cap aside, less what it has spent, until it ends or the lease does."""
        caps, day = self.caps(), self.today()
        with self.database.writing() as connection:
            _check_daily_caps(connection, caps, day, cap - _used(connection, key, ("settled",)), "this", key)
            hold = {"hold": cap, "hold_project": self.account, "hold_key": key}
            connection.execute(leases.update().where(lease.row).values(hold))

    def needed(self, key: str, cap: Decimal) -> Decimal:
        """What `hold` would set aside."""
        with self.database.reading() as connection:
            return cap - _used(connection, key, ("settled",))

    def cost(self, investigation: str, state: str = "settled") -> Decimal:
        with self.database.reading() as connection:
            return _sum(connection, charges.c.investigation == investigation, charges.c.state == state)

    def history(self, first_day: str) -> list[RunSpend]:
        """The project's spend from that day on, by day and run."""
        run = investigations.c
        unknown = sa.func.sum(sa.case((charges.c.state == "unknown", charges.c.amount), else_=0))
        group = charges.c.day, run.id, run.job, sa.func.coalesce(run.question, charges.c.label), run.state
        query = (
            sa.select(*group, _total, sa.type_coerce(unknown, charges.c.amount.type))
            .outerjoin_from(charges, investigations, run.id == charges.c.investigation)
            .where(charges.c.project == self.account, charges.c.day >= first_day)
            .group_by(*group)
            .order_by(charges.c.day, sa.func.min(charges.c.created_at))
        )
        with self.database.reading() as connection:
            return [RunSpend(*row) for row in connection.execute(query)]

    def _charge(
        self, connection: sa.Connection, day: str, amount: Decimal, label: str, state: str, investigation: str | None
    ) -> str:
        row = (uuid.uuid4().hex, day, self.account, investigation, label, state, amount, time.time())
        connection.execute(charges.insert().values(row))
        return row[0]


def _sum(connection: sa.Connection, *where: sa.ColumnElement[bool]) -> Decimal:
    total: Decimal = connection.execute(sa.select(_total).where(*where)).scalar_one()
    return total


def _used(connection: sa.Connection, key: str, states: tuple[str, ...]) -> Decimal:
    current = sa.select(investigations.c.id).where(investigations.c.key == key, resumable())
    return _sum(connection, charges.c.investigation.in_(current), charges.c.state.in_(states))


def _spend(connection: sa.Connection, day: str, project: str | None, except_key: str | None = None) -> Spend:
    scope = [charges.c.day == day]
    if project:
        scope.append(charges.c.project == project)
    living = living_leases(connection)
    keys = [lease.name.removeprefix(LEASE_PREFIX) for lease in living]
    running = sa.select(investigations.c.id).where(investigations.c.key.in_(keys), investigations.c.state == "running")
    is_in_flight = (charges.c.state == "reserved") & charges.c.investigation.in_(running)
    # One statement, so that a reader with no lock cannot see a settlement half done.
    in_flight_sum = sa.func.coalesce(sa.func.sum(sa.case((is_in_flight, charges.c.amount), else_=0)), 0)
    query = sa.select(_total, sa.type_coerce(in_flight_sum, charges.c.amount.type)).where(*scope)
    total, in_flight = connection.execute(query).one()

    def unused_holds() -> Iterator[Decimal]:
        for lease in living:
            if lease.hold and lease.hold_key != except_key and project in (None, lease.hold_project):
                states = ("settled", "reserved") if lease.hold_key in keys else ("settled",)
                yield max(ZERO, lease.hold - _used(connection, lease.hold_key, states))

    return Spend(total - in_flight, in_flight, sum(unused_holds(), ZERO))


def _check_daily_caps(
    connection: sa.Connection, caps: list[DailyCap], day: str, amount: Decimal, what: str, key: str | None = None
) -> None:
    """Raise OverBudget unless the amount fits now, beside all that is spent and held."""
    for cap in caps:
        spend = _spend(connection, day, cap.project, except_key=key)
        left = cap.amount - spend.spent - spend.held
        if amount > left:
            raise OverBudget(_why_it_does_not_fit(cap, left, amount, what))


def _check_call(connection: sa.Connection, caps: list[DailyCap], day: str, payer: Payer, amount: Decimal) -> None:
    """Raise unless an investigation's call fits now. The kind of error says whether waiting can help."""
    key = payer.investigation.key
    must_wait = _check_own_cap(connection, payer, amount)
    # Two items that each waited for what the other holds would wait for ever.
    has_hold = any(lease.hold and lease.hold_key == key for lease in living_leases(connection))
    held_by_others = None
    for cap in caps:
        spend = _spend(connection, day, cap.project, except_key=key)
        unspent = cap.amount - spend.spent
        if amount > unspent - spend.set_aside:
            why = _why_it_does_not_fit(cap, unspent - spend.held, amount, "the next call")
            if amount > unspent or has_hold:
                raise OverBudget(why)
            held_by_others = HeldByOthers(why)
        must_wait |= amount > unspent - spend.held
    if held_by_others:
        raise held_by_others
    if must_wait:
        raise CallsInFlight


def _check_own_cap(connection: sa.Connection, payer: Payer, amount: Decimal) -> bool:
    """Whether the investigation's calls in flight must settle before this one fits. Raises if it can never fit."""
    if connection.execute(leases.select().where(payer.lease.row)).first() is None:
        raise Deferred("Another worker took this investigation over while this one was out of touch.")
    own = charges.c.investigation == payer.investigation.id
    left = payer.cap - _sum(connection, own, charges.c.state == "settled")
    if amount > left:
        raise CapReached("this run's own cap was reached")
    return amount > left - _sum(connection, own, charges.c.state == "reserved")


def _why_it_does_not_fit(cap: DailyCap, left: Decimal, needed: Decimal, what: str) -> str:
    advice = f"It resets at midnight, or {cap.fix}." if needed <= cap.amount else f"To go on, {cap.fix}."
    return (
        f"{dollars(max(left, ZERO))} is left of {cap.name} of {dollars(cap.amount)}, "
        f"and {what} needs up to {dollars(needed)}. {advice}"
    )
