"""The verify step with a model: check by code, judge, send back once, check again, and remove what still fails."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

from nightdesk.documents.ranking import PassageIndex
from nightdesk.engine.citing import CitedIds
from nightdesk.engine.lookups import passages_holding
from nightdesk.engine.prompt_text import interleave, show_evidence, show_passage, show_statement
from nightdesk.engine.records import Criterion
from nightdesk.engine.reply_schemas import MendReply
from nightdesk.engine.run import Run
from nightdesk.engine.sifting import faults
from nightdesk.engine.sizing import those_that_fit
from nightdesk.engine.verdicts import Judge, Judgement, cited_by
from nightdesk.engine.versions import uncited_versions
from nightdesk.errors import BadReply, CapReached
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.doubts import doubt
from nightdesk.evidence.quotes import Evidence, cite
from nightdesk.evidence.sources import Corpus, Passage
from nightdesk.language.terms import terms
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Step
from nightdesk.prompts import render

_MENDING_CHARACTERS = 16_000
"""Of passages."""
_MOST_ALIKE = 4
_PASSAGES_A_NAME = _PASSAGES_A_CLAIM = 2
_NAME = re.compile(r"`\w{3,}`|\b[A-Z][A-Z_]{3,}\b|\b\d[\d.]+\d\b")


class Review:
    """Checks one draft. Afterwards `evidence`, `met` and `unjudged` say more of how it went."""

    def __init__(
        self,
        run: Run,
        model: Model,
        evidence: Mapping[str, Evidence],
        *,
        question: str = "",
        criteria: Sequence[Criterion] = (),
        must_judge: bool = False,
        cheap_repairs: bool = False,
    ) -> None:
        """With `must_judge`, a cap or a bad reply that stops the judging is an error."""
        self._run, self._model, self._question, self._must_judge = run, model, question, must_judge
        self._judge, self._criteria = Judge(run, model, question, criteria), criteria
        self._mender = run.project.config.reader_model if cheap_repairs else run.project.config.lead_model
        self._corpus: Corpus | None = None
        self._passages: Sequence[Passage] = ()
        self._misquoted: Mapping[str, str] = {}
        self.evidence = dict(evidence)
        """With what was quoted in mending."""
        self.met: dict[str, list[str]] | None = None
        """Evidence ids by the id of each criterion that the surviving claims meet."""
        self.unjudged: str | None = None
        """Why no model judged the claims, if none did."""

    def allow_quoting(self, corpus: Corpus, passages: Sequence[Passage], misquoted: Mapping[str, str]) -> None:
        """Let the writer mend a claim by quoting again from the passages that it or a reader read."""
        self._corpus, self._passages, self._misquoted = corpus, passages, misquoted

    async def check(self, claims: dict[int, Claim]) -> tuple[dict[int, Claim], dict[int, str]]:
        """The claims with their repairs, and why each that still fails does so, both by number."""
        claims = await self._with_versions_cited(claims)
        doubts = {number: reason for number, claim in claims.items() if (reason := doubt(claim, self.evidence))}
        try:
            judgement = await self._judge.judge(claims, self.evidence)
        except (CapReached, BadReply) as error:
            if self._must_judge:
                raise
            self.unjudged = str(error).rstrip(".")
            judgement = Judgement(reasons=doubts)  # with nobody to overrule them, they stand

        by_code = self._faults(claims)
        sent_back = doubts | judgement.reasons | by_code
        for number in by_code.keys() & judgement.reasons.keys():
            sent_back[number] += f"; also, {judgement.reasons[number]}"
        mended = await self._mend(claims, sent_back) if sent_back else {}

        for number in [number for number, claim in mended.items() if not claim.text and claims[number].text]:
            judgement.reasons[number] = sent_back.get(number, "it rested on a statement that was removed")
            del mended[number]
        with suppress(CapReached, BadReply):  # repairs that cannot be judged are not used
            claims, judgement = await self._judge_again(claims, mended, judgement, set(by_code))

        reasons = self._removals(claims, judgement)
        if not self.unjudged:
            self.met = self._criteria_met(claims, reasons, judgement)
        return claims, reasons

    async def _with_versions_cited(self, claims: dict[int, Claim]) -> dict[int, Claim]:
        if not self._corpus or not (by_code := self._faults(claims)):
            return claims
        read = [*self.evidence.values(), *filter(None, map(cite, self._passages))]
        claims = dict(claims)
        for number, evidence in list(uncited_versions(claims, by_code, read)):
            await self._run.sources.keep([evidence], self._corpus)
            self.evidence[evidence.id] = evidence
            claims[number] = claims[number].model_copy(update={"cites": [*claims[number].cites, evidence.id]})
        return claims

    async def _judge_again(
        self, claims: dict[int, Claim], mended: dict[int, Claim], first: Judgement, failed_by_code: set[int]
    ) -> tuple[dict[int, Claim], Judgement]:
        """Judge the repairs, and the criteria, on the report as it would now be."""
        failed = failed_by_code | first.reasons.keys()
        mended = {number: claim for number, claim in mended.items() if number in failed or claim != claims[number]}
        standing = {number: reason for number, reason in first.reasons.items() if number not in mended}
        trial = claims | mended
        removed = self._removals(trial, Judgement(standing))
        left = {number: claim for number, claim in trial.items() if number not in removed}
        needed = {number for numbers in first.meeting.values() for number in numbers}

        second = Judgement(meeting=first.meeting)
        if self.unjudged:
            second.reasons = {number: why for number, claim in mended.items() if (why := doubt(claim, self.evidence))}
        elif left and (left.keys() & mended.keys() or needed & removed.keys()):
            second = await self._judge.judge(left, self.evidence, "judging repairs", only=mended)

        for number in mended.keys() - failed:
            if number in removed or number in second.reasons:  # it had passed as it was
                trial[number] = claims[number]
                second.reasons.pop(number, None)
                second.refers_to.pop(number, None)
        return trial, Judgement(standing | second.reasons, first.refers_to | second.refers_to, second.meeting)

    def _removals(self, claims: Mapping[int, Claim], judgement: Judgement) -> dict[int, str]:
        """What the judge or code rejects, and then whatever cannot stand without that."""
        reasons = dict(judgement.reasons)
        while True:
            left = {number: claim for number, claim in claims.items() if number not in reasons}
            more = self._faults(left)
            for number, claim in left.items():
                if not claim.is_label and any(
                    other in reasons and not claims[other].is_label for other in judgement.refers_to.get(number, ())
                ):
                    more.setdefault(number, "it refers to a statement that was removed")
            if not more:
                return reasons
            reasons |= more

    def _criteria_met(
        self, claims: Mapping[int, Claim], reasons: Mapping[int, str], judgement: Judgement
    ) -> dict[str, list[str]]:
        met = {}
        for criterion in self._criteria:
            numbers = judgement.meeting.get(criterion.id, [])
            if numbers and all(number in claims and number not in reasons for number in numbers):
                met[criterion.id] = [id for number in numbers for id in claims[number].cites]
        return met

    def _faults(self, claims: Mapping[int, Claim]) -> dict[int, str]:
        reasons = faults(self._run.sources, claims, self.evidence, self._question)
        for number in reasons:
            if misquoted := [id for id in claims[number].cites if id in self._misquoted]:
                reasons[number] = f"its quote {misquoted[0]} is not in the passage, word for word: copy it again"
        return reasons

    async def _mend(self, claims: Mapping[int, Claim], reasons: Mapping[int, str]) -> dict[int, Claim]:
        """What the writer makes of the claims that are sent back, and of any others that it must then reword."""
        step = Step("repairing", self._mender, "low", 2_500 + 250 * len(reasons), share=Decimal("0.9"))
        system = render("mend_system.md")
        try:
            reply = await self._model.ask(step, system, self._mending_prompt(claims, reasons), MendReply)
        except (CapReached, BadReply):
            return {}
        citations, mended = CitedIds(self._passages, {}, reply.quotes), {}
        for each in reply.claims:
            if old := claims.get(each.claim):
                mended[each.claim] = citations.claim(each, old)
        self.evidence |= citations.evidence
        if self._corpus:
            await self._run.sources.keep(citations.evidence.values(), self._corpus)
        return mended

    def _mending_prompt(self, claims: Mapping[int, Claim], reasons: Mapping[int, str]) -> str:
        """A claim often fails only because it cites too little, so other evidence is offered, the draft's in short."""
        failing = [claims[number] for number in sorted(reasons)]
        own = cited_by(failing, self.evidence)
        searches = [each for each in self.evidence.values() if each.search][:10]
        offered = {each.id: show_evidence(each, 200) for each in (*cited_by(claims.values(), self.evidence), *searches)}
        offered |= {each.id: show_evidence(each) for each in (*self._most_alike(failing), *own)}

        named = {self._misquoted.get(id) for claim in failing for id in claim.cites}
        wanted = [each for each in self._passages if each.id in named]
        wanted += self._passages_on(" ".join(reasons.values()))
        index = PassageIndex(self._passages)
        wanted += interleave(index.rank(claim.wording, _PASSAGES_A_CLAIM) for claim in failing)
        wanted += passages_holding(own, self._passages)
        passages = those_that_fit(map(show_passage, wanted), _MENDING_CHARACTERS)

        lines = []
        for number, claim in claims.items():
            lines.append(show_statement(number, claim, is_open=number in reasons))
            if number in reasons:
                lines.append(f"Sent back because {reasons[number].rstrip('.')}.")
        return render(
            "draft.md",
            passages=passages,
            evidence=offered.values(),
            question=self._question,
            claims=lines,
            criteria=[],
        )

    def _passages_on(self, objections: str) -> list[Passage]:
        """For each name or long number that is objected to, the shortest passages that have it. They were not cited."""
        names = [name.strip("`") for name in _NAME.findall(objections)]
        shortest_first = sorted(self._passages, key=lambda each: len(each.text))
        found = []
        for name in dict.fromkeys(names):
            having = [each for each in shortest_first if name in each.text]
            found += having[:_PASSAGES_A_NAME]
        return found

    def _most_alike(self, claims: Sequence[Claim]) -> list[Evidence]:
        """The few quotes that share most words with the claims, of those that they do not cite."""
        said = set(terms(" ".join(claim.wording for claim in claims)))
        cited = {id for claim in claims for id in claim.cites}
        shared = {id: len(said.intersection(terms(each.quote))) for id, each in self.evidence.items()}
        alike = sorted((id for id in shared if shared[id] and id not in cited), key=lambda id: -shared[id])
        return [self.evidence[id] for id in alike[:_MOST_ALIKE]]
