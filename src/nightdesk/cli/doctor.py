"""`nightdesk doctor`."""

from dataclasses import asdict

import click

from nightdesk.cli.output import columns, common_options, current_project, show
from nightdesk.cli.progress import progress
from nightdesk.server.doctor import diagnose
from nightdesk.text import count


@click.command()
@click.option("--online", is_flag=True, help="Also try each key and service. This costs nothing.")
@click.option("--repair", is_flag=True, help="Give back concurrency slots that no running investigation holds.")
@common_options
@click.pass_context
def doctor(ctx: click.Context, online: bool, repair: bool) -> None:
    """Check settings, keys, prices, the ledger, the server and search. Spends nothing and starts nothing.

    Exits 1 if something would stop nightdesk from working. Warnings do not count.
    """
    with progress("Checking the set-up"):
        findings = diagnose(current_project, repair=repair, online=online)
    failed = sum(finding.status == "fail" for finding in findings)
    table = columns([(finding.status.replace("fail", "FAIL"), finding.name, finding.message) for finding in findings])
    verdict = f"{count(failed, 'problem')} to mend." if failed else "Nothing stands in the way."
    show(
        {"status": "failed" if failed else "ok", "checks": [asdict(each) for each in findings]}, f"{table}\n\n{verdict}"
    )
    ctx.exit(1 if failed else 0)
