"""The lead's draft: it reads what the readers found, looks for itself for a few turns, and writes."""

from decimal import Decimal
from difflib import get_close_matches

from pydantic import BaseModel

from nightdesk.engine.citing import CitedIds, joined_by_citation
from nightdesk.engine.job import Job
from nightdesk.engine.lookups import Lookups
from nightdesk.engine.material import Material, choose_material, every_finding
from nightdesk.engine.prompt_text import as_data, show_finding, show_parent, show_passage, show_readers
from nightdesk.engine.records import Draft, Gathered, Progress, Subtask
from nightdesk.engine.reply_schemas import BriefReply, WriteReply
from nightdesk.engine.sizing import FEWEST_CHARACTERS, fitting
from nightdesk.errors import BadReply, CapReached, PromptTooLong
from nightdesk.evidence.checks import LONGEST_SKETCH
from nightdesk.evidence.claims import Claim
from nightdesk.ledger.ledger import Ledger
from nightdesk.llm import prices
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Conversation, Step
from nightdesk.prompts import render
from nightdesk.text import one_line

TOKENS_A_WORD = 3
"""A report's words come with JSON and evidence ids around them."""
THINKING_TOKENS = 4_000
_FEWEST_CHARACTERS_A_TOKEN = 2.5
CHARACTERS_A_DOLLAR = 140_000
"""Of material, for each dollar of the cap. At the default lead's price that is about an eighth of the cap."""
_AMPLE_CHARACTERS, _MOST_CHARACTERS = 12_000, 100_000
_INSTRUCTION_CHARACTERS = 16_000
_LEAST_BESIDE_INSTRUCTIONS = 6_000
_TOKENS_A_LOOK = 1_000
_SECONDS_A_CALL = 75
_SHARE = Decimal("0.85")  # of the money left. The rest is for the judge.
_LONGEST_QUESTION_AS_TITLE = 120


