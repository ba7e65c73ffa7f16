"""Parameters that several flows share, described for the Prefect UI's form."""

from typing import Annotated

from pydantic import Field

from nightdesk.settings.schema import WriterChoice

ProjectRoot = Annotated[str, Field(description="The project's folder, as an absolute path on the worker.")]
Writer = Annotated[WriterChoice, Field(description="claude needs a key. extractive quotes, with no model and no cost.")]
RunCap = Annotated[float | None, Field(description="This run's cap in dollars. Empty for the usual one.")]
Fresh = Annotated[bool, Field(description="Start afresh, even if unfinished work could be resumed.")]
FailIfDeferred = Annotated[bool, Field(description="End Failed, not Deferred, when out of budget or throttled.")]
