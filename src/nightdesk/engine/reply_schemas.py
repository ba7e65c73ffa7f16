"""The JSON that the model is asked for. Descriptions are sent with the schema, so they are part of the prompt."""

from pydantic import BaseModel, Field

from nightdesk.evidence.claims import Kind


class Assignment(BaseModel):
    objective: str = Field(description="One question for a reader who sees only this and the main question.")
    boundaries: str = Field(description="What to leave out, because it is off topic or another reader has it.")
    queries: list[str] = Field(description="One or two keyword searches. The reader starts from their results.")


class PlanReply(BaseModel):
    strategy: str = Field(description="Two or three sentences on how the question is divided.")
    subtasks: list[Assignment] = Field(min_length=1)
    criteria: list[str] = Field(description="Two to four things that the evidence must show, each in one line.")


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
    criteria: list[CriterionState]
    gaps: list[str] = Field(description="What is still unknown and matters, each in one line. Often empty.")
    subtasks: list[Assignment] = Field(description="Work that would close the gaps. Empty to stop and write.")


class Block(BaseModel):
    kind: Kind
    text: str
    cites: list[str] = Field(description="Evidence ids, such as e1a2b3c4.")
    inference: bool = Field(default=False, description="True if this goes beyond what the evidence states.")


class WrittenSection(BaseModel):
    heading: str = Field(description="Exactly as in the outline.")
    blocks: list[Block]


class WriteReply(BaseModel):
    sections: list[WrittenSection]


class Verdict(BaseModel):
    claim: int
    problem: str = Field(description="What the quotes do not show, in a few words. Empty if supported.")
    supported: bool


class JudgeReply(BaseModel):
    verdicts: list[Verdict]


class Mended(BaseModel):
    claim: int
    text: str = Field(description="The new text, or empty to drop the claim.")
    cites: list[str]
    inference: bool = False


class MendReply(BaseModel):
    claims: list[Mended]
