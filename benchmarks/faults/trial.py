"""One trial: a job is struck by one to three faults, and then run again as a user would until its work is done."""

import random
import re
import signal
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

from benchmarks.faults import audit
from benchmarks.faults.attempt import Attempt, Strike
from benchmarks.faults.services import FAULTS, Services, Weather
from nightdesk.server.slots import LIMIT_NAME

MOST_CALM_ATTEMPTS = 12
_OVER_BUDGET = re.compile(r"is left of the (project's )?daily budget")


class Trial:
    """The seed fixes the work and the faults. Which write or call one meets also depends on how threads interleave."""

    def __init__(self, seed, job, disk, other_disk, api, sabotage=None, provider="Anthropic", ledger_url=None):
        self.seed, self._job, self._disk, self._api, self._sabotage = seed, job, disk, api, sabotage
        self._provider, self._ledger_url = provider, ledger_url
        self._ledger = "PostgreSQL" if ledger_url else "SQLite"
        self._dice = dice = random.Random(seed)
        self._home_disk = dice.choice([disk, other_disk])
        self.first_cap = Decimal(dice.randint(5, 60)) / 100 if dice.random() < 0.35 else None
        """If set, the model bills every token it may, and the user raises the cap a little whenever it bites."""
        self.faults = [self._fault(0.6**number) for number in range(dice.randint(1, 3))]
        self.found = {counter: set() for counter in audit.COUNTERS}
        self.seen, self._attempts = Counter(), []

    def _fault(self, share_left):
        dice = self._dice
        write, call = (int(dice.random() * share_left * whole) for whole in (self._job.writes, self._job.calls))
        calls, failing = int(2 ** dice.uniform(0, 9)), dice.choice([0, 0.1, 0.25])
        full = Strike("full", write, calls, dice.choice([0, 0, 4096, 20_000]), dice.choice([None, None, 0.05]))
        choices = [
            (Strike("kill", write, calls), Weather(failing)),
            (full, Weather(failing)),
            (None, Weather(failing, "kill", call)),
            (None, Weather(failing, dice.choice(FAULTS), call)),
        ]
        return dice.choices(choices, weights=[9, 5, 3, 3])[0]

    def run(self):
        with (
            tempfile.TemporaryDirectory(dir=self._disk) as root,
            tempfile.TemporaryDirectory(dir=self._disk) as other_root,
            tempfile.TemporaryDirectory(dir=self._home_disk) as home,
            Services(random.Random(self._dice.random()), self._provider) as self._services,
        ):
            self._work, self._home = self._job(Path(root), self._dice, self._services.arxiv), Path(home)
            self._work.make_neighbour(Path(other_root), self._services.arxiv)
            self._works = [work for work in (self._work, self._work.neighbour) if work]
            (self._home / "config.yaml").write_text(self._services.user_config)
            self._ledger_url = self._ledger_url or f"sqlite:///{self._home / 'ledger.db'}"
            self._books = audit.Books(self._ledger_url)
            self._services.model.bill_at_max_tokens = bool(self.first_cap)
            self._set_cap(self.first_cap or Decimal(20))
            self._free_slots()
            self._see_through()
            self.seen.update(f"trials: {each}" for each in (self._job.name, self._provider, self._ledger))
            self.seen += self._services.struck
            self.seen["partial reports"] = self._books.states.count("partial")
            self.seen["temporary files left behind"] = len(list(Path(root).rglob(f"*{audit.STAGED}")))
        return self

    def _see_through(self):
        if self._work.beforehand:
            cap = self._cap
            self._set_cap(Decimal(20))
            self._attempt({self._work: self._work.beforehand}, None, Weather())
            self._set_cap(round(self._books.total + cap, 2))
        for strike, weather in [*self.faults, *[(None, Weather())] * MOST_CALM_ATTEMPTS]:
            for work in self._works:
                if retry := work.retry():
                    self.seen["retries of failed items"] += 1
                    self._attempt({work: retry}, None, Weather())
            commands = {work: work.command for work in self._works if not work.is_done(self._books.states)}
            if not commands:
                break
            self._attempt(commands, strike, weather)
            if self.found[audit.DAMAGED]:  # nothing further could be judged
                return
        for work in self._works:
            self.found[audit.LOST].update(audit.unfinished(work))
            self.found[audit.DAMAGED].update(audit.damage(work, self._books, at_end=True))

    def _attempt(self, commands, strike, weather):
        """Run each project's command, side by side. The strike is for the first."""
        services, before = self._services, self._books
        variables = services.variables | {"NIGHTDESK_HOME": str(self._home), "NIGHTDESK_LEDGER_URL": self._ledger_url}
        if self._work.neighbour:
            variables["NIGHTDESK_DAILY_BUDGET"] = str(self._cap)
        attempts = [
            Attempt(["-C", str(work.root), *command], variables, self._disk, own_strike, self._sabotage)
            for (work, command), own_strike in zip(commands.items(), [strike, None], strict=False)
        ]
        services.begin(weather, attempts[0].kill)
        first_call = len(services.model.calls)
        with ThreadPoolExecutor() as pool:
            list(pool.map(Attempt.run, attempts))
        self._books = books = audit.Books(self._ledger_url)
        calls = services.model.calls[first_call:]
        self.seen["model calls"] += len(calls)
        self.found[audit.OVERSPEND].update(audit.overspend(services.bill, self._cap, books))
        self.found[audit.REPEATED].update(audit.repeats(calls, services.web.queries, before, books))
        for work in self._works:
            self.found[audit.LOST].update(audit.misplaced(work))
            self.found[audit.DAMAGED].update(audit.damage(work, books, at_end=False))
        for attempt in attempts:
            self._attempts.append((strike, weather, attempt))
            self._count(attempt)
        if any(_OVER_BUDGET.search(each.printed) and each.exit_code != -signal.SIGKILL for each in attempts):
            self.seen["attempts that met the cap"] += 1
            self._set_cap(self._cap + Decimal("0.25"))

    def _count(self, attempt):
        self.seen["attempts"] += 1
        self.seen["full disks"] += len(attempt.noted("full"))
        self.seen["attempts that hung"] += attempt.exit_code == -signal.SIGTERM
        if attempt.exit_code == -signal.SIGKILL:
            self.seen["kills near a write" if attempt.noted("kill") else "kills during a call"] += 1

    def _set_cap(self, cap):
        self._cap = cap
        if not self._work.neighbour:  # else the cap is the one over both projects
            self._work.set_budget(cap)

    def _free_slots(self):
        """Trials share a Prefect server but no ledger, so one cannot tell that the last one's slot holders are dead."""
        with self._api.client() as client:
            client.patch(f"/v2/concurrency_limits/{LIMIT_NAME}", json={"active_slots": 0})

    def account(self, verbose=False):
        """A line on how it went; with what was found, and what each attempt printed, if anything was."""
        findings = [f"  {counter.upper()}: {each}" for counter, found in self.found.items() for each in sorted(found)]
        exits = " ".join(str(attempt.exit_code) for _, _, attempt in self._attempts)
        lines = [
            f"trial {self.seed} ({self._job.name}; {self._provider}; {self._ledger}): exit codes {exits}",
            *findings,
        ]
        if findings or verbose:
            lines += [f"--- {strike}, {weather}\n{attempt.printed}" for strike, weather, attempt in self._attempts]
        return "\n".join(lines)
