"""`nightdesk budget`."""

from datetime import timedelta
from itertools import groupby

import click

from nightdesk.cli.output import columns, common_options, current_project, show
from nightdesk.ledger.ledger import Ledger, RunSpend
from nightdesk.ledger.spend_file import spend_path, sync_spend_file
from nightdesk.money import ZERO, dollars
from nightdesk.text import one_line


@click.command()
@click.option(
    "--days",
    type=click.IntRange(1, 36_500),
    default=7,
    show_default=True,
    help="How many days to list, counting today.",
)
@common_options
def budget(days: int) -> None:
    """Show today's spend against the daily caps, and spend by day and run."""
    project = current_project()
    if spend_path(project).exists():
        sync_spend_file(project)
    ledger = Ledger(project)
    lines, caps = [], []
    for cap in ledger.caps():
        spend = ledger.spend(all_projects=cap.project is None)
        caps.append({"budget": cap.amount, "spent": spend.spent, "held": spend.held})
        held = f" and {dollars(spend.held)} held for work under way" if spend.held else ""
        lines.append(f"{ledger.today()}: {dollars(spend.spent)} spent{held}, of {cap.name} of {dollars(cap.amount)}.")

    history = ledger.history((project.now().date() - timedelta(days=days - 1)).isoformat())
    by_day = []
    for day, group in groupby(history, lambda line: line.day):
        runs = list(group)
        total = sum((run.cost_usd for run in runs), ZERO)
        by_day.append({"date": day, "spent": total, "runs": [run._asdict() for run in runs]})
        rows = [(f"  {dollars(run.cost_usd)}", run.job or "other", run.status or "", _describe(run)) for run in runs]
        lines += ["", f"{day}  {dollars(total)}", columns(rows)]
    data = {"date": ledger.today(), **caps[0], "overall": caps[1] if len(caps) > 1 else None, "days": by_day}
    show(data, "\n".join(lines))


def _describe(run: RunSpend) -> str:
    question = one_line(run.question, 70)
    return f"{question} ({dollars(run.unknown_usd)} of unknown outcome)" if run.unknown_usd else question
