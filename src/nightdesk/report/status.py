"""How an investigation ended and what it cost, as reports and results record them."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import PlainSerializer

Status = Literal["complete", "partial", "no_evidence", "failed", "deferred"]
Cost = Annotated[Decimal, PlainSerializer(float, when_used="json")]
