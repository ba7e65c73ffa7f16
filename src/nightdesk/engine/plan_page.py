"""The plan of a run, as a page for people."""

from nightdesk.engine.run import Run
from nightdesk.money import dollars
from nightdesk.text import cell, inline


def render_plan(run: Run) -> str:
    progress, limits = run.progress, run.limits
    assert progress.plan
    rows = [
        f"| {subtask.id} | {number} | {cell(subtask.objective)} | {cell(subtask.boundaries)} |"
        for number, round in enumerate(progress.rounds, 1)
        for subtask in round.subtasks
    ]
    cap = f", with a cap of {dollars(run.budget.cap)}" if run.has_model else ""
    blocks = [
        f"# Research plan: {inline(run.request.question)}",
        f"**Tier:** {limits.tier}{cap}",
        "## Strategy",
        inline(progress.plan.strategy),
        "## Subtasks",
        "\n".join(["| Id | Batch | Objective | Boundaries |", "| --- | --- | --- | --- |", *rows]),
        "## Success criteria",
        "\n".join(f"- {criterion.id}: {inline(criterion.description)}" for criterion in progress.criteria),
    ]
    return "\n\n".join(blocks) + "\n"
