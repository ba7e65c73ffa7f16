"""Parameters that several flows share, described for the Prefect UI's form.

Limits are given to the form alone. A flow that is called directly checks its input itself, with a better message.
"""

from typing import Annotated, Any

from pydantic import Field

from nightdesk.engine.request import LARGEST_CAP
from nightdesk.settings.schema import WriterChoice

NOT_BLANK: dict[str, Any] = {"pattern": r"\S"}
DOLLARS: dict[str, Any] = {"exclusiveMinimum": 0, "maximum": LARGEST_CAP}

Question = Annotated[str, Field(description="What you want to know.", json_schema_extra=NOT_BLANK)]
ProjectRoot = Annotated[str, Field(description="The project's folder on the worker. Leave it as it is.")]
Writer = Annotated[
    WriterChoice, Field(description="model (or claude) writes the report. extractive only quotes, and costs nothing.")
]
RunCap = Annotated[
    float | None,
    Field(description="The most that this run may spend, in dollars. Empty for the usual.", json_schema_extra=DOLLARS),
]
Fresh = Annotated[bool, Field(description="Start afresh, even if unfinished work could be resumed.")]
FailIfDeferred = Annotated[bool, Field(description="End Failed, not Deferred, when out of budget or throttled.")]
