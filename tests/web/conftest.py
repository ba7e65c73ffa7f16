from contextlib import ExitStack
from decimal import Decimal

import pytest

from nightdesk.ledger.investigations import Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.settings.project import load_project


@pytest.fixture
def investigation(root):
    """Gives the project and a budget. Every call of a test belongs to one investigation, as after a resume."""
    with ExitStack() as stack:
        budgets = []

        def resume():
            project = load_project(root)
            if not budgets:
                records = Investigations(project)
                lease = stack.enter_context(records.take_lease("key"))
                budgets.append(RunBudget(Ledger(project), records.begin("key", "web", "?"), lease, Decimal(1)))
            return project, budgets[0]

        yield resume
