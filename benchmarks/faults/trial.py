"""One trial: a job is struck by one to three faults, and then run again as a user would until its work is done."""

import random
import signal
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

from benchmarks.faults import audit
from benchmarks.faults.attempt import Attempt, Strike
from benchmarks.faults.services import FAULTS, Services, Weather
from nightdesk.server.slots import LIMIT_NAME

MOST_CALM_ATTEMPTS = 12
_OVER_BUDGET = "is left of the project's daily budget"


class Trial:
    """The seed fixes the work and the faults. Which write or call one meets also depends on how threads interleave."""

    def __init__(self, seed, job, disk, other_disk, api, sabotage=None):
        self.seed, self._job, self._disk, self._api, self._sabotage = seed, job, disk, api, sabotage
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
            tempfile.TemporaryDirectory(dir=self._home_disk) as home,
            Services(random.Random(self._dice.random())) as self._services,
        ):
            self._work, self._home = self._job(Path(root), self._dice, self._services.arxiv), Path(home)
            self._books = audit.Books(self._home / "ledger.db")
            self._services.model.bill_at_max_tokens = bool(self.first_cap)
            self._set_cap(self.first_cap or Decimal(20))
            self._free_slots()
            self._see_through()
            self.seen += self._services.struck
            self.seen["partial reports"] = self._books.states.count("partial")
            self.seen["temporary files left behind"] = len(list(Path(root).rglob(f"*{audit.STAGED}")))
        return self

    def _see_through(self):
        work = self._work
        for strike, weather in [*self.faults, *[(None, Weather())] * MOST_CALM_ATTEMPTS]:
            if retry := work.retry():
                self.seen["retries of failed items"] += 1
                self._attempt(retry, None, Weather())
            if work.is_done(self._books.states):
                break
            self._attempt(work.command, strike, weather)
            if self.found[audit.DAMAGED]:  # nothing further could be judged
                return
        self.found[audit.LOST].update(audit.unfinished(work))
        self.found[audit.DAMAGED].update(audit.damage(work, self._books, at_end=True))

    def _attempt(self, command, strike, weather):
        services, work, before = self._services, self._work, self._books
        variables = services.variables | {"NIGHTDESK_HOME": str(self._home)}
        attempt = Attempt(["-C", str(work.root), *command], variables, self._disk, strike, self._sabotage)
        services.begin(weather, attempt.kill)
        first_call = len(services.model.calls)
        attempt.run()
        self._attempts.append((strike, weather, attempt))
        self._books = books = audit.Books(self._home / "ledger.db")
        calls = services.model.calls[first_call:]
        self.found[audit.OVERSPEND].update(audit.overspend(services.bill, self._cap, books))
        self.found[audit.REPEATED].update(audit.repeats(calls, services.web.queries, before, books))
        self.found[audit.LOST].update(audit.misplaced(work))
        self.found[audit.DAMAGED].update(audit.damage(work, books, at_end=False))
        self._count(attempt, len(calls))
        if _OVER_BUDGET in attempt.printed and attempt.exit_code != -signal.SIGKILL:
            self.seen["attempts that met the cap"] += 1
            self._set_cap(self._cap + Decimal("0.25"))

    def _count(self, attempt, calls):
        self.seen["attempts"] += 1
        self.seen["model calls"] += calls
        self.seen["full disks"] += len(attempt.noted("full"))
        self.seen["attempts that hung"] += attempt.exit_code == -signal.SIGTERM
        if attempt.exit_code == -signal.SIGKILL:
            self.seen["kills near a write" if attempt.noted("kill") else "kills during a call"] += 1

    def _set_cap(self, cap):
        self._cap = cap
        self._work.set_budget(cap)

    def _free_slots(self):
        """Trials share a Prefect server but no ledger, so one cannot tell that the last one's slot holders are dead."""
        with self._api.client() as client:
            client.patch(f"/v2/concurrency_limits/{LIMIT_NAME}", json={"active_slots": 0})

    def account(self, verbose=False):
        """A line on how it went; with what was found, and what each attempt printed, if anything was."""
        findings = [f"  {counter.upper()}: {each}" for counter, found in self.found.items() for each in sorted(found)]
        exits = " ".join(str(attempt.exit_code) for _, _, attempt in self._attempts)
        lines = [f"trial {self.seed} ({self._job.name}): exit codes {exits}", *findings]
        if findings or verbose:
            lines += [f"--- {strike}, {weather}\n{attempt.printed}" for strike, weather, attempt in self._attempts]
        return "\n".join(lines)
