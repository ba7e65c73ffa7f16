"""The JSON that the model is asked for. Descriptions are sent with the schema, so they are part of the prompt."""

from typing import Literal

from pydantic import BaseModel, Field

from nightdesk.evidence.claims import Calculation
from nightdesk.report.words import Words


class Assignment(BaseModel):
    objective: str = Field(description="One question for a reader who sees only this and the main question.")
    boundaries: str = Field(description="What to leave out, because it is off topic or another reader has it.")
    queries: list[str] = Field(description="One or two keyword searches. The reader starts from their results.")


class PlanReply(BaseModel):
    strategy: str = Field(description="Two or three sentences on how the question is divided.")
    subtasks: list[Assignment]
    criteria: list[str] = Field(description="One short line for each thing that the question asks.")


class Quote(BaseModel):
    passage: str = Field(description="The id of a passage, such as p1a2b3c4d.")
    quote: str = Field(description="Text copied exactly from that passage.")


class Finding(BaseModel):
    claim: str = Field(description="One fact, in a sentence or two that make sense alone.")
    quotes: list[Quote]


class GatherReply(BaseModel):
    findings: list[Finding] = Field(description="The most important first.")
    summary: str = Field(description="The answer to the objective in a sentence or two.")
    answered: bool = Field(description="Whether the findings answer the objective.")
    missing: list[str] = Field(description="What stays unanswered, and what looked relevant but was not read.")


class CriterionState(BaseModel):
    id: str = Field(description="Such as SC1.")
    evidence: list[str] = Field(description="Up to three evidence ids that meet it. Empty if it is not met.")


class AssessReply(BaseModel):
    answer: str = Field("", description="Your provisional answer, in a sentence or two.")
    criteria: list[CriterionState]
    gaps: list[str] = Field(description="What is still unknown and matters, each in one line. Often empty.")
    subtasks: list[Assignment] = Field(description="Work that would close the gaps. Empty to stop and write.")
    challenge: Assignment | None = Field(None, description="Null, unless your instructions describe it.")


class NewQuote(BaseModel):
    id: str = Field(description="q1, q2 and so on. Cite it by this.")
    passage: str = Field(description="The id of a passage, such as p1a2b3c4d.")
    quote: str = Field(description="Text copied exactly from that passage.")


class Wording(BaseModel):
    """A statement's words, and what they rest on."""

    text: str
    cites: list[str] = Field([], description="Other ids that it rests on. If its text has none, the first is shown.")
    inference: bool = Field(False, description="True for reasoning or advice.")
    calculations: list[Calculation] = []
    assumptions: list[str] = Field([], description='Figures that you chose, each with a word or two: "64 workers".')
    examples: list[str] = Field([], description="Sample names of your own that it uses, such as `/users/me`.")


class WriteReply(BaseModel):
    quotes: list[NewQuote] = Field([], description="Words of the passages that you cite and that no evidence holds.")
    report: str = Field(description="In Markdown, with no title.")
    title: str = Field("", description="A short one, only if the question has more than 20 words.")
    words: Words | None = Field(None, description="Null if you write in English. Else these labels in your language.")


class EditReply(BaseModel):
    report: str = Field(description="The whole answer, in Markdown.")


class BriefBlock(BaseModel):
    kind: Literal["text", "bullet", "row"]
    text: str
    cites: list[str]
    inference: bool = False


class BriefSection(BaseModel):
    heading: str
    blocks: list[BriefBlock]


class BriefReply(BaseModel):
    sections: list[BriefSection]


class Verdict(BaseModel):
    claim: int
    problem: str = Field(description="What is wrong or not shown, in a sentence. Empty if supported.")
    supported: bool
    refers_to: list[int] = []


class CriterionVerdict(BaseModel):
    id: str = Field(description="Such as SC1.")
    statements: list[int] = Field(description="The numbers of those that meet it. Empty if it is not met.")


class JudgeReply(BaseModel):
    verdicts: list[Verdict]
    criteria: list[CriterionVerdict] = Field(description="Empty if you are given no criteria.")


class Numbered(BaseModel):  # a base of its own, so that the number comes before the text
    claim: int


class Mended(Wording, Numbered):
    pass


class MendReply(BaseModel):
    quotes: list[NewQuote] = Field([], description="Words of the passages that you cite and that no evidence holds.")
    claims: list[Mended]
