"""The headings and labels that code puts in a report. A writer gives them in the question's language."""

import re
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator

from nightdesk.text import one_line

_LONGEST = 160
_NOT_A_LABEL = re.compile(r"\d|://|www\.|[`*\[\]<>|]")


def _ask_for_all(schema: dict[str, Any]) -> None:
    """In a reply's schema, every word is required, and is described by its English."""
    schema["required"] = list(schema["properties"])
    for field in schema["properties"].values():
        field["description"] = field.pop("default")
        del field["title"]


class Words(BaseModel):
    """The report's fixed wording, translated."""

    model_config = ConfigDict(frozen=True, json_schema_extra=_ask_for_all)

    partial: str = "Partial report"
    follows: str = "Follows up on"
    follow_up: str = "Follow-up"
    assumed: str = "assumed"
    based_on: str = "Based on"
    working: str = "Worked out"
    sketch: str = "The code samples are untested."
    open_questions: str = "Open questions"
    sources: str = "Sources"
    reasoning: str = (
        "A section cites each place once. What its citations do not show, or has “cf.”, is the writer's own."
    )
    search: str = "Search"
    matches: str = "Matches"
    methodology: str = "Methodology"
    searched: str = "Searched"
    read: str = "Read"
    reused: str = "Reused"
    unread: str = "Could not read"
    criteria: str = "Criteria"
    met: str = "met"
    not_met: str = "not met"
    claims: str = "Claims"
    kept: str = "kept"
    removed: str = "removed"
    checked: str = "Code checked their quotes, figures and names."
    judged: str = "A model judged whether the evidence supports them."
    stopped: str = "Stopped because"
    cost: str = "Cost"

    @field_validator("*")
    @classmethod
    def _only_a_label(cls, value: str, info: ValidationInfo) -> str:
        """No check sees these words, so one with a figure, an address or markup gives way to the English."""
        value = one_line(value)
        if value and len(value) <= _LONGEST and not _NOT_A_LABEL.search(value):
            return value
        return str(cls.model_fields[info.field_name or ""].default)
