"""How much the lead may read, look up and write, given the money and the time."""

from decimal import Decimal

from pydantic import BaseModel

from nightdesk.engine.run import Run
from nightdesk.ledger.ledger import Ledger
from nightdesk.llm import prices
from nightdesk.llm.conversation import Step

TOKENS_A_WORD = 3
"""A report's words come with marks and code among them."""
THINKING_TOKENS = 4_000
_FEWEST_CHARACTERS_A_TOKEN = 2.5
CHARACTERS_A_DOLLAR = 110_000
"""Of material, for each dollar of the cap. At the default lead's price that is about a tenth of the cap."""
_AMPLE_CHARACTERS, _MOST_CHARACTERS = 12_000, 100_000
_EDITORS_CHARACTERS = 24_000
_INSTRUCTION_CHARACTERS = 16_000
_TOKENS_A_LOOK = 1_000
_SECONDS_A_CALL = 75
_SHARE = Decimal("0.85")  # of the money left. The rest is for the judge.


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

    @property
    def characters_to_edit(self) -> int:
        """Of source text for the editor, who needs only what the draft rests on, and a little more."""
        return max(self.characters // 2, min(self.characters, _EDITORS_CHARACTERS))


class WritingBudget:
    def __init__(self, run: Run) -> None:
        self._run, self._lead = run, run.project.config.lead_model
        self._price = prices.price_of(self._lead, run.project.user)

    def kept_back(self) -> Decimal:
        """What to keep back for the draft and its checks."""
        wanted = self.wanted()
        draft = self._worst_case(wanted.characters, _tokens_for(wanted.words))
        return min(draft / _SHARE, self._run.budget.cap * Decimal("0.6"))

    def wanted(self) -> Allowance:
        limits = self._run.limits
        characters = limits.material or min(
            _MOST_CHARACTERS, max(_AMPLE_CHARACTERS, int(limits.cap * CHARACTERS_A_DOLLAR))
        )
        turns = min(limits.lead_turns, 1) if limits.quick else limits.lead_turns
        if self._run.request.batch_api:  # each turn could take hours
            turns = 0
        return Allowance(words=limits.words, characters=characters, turns=turns)

    def affordable(self, allowance: Allowance, held: int) -> Allowance:
        """Give up turns, material and words until there is money and time for a draft from `held` characters.

        One turn is worth more than ample material, since with it the lead can fetch just what it lacks.
        """
        money = self._money()
        while allowance.turns and not self.has_time_for(calls=allowance.turns + 2):
            allowance.turns -= 1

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

    def writing_step(self, words: int) -> Step:
        return Step(
            "writing", self._lead, "medium", _tokens_for(words), _least_tokens(words) // 2, self._of_room(_SHARE)
        )

    def editing_step(self, characters: int) -> Step:
        """After a draft of that length. Half a reply is worth nothing, so it needs room for all of it."""
        tokens = int(characters / _FEWEST_CHARACTERS_A_TOKEN)
        most, least = tokens * 3 // 2 + THINKING_TOKENS, tokens + THINKING_TOKENS // 4
        return Step("editing", self._lead, "medium", most, least, self._of_room(_SHARE))

    def has_time_for(self, *, calls: int) -> bool:
        return calls * _SECONDS_A_CALL <= self._run.budget.seconds_left()

    def _of_room(self, share: Decimal) -> Decimal:
        """A share of the money, as a share of the run's room."""
        room = self._run.budget.room()
        return share * self._money() / room if room > 0 else share

    def _money(self) -> Decimal:
        """What the run has left, but no more than a day allows: a dearer call would be deferred for ever."""
        daily_caps = [cap.amount for cap in Ledger(self._run.project).caps()]
        return min(self._run.budget.room(), *daily_caps)

    def _worst_case(self, characters: int, max_tokens: int) -> Decimal:
        prompt_tokens = int((characters + _INSTRUCTION_CHARACTERS) / _FEWEST_CHARACTERS_A_TOKEN)
        return prices.worst_case(self._price, prompt_tokens, max_tokens)


def _tokens_for(words: int) -> int:
    return words * TOKENS_A_WORD + THINKING_TOKENS


def _least_tokens(words: int) -> int:
    """Room for a report of the usual length, which is well under the limit, and for some thought."""
    return min(words, 900) * TOKENS_A_WORD + THINKING_TOKENS // 2