class Allowance(BaseModel):
    """What the money allows the lead. It is journalled, since it shapes the prompt."""

    words: int
    characters: int
    turns: int
    brief: bool = False
    """The context is small, so the instructions and the reply's form are cut down to leave room for evidence."""

    @property
    def characters_a_turn(self) -> int:
        return min(30_000, max(8_000, self.characters // 2))


class Author:
    def __init__(self, job: Job, model: Model) -> None:
        self._job, self._run, self._model, self._template = job, job.run, model, job.template
        self._lead = job.run.project.config.lead_model
        self._price = prices.price_of(self._lead, job.run.project.user)

    def writing_costs(self) -> Decimal:
        """What to keep back for the draft and its checks."""
        wanted = self._wanted()
        draft = self._worst_case(wanted.characters, _tokens_for(wanted.words))
        return min(draft / _SHARE, self._run.budget.cap * Decimal("0.6"))

    async def write(self, progress: Progress) -> Draft:
        """If the request is too long or too dear, it is made again with less. If that fails, the findings are it."""
        allowance = self._run.journal.decide("allowance", Allowance, lambda: self._affordable(progress))
        while True:
            try:
                return await self._ask(progress, allowance)
            except PromptTooLong as error:
                fewer = min(allowance.characters, self._material(progress, allowance.characters).size) // 2
                if fewer < FEWEST_CHARACTERS and allowance.brief:
                    return self.list_findings(progress, str(error))
                brief = allowance.brief or fewer < _LEAST_BESIDE_INSTRUCTIONS
                characters = max(fewer, FEWEST_CHARACTERS)
                allowance = Allowance(words=allowance.words, characters=characters, turns=0, brief=brief)
            except (CapReached, BadReply) as error:
                if not (allowance.turns and isinstance(error, CapReached)):
                    return self.list_findings(progress, str(error))
                allowance = allowance.model_copy(update={"turns": 0})

    def list_findings(self, progress: Progress, cause: str) -> Draft:
        """The readers' findings as a report, so that what was paid for is not lost."""
        is_fixed = self._template.fixed_outline
        section = self._template.writable[0].heading if is_fixed else ""
        findings = every_finding(progress, 0).findings
        return Draft(
            claims=[finding.model_copy(update={"section": section}) for finding in findings],
            shortfalls=[f"The findings are listed as they were gathered, not written up: {cause.rstrip('.')}."],
            own_outline=not is_fixed,
        )

    def _wanted(self) -> Allowance:
        limits = self._run.limits
        characters = limits.material or min(
            _MOST_CHARACTERS, max(_AMPLE_CHARACTERS, int(limits.cap * CHARACTERS_A_DOLLAR))
        )
        turns = min(limits.lead_turns, 1) if limits.quick else limits.lead_turns
        if self._run.request.batch_api:  # each turn could take hours
            turns = 0
        return Allowance(words=limits.words, characters=characters, turns=turns)

    def _money(self) -> Decimal:
        """What the run has left, but no more than a day allows: a dearer call would be deferred for ever."""
        daily_caps = [cap.amount for cap in Ledger(self._run.project).caps()]
        return min(self._run.budget.room(), *daily_caps)

    def _within_context(self, allowance: Allowance) -> Allowance:
        """Without the turns, and then the full instructions, if the model's context has no room for them."""
        lookups = Lookups(self._job, Gathered(subtask=Subtask(objective="")))
        with_looks = allowance.characters + allowance.turns * allowance.characters_a_turn
        if fitting(self._model, self._conversation(allowance, lookups), with_looks) < with_looks:
            allowance.turns = 0
        room = fitting(self._model, self._conversation(allowance, lookups), _LEAST_BESIDE_INSTRUCTIONS)
        allowance.brief = room < _LEAST_BESIDE_INSTRUCTIONS
        return allowance

    def _affordable(self, progress: Progress) -> Allowance:
        """Give up turns, material and words until there is money and time for the draft.

        One turn is worth more than ample material, since with it the lead can fetch just what it lacks.
        """
        allowance, money = self._within_context(self._wanted()), self._money()
        seconds_left = self._run.budget.seconds_left()
        while allowance.turns and (allowance.turns + 2) * _SECONDS_A_CALL > seconds_left:
            allowance.turns -= 1
        held = self._material(progress, allowance.characters).size

        def fits() -> bool:
            looked = allowance.turns * allowance.characters_a_turn
            characters = min(held, allowance.characters) + looked
            spent = self._worst_case(characters, allowance.turns * _TOKENS_A_LOOK) if allowance.turns else 0
            return self._worst_case(characters, _least_tokens(allowance.words)) <= (money - spent) * _SHARE

        while allowance.turns > 1 and not fits():
            allowance.turns -= 1
        while allowance.turns and allowance.characters > _AMPLE_CHARACTERS and not fits():
            allowance.characters = max(_AMPLE_CHARACTERS, allowance.characters * 4 // 5)
        if not fits():
            allowance.turns = 0
        while allowance.characters > 6_000 and not fits():
            allowance.characters = allowance.characters * 4 // 5
            allowance.words = min(allowance.words, max(200, allowance.words * 9 // 10))
        return allowance

    def _worst_case(self, characters: int, max_tokens: int) -> Decimal:
        prompt_tokens = int((characters + _INSTRUCTION_CHARACTERS) / _FEWEST_CHARACTERS_A_TOKEN)
        return prices.worst_case(self._price, prompt_tokens, max_tokens)

    def _material(self, progress: Progress, characters: int) -> Material:
        choose = every_finding if self._run.limits.every_finding else choose_material
        return choose(progress, characters)

    async def _ask(self, progress: Progress, allowance: Allowance) -> Draft:
        look = Gathered(subtask=Subtask(objective="The lead's own look"))
        lookups = Lookups(self._job, look)
        conversation = self._conversation(allowance, lookups)
        characters = fitting(self._model, conversation, allowance.characters)
        material = self._material(progress, characters * 7 // 8)
        lookups.passages = {passage.id: passage for passage in material.passages}
        conversation.add_user(self._prompt(progress, material, allowance.words, characters // 8))
        turns = allowance.turns if conversation.tools else 0
        last = await lookups.converse(self._model, conversation, turns, allowance.characters_a_turn)
        answer = await self._model.answer(conversation, last, conversation.shape)
        draft = await self._draft(WriteReply.model_validate(answer, from_attributes=True), lookups, look)
        shown, total = len(material.findings), len(set(map(show_finding, progress.findings)))
        if shown < total:
            draft.notes.append(
                f"The writer was shown the best {shown} of {total} findings. The evidence file has them all."
            )
        return draft

    def _conversation(self, allowance: Allowance, lookups: Lookups) -> Conversation:
        words, room = allowance.words, self._run.budget.room()
        share = _SHARE * self._money() / room if room > 0 else _SHARE
        step = Step("writing", self._lead, "medium", _tokens_for(words), _least_tokens(words) // 2, share)
        if allowance.brief:
            return Conversation(step, render("write_brief_system.md", template=self._template), BriefReply)
        tools = lookups.tool_definitions() if allowance.turns else []
        system = render(
            "write_system.md",
            template=self._template,
            turns=allowance.turns if tools else 0,
            longest_sketch=LONGEST_SKETCH,
            statements=render("statements.md"),
        )
        return Conversation(step, system, WriteReply, tools)

    def _prompt(self, progress: Progress, material: Material, words: int, characters: int) -> str:
        """`characters` is for each thing that is not material, of which a run seldom has more than one or two."""
        return render(
            "write.md",
            overview=as_data(self._job.background()[:characters]),
            passages=[show_passage(passage) for passage in material.passages],
            evidence=material.evidence,
            findings=[show_finding(finding) for finding in material.findings if finding.text],
            readers="" if self._run.limits.every_finding else show_readers(progress.gathered, characters // 2),
            unread=as_data(one_line("; ".join(each.source for each in progress.unread), 500)),
            earlier=show_parent(self._run.parent, characters),
            question=self._run.request.question,
            criteria=progress.criteria[1:],
            fixed_outline=self._template.fixed_outline,
            words=words,
        )

    async def _draft(self, reply: WriteReply, lookups: Lookups, look: Gathered) -> Draft:
        citations = CitedIds(lookups.passages.values(), lookups.searches, reply.quotes)
        claims = []
        for section in reply.sections:
            heading = self._heading(section.heading)
            for block in section.blocks:
                kind = "text" if block.kind == "more" else block.kind
                shape = Claim(section=heading, kind=kind, language=block.language, continues=block.kind == "more")
                claims.append(citations.claim(block, shape))
        # Searches are kept even if uncited, as a statement that is sent back may need one.
        look.evidence = list((lookups.searches | citations.evidence).values())
        look.passages = list(lookups.passages.values())
        await self._run.sources.keep(look.evidence, self._job.corpus)
        needs_title = len(self._run.request.question) > _LONGEST_QUESTION_AS_TITLE
        return Draft(
            claims=joined_by_citation(claims),
            own_outline=not self._template.fixed_outline,
            title=one_line(reply.title, 150) if needs_title else "",
            words=reply.words,
            look=look,
            misquoted=citations.misquoted,
        )

    def _heading(self, written: str) -> str:
        if not self._template.fixed_outline:
            return one_line(written.lstrip("# ").replace("**", ""), 150)
        headings = {section.heading.lower(): section.heading for section in self._template.writable}
        [nearest] = get_close_matches(written[:100].lower(), headings, n=1, cutoff=0)
        return headings[nearest]


def _tokens_for(words: int) -> int:
    return words * TOKENS_A_WORD + THINKING_TOKENS


def _least_tokens(words: int) -> int:
    """Room for a report of the usual length, which is well under the limit, and for some thought."""
    return min(words, 900) * TOKENS_A_WORD + THINKING_TOKENS // 2
