"""The lead's draft: it reads what the readers found, looks for itself for a few turns, and writes."""

from difflib import get_close_matches

from nightdesk.engine.allowance import Allowance, WritingBudget
from nightdesk.engine.citing import CitedIds, joined_by_citation
from nightdesk.engine.editing import edit
from nightdesk.engine.job import Job
from nightdesk.engine.lookups import Lookups
from nightdesk.engine.manuscript import Written, read_manuscript
from nightdesk.engine.material import Material, choose_material, every_finding
from nightdesk.engine.prompt_text import as_data, show_finding, show_numbered, show_parent, show_readers
from nightdesk.engine.records import Draft, Gathered, Progress, Subtask
from nightdesk.engine.reply_schemas import BriefReply, NewQuote, Wording, WriteReply
from nightdesk.engine.sizing import FEWEST_CHARACTERS, fitting
from nightdesk.errors import BadReply, CapReached, OverBudget, PromptTooLong
from nightdesk.evidence.checks import LONGEST_SKETCH
from nightdesk.evidence.claims import Claim
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Conversation
from nightdesk.prompts import render
from nightdesk.text import one_line

_LEAST_BESIDE_INSTRUCTIONS = 6_000
_ROOMY_WORDS = range(700, 2_501)
_UNEDITED = "The draft was checked but not edited: {}."
_LONGEST_QUESTION_AS_TITLE = 120


