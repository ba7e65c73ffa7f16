"""The Budget block: the policy over all projects, and today's spend, where the Prefect UI shows them."""

from decimal import Decimal
from typing import Self

import yaml
from prefect.blocks.core import Block
from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import BlockDocumentUpdate
from prefect.exceptions import ObjectNotFound
from pydantic import Field, ValidationError

from nightdesk.errors import SetupError
from nightdesk.ledger.ledger import Ledger
from nightdesk.money import dollars
from nightdesk.secrets import scrub
from nightdesk.settings import layers
from nightdesk.settings.places import home_dir
from nightdesk.settings.project import BLOCK_COPY, Project, load_project
from nightdesk.settings.schema import UserConfig
from nightdesk.storage.files import write_file

BLOCK_NAME = "nightdesk"
_EXAMPLE = """\
Hold a paid call of your own to the same caps:
```python
from decimal import Decimal
from nightdesk.blocks.budget import Budget

budget = Budget.load("nightdesk")
reservation = budget.reserve("/path/to/project", Decimal("0.10"), "transcribe a talk")
budget.settle("/path/to/project", reservation, Decimal("0.04"))
```
"""


class Budget(Block):
    """The daily cap over all projects. The count itself is in the ledger, as a block loses concurrent updates."""

    _block_type_name = "Nightdesk Budget"
    _block_type_slug = "nightdesk-budget"
    _description = "A daily cap over all of your nightdesk projects, and what they have spent today."
    _code_example = _EXAMPLE

    daily_cap: float | None = Field(
        default=None,
        ge=0,
        description="Dollars a day over all projects. Empty for none. Each project's own cap holds as well.",
    )
    timezone: str | None = Field(
        default=None, description="The zone whose midnight starts a day, such as Europe/Berlin. Empty for local time."
    )
    ledger_url: str | None = Field(
        default=None,
        title="Ledger URL",
        description="Only for several machines: the database that they share, with no password. Usually empty.",
    )
    today: str = Field(default="", description="Today's spend, as of the last run. Edits are ignored.")

    def reserve(self, project: str, worst_case: Decimal, label: str) -> str:
        """Charge the most that a call can cost, or raise OverBudget. Returns the id to settle."""
        return Ledger(self.applied_to(project)).reserve(worst_case, label)

    def settle(self, project: str, reservation: str, cost: Decimal) -> None:
        """Replace a reservation by the real cost. One that is never settled stays charged."""
        Ledger(self.applied_to(project)).settle(reservation, cost)

    def applied_to(self, project: str) -> Project:
        """The project's settings under this policy. It is copied to the home, where every reservation reads it."""
        if self.ledger_url and scrub(self.ledger_url) != self.ledger_url:
            raise SetupError("The Budget block's ledger URL holds a password. Move it to NIGHTDESK_LEDGER_URL.")
        cap = None if self.daily_cap is None else f"{self.daily_cap:.6f}"
        policy = {"daily_budget": cap, "timezone": self.timezone or None, "ledger_url": self.ledger_url or None}
        layers.validate(UserConfig, layers.Layer(policy, {(key,): "The Budget block" for key in policy}))
        path, text = home_dir() / BLOCK_COPY, f"# A copy of the Budget block. Edit the block.\n{yaml.safe_dump(policy)}"
        if not path.is_file() or path.read_text(encoding="utf-8") != text:
            write_file(path, text)
        return load_project(project)

    @classmethod
    async def current(cls) -> Self:
        """The saved block, which is created if there is none."""
        for _ in range(3):
            try:
                return await cls.aload(BLOCK_NAME)
            except ValueError as error:
                if not isinstance(error.__cause__, ObjectNotFound):
                    raise _unreadable(error) from None
            try:
                await cls().save(BLOCK_NAME)
            except ValueError:
                continue  # another process saved it first
        raise SetupError("The Budget block can be neither read nor created. Run `nightdesk doctor`.")

    @classmethod
    async def show_spend(cls, project: Project) -> None:
        """Refresh `today`. Only that field is sent, so a cap that was edited meanwhile stays."""
        ledger = Ledger(project)
        spend = ledger.spend(all_projects=True)
        held = f", and {dollars(spend.held)} held for work under way" if spend.held else ""
        today = f"{dollars(spend.spent)} spent over all projects{held}, as of {project.now():%Y-%m-%d %H:%M}"
        async with get_client() as client:
            document = await client.read_block_document_by_name(BLOCK_NAME, cls.get_block_type_slug())
            update = BlockDocumentUpdate(data={"today": today}, merge_existing_data=True)
            await client.update_block_document(document.id, update)


def _unreadable(error: ValueError) -> SetupError:
    problem = str(error)
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        problem = f"{fault['loc'][0]}: {fault['msg']}"
    return SetupError(f"The Budget block cannot be read, so nothing is spent ({problem}). Mend it under Blocks.")
