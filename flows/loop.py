"""The one research loop: survey, plan, gather and assess in rounds, write, verify, publish."""

import asyncio
import logging

from nightdesk.engine import rounds
from nightdesk.engine.job import Job
from nightdesk.engine.plan_page import render_plan
from nightdesk.engine.records import Assessment, Gathered, Round, Stage, Subtask
from nightdesk.engine.request import ClaimCounts, Result
from nightdesk.engine.writer import Writer
from nightdesk.errors import BadReply, Deferred, NightdeskError, SetupError, TransientError
from nightdesk.money import dollars
from nightdesk.tasks import steps
from nightdesk.tasks.artifacts import ProgressBar, show_markdown
from nightdesk.text import count, one_line

log = logging.getLogger(__name__)

PARALLEL_READERS = 5
_PERCENT: dict[Stage, int] = {"exploring": 5, "planning": 15, "researching": 30, "synthesizing": 75}


class Loop:
    def __init__(self, job: Job, writer: Writer) -> None:
        self._job, self._writer = job, writer
        self._run, self._progress = job.run, job.run.progress
        self._warned: set[str] = set()
        self._bar, self._seats = ProgressBar(), asyncio.Semaphore(PARALLEL_READERS)

    async def research(self) -> Result:
        progress = self._progress
        await self._enter("exploring", "Surveying")
        progress.survey = await steps.survey()
        progress.limits = self._job.size(progress.survey)
        self._run.budget.allot(self._run.cap, for_writing=self._writer.writing_costs())
        self._warn_of_unread()
        if self._job.reuses_evidence or self._run.parent:
            progress.recalled = await steps.recall()

        await self._enter("planning", "Planning")
        progress.plan = await steps.plan(progress)
        if self._run.parent and self._run.has_model:
            progress.limits = rounds.follow_up_limits(self._run.limits, progress.plan)
        subtasks = progress.plan.subtasks
        while progress.stop_reason is None:
            await self._gather_round(subtasks)
            await self._assess(progress.rounds[-1])
            progress.stop_reason = rounds.stop_reason(progress, self._run.limits)
            subtasks = rounds.next_subtasks(progress, self._run.limits)
        if not progress.evidence:
            return self._nothing_found()
        if progress.stop_reason == "capped" and self._run.limits.rounds > 1:
            log.info("%s", rounds.stopped_early(progress, self._run.limits))

        self._run.budget.start_writing()
        self._job.start_writing()
        await self._enter("synthesizing", "Writing")
        draft = await steps.write(progress)
        self._say("Checking claims")
        draft = progress.draft = await steps.verify(draft)
        self._warn_of_unread()
        if all(claim.is_label for claim in draft.claims) and not self._job.publishes_without_draft:
            return self._nothing_passed(len(draft.rejected))
        result = await steps.publish(draft)
        await self._bar.move(100, "Done")
        return result

    async def _gather_round(self, subtasks: list[Subtask]) -> None:
        progress = self._progress
        round = Round(subtasks=rounds.numbered(subtasks, progress))
        progress.rounds.append(round)
        self._job.start_round(len(progress.rounds))
        await self._enter("researching", f"Round {len(progress.rounds)}: {count(len(subtasks), 'reader')}")
        for subtask in round.subtasks:
            log.info("  %s %s", subtask.id, one_line(subtask.objective, 110))
        await show_markdown("plan", self._run.request.subject, render_plan(self._run))
        await self._gather_batch(round, round.subtasks)
        if again := rounds.numbered(rounds.replacements(round.gathered), progress):
            round.subtasks = [*round.subtasks, *again]
            await self._gather_batch(round, again)
        self._warn_of_unread()

    async def _gather_batch(self, round: Round, subtasks: list[Subtask]) -> None:
        # If one must stop, the others' calls are still let finish: they are paid for, so they should be journalled.
        for outcome in await asyncio.gather(*(self._gather(round, each) for each in subtasks), return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome

    async def _gather(self, round: Round, subtask: Subtask) -> None:
        async with self._seats:
            try:
                gathered = await steps.gather(subtask)
            except (Deferred, SetupError):
                raise
            except NightdeskError as error:
                failed = Gathered(subtask=subtask, status="failed", answered=False, error=str(error))
                failed.outage = isinstance(error, TransientError)
                failed.retry_keys = error.retry_keys if isinstance(error, BadReply) else []
                gathered = self._run.journal.put(steps.gather_key(subtask), Gathered, failed)
        round.gathered = sorted([*round.gathered, gathered], key=lambda each: each.subtask.id)
        self._job.observer.on_reader(gathered)
        self._job.observer.on_progress()
        outcome = f"failed: {gathered.error}" if gathered.error else f"made {count(len(gathered.findings), 'finding')}"
        self._say(f"Reader {subtask.id} {outcome}")

    async def _assess(self, round: Round) -> None:
        progress, journal, number = self._progress, self._run.journal, len(self._progress.rounds)
        try:
            round.assessment = await steps.assess(number, progress)
        except (TransientError, Deferred, SetupError) as error:
            lost = [each for each in rounds.failed_twice(round.gathered) if not each.retry_keys]
            if isinstance(error, TransientError) and not lost:  # the report can do without it
                round.assessment = journal.put(steps.assess_key(number), Assessment, rounds.unassessed(progress, error))
                return
            # Nothing yet rests on what an outage did to this round, so a resumed run may try those subtasks again.
            journal.forget(steps.gather_key(each.subtask) for each in lost)
            raise

    def _warn_of_unread(self) -> None:
        for each in self._progress.unread:
            if each.source not in self._warned:
                self._warned.add(each.source)
                log.warning("Could not read %s: %s.", each.source, each.reason.rstrip("."))

    def _nothing_found(self) -> Result:
        progress, gathered = self._progress, self._progress.gathered
        if failed := rounds.failed_twice(gathered):
            anew = [key for each in failed for key in (steps.gather_key(each.subtask), *each.retry_keys)]
            self._run.journal.forget([*anew, steps.assess_key(1)])
            message = f"No reader found anything, and {len(failed)} failed twice. {failed[-1].error}"
            raise TransientError(message) if all(each.outage for each in failed) else BadReply(message)
        if rejected := sum(len(each.rejected) for each in gathered):
            return self._nothing_passed(rejected)
        problems = [f"Could not read {each.source}: {each.reason.rstrip('.')}." for each in progress.unread]
        problems += [*progress.survey.problems, *(problem for each in gathered for problem in each.problems)]
        if cause := next((each.cut_short for each in gathered if each.cut_short), None):
            message = f"Nothing was found before {cause}. Raise it, and ask again."
        else:
            message = "Nothing relevant was found, so no report was written. Try other words, or other sources."
        return Result(status="no_evidence", message=" ".join([message, *list(dict.fromkeys(problems))[:3]]))

    def _nothing_passed(self, removed: int) -> Result:
        message = f"No claim passed the checks ({removed} removed), so no report was written. Try a more capable model."
        return Result(status="no_evidence", message=message, claims=ClaimCounts(removed=removed))

    async def _enter(self, stage: Stage, step: str) -> None:
        self._progress.stage = stage
        self._job.observer.on_progress()
        await self._bar.move(_PERCENT[stage], self._say(step))

    def _say(self, step: str) -> str:
        sources = self._progress.sources_read or {passage.locator.source for passage in self._progress.survey.passages}
        line = f"{step} ({count(len(sources), 'source')}, {dollars(self._run.budget.spent())})"
        log.info("%s", line, extra={"progress": True})
        return line