class Author:
    def __init__(self, job: Job, model: Model) -> None:
        self._job, self._run, self._model, self._template = job, job.run, model, job.template
        self.budget = WritingBudget(job.run)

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
        allowance = self._within_context(self.budget.wanted())
        return self.budget.affordable(allowance, self._material(progress, allowance.characters).size)

    def _material(self, progress: Progress, characters: int) -> Material:
        choose = every_finding if self._run.limits.every_finding else choose_material
        return choose(progress, characters)

    async def _ask(self, progress: Progress, allowance: Allowance) -> Draft:
        look = Gathered(subtask=Subtask(objective="The lead's own look"))
        lookups = Lookups(self._job, look, show_passage=show_numbered)
        conversation = self._conversation(allowance, lookups)
        characters = fitting(self._model, conversation, allowance.characters)
        material = self._material(progress, characters * 7 // 8)
        lookups.passages = {passage.id: passage for passage in material.passages}
        conversation.add_user(self._prompt(progress, material, allowance, characters // 8))
        turns = allowance.turns if conversation.tools else 0
        last = await lookups.converse(self._model, conversation, turns, allowance.characters_a_turn)
        if allowance.brief:
            statements = _from_blocks(await self._model.answer(conversation, last, BriefReply))
            draft = await self._draft(statements, [], lookups, look)
        else:
            reply = await self._model.answer(conversation, last, WriteReply)
            report, notes = await self._edited(reply, lookups, allowance)
            outline = [section.heading for section in self._template.writable if self._template.fixed_outline]
            draft = await self._draft(read_manuscript(report, outline), reply.quotes, lookups, look)
            draft.words, draft.notes = reply.words, notes
            if len(self._run.request.question) > _LONGEST_QUESTION_AS_TITLE:
                draft.title = one_line(reply.title, 150)
        shown, total = len(material.findings), len(set(map(show_finding, progress.findings)))
        if shown < total:
            draft.notes.append(
                f"The writer was shown the best {shown} of {total} findings. The evidence file has them all."
            )
        return draft

    @property
    def _is_edited(self) -> bool:
        """Not in a batch, where each further call could take hours."""
        return self._run.limits.edited and not self._run.request.batch_api

    async def _edited(self, draft: WriteReply, lookups: Lookups, allowance: Allowance) -> tuple[str, list[str]]:
        """The edited report, or else the draft and, for the methodology, why it stays as it is."""
        if not self._is_edited:
            return draft.report, []
        if not self.budget.has_time_for(calls=2):
            return draft.report, [_UNEDITED.format("too little time was left")]
        step = self.budget.editing_step(len(draft.report))
        try:
            return await edit(self._job, self._model, step, draft, lookups, allowance.characters_to_edit), []
        except PromptTooLong:
            return draft.report, [_UNEDITED.format("the model's context is too small")]
        except (CapReached, OverBudget):
            return draft.report, [_UNEDITED.format("too little money was left")]
        except BadReply:
            return draft.report, [_UNEDITED.format("the editor gave no usable reply")]

    def _conversation(self, allowance: Allowance, lookups: Lookups) -> Conversation:
        step = self.budget.writing_step(allowance.words)
        if allowance.brief:
            return Conversation(step, render("write_brief_system.md", template=self._template), BriefReply)
        tools = lookups.tool_definitions() if allowance.turns else []
        system = render(
            "write_system.md",
            template=self._template,
            turns=allowance.turns if tools else 0,
            longest_sketch=LONGEST_SKETCH,
        )
        return Conversation(step, system, WriteReply, tools)

    def _prompt(self, progress: Progress, material: Material, allowance: Allowance, characters: int) -> str:
        """`characters` is for each thing that is not material, of which a run seldom has more than one or two."""
        return render(
            "write.md",
            overview=as_data(self._job.background()[:characters]),
            passages=[show_numbered(passage) for passage in material.passages],
            evidence=material.evidence,
            findings=[show_finding(finding) for finding in material.findings if finding.text],
            readers="" if self._run.limits.every_finding else show_readers(progress.gathered, characters // 2),
            unread=as_data(one_line("; ".join(each.source for each in progress.unread), 500)),
            earlier=show_parent(self._run.parent, characters),
            question=self._run.request.question,
            criteria=progress.criteria[1:],
            words=allowance.words if self._needs_a_length(allowance) else None,
            marks="" if self._is_edited or allowance.brief else render("marks.md"),
        )

    def _needs_a_length(self, allowance: Allowance) -> bool:
        """Told of a roomy limit, a model answers a question in a third more words, and worse.

        So it hears only of a tight or a large one, or of one for a summary or a review, whose sources set its length.
        """
        return not self._run.limits.edited or allowance.brief or allowance.words not in _ROOMY_WORDS

    async def _draft(
        self, statements: list[Written], quotes: list[NewQuote], lookups: Lookups, look: Gathered
    ) -> Draft:
        citations = CitedIds([*lookups.passages.values(), *self._run.progress.passages], lookups.searches, quotes)
        has_own_header = {section.heading for section in self._template.writable if section.columns}
        claims = []
        for written in statements:
            shape = written.shape.model_copy(update={"section": self._heading(written.shape.section)})
            if not (self._template.fixed_outline and shape.kind == "columns" and shape.section in has_own_header):
                claims.append(citations.claim(written.wording, shape))
        # Searches are kept even if uncited, as a statement that is sent back may need one.
        look.evidence = list((lookups.searches | citations.evidence).values())
        look.passages = list(lookups.passages.values())
        await self._run.sources.keep(look.evidence, self._job.corpus)
        return Draft(
            claims=joined_by_citation(claims),
            own_outline=not self._template.fixed_outline,
            look=look,
            misquoted=citations.misquoted,
        )

    def _heading(self, written: str) -> str:
        if not self._template.fixed_outline:
            return one_line(written.lstrip("# ").replace("**", ""), 150)
        headings = {section.heading.lower(): section.heading for section in self._template.writable}
        [nearest] = get_close_matches(written[:100].lower() or next(iter(headings)), headings, n=1, cutoff=0)
        return headings[nearest]


def _from_blocks(reply: BriefReply) -> list[Written]:
    return [
        Written(
            Claim(section=section.heading, kind=block.kind),
            Wording(text=block.text, cites=block.cites, inference=block.inference),
        )
        for section in reply.sections
        for block in section.blocks
    ]
