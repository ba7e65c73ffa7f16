"""The trace, in ATIF v1.8. It is built from the journal, so a resumed run's trace is whole and has nothing twice."""

import json
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from nightdesk.engine.records import Gathered
from nightdesk.engine.run import Run
from nightdesk.llm.replies import CALL_PREFIX, Reply

TraceStep = dict[str, Any]
_PROMPT_CHARACTERS = 4_000_000
"""For all of a trace's prompts together. A review of many papers has sent each of them whole."""


def replies(run: Run) -> list[Reply]:
    """The run's model calls, oldest first, with long prompts cut short if there are many."""
    keys = run.journal.keys(CALL_PREFIX)
    longest, found = _PROMPT_CHARACTERS // max(1, len(keys)), []
    for key in keys:
        if reply := run.journal.get(key, Reply):
            if isinstance(reply.sent, str) and len(reply.sent) > longest:
                reply.sent = f"{reply.sent[:longest]}\n[…]"
            found.append(reply)
    return found


def models_used(run: Run) -> list[str]:
    return list(dict.fromkeys(reply.model for reply in replies(run)))


def build_trace(run: Run, outcome: str, extra: dict[str, Any]) -> str:
    calls = replies(run)
    steps = [{"source": "user", "message": run.request.question, "timestamp": run.started.isoformat()}]
    for turns in _by_label(calls).values():
        steps += _conversation(turns)
    steps += [_searches(gathered) for gathered in run.progress.gathered]
    steps.append({"source": "system", "message": outcome})
    trace = {
        "schema_version": "ATIF-v1.8",
        "session_id": run.id,
        "agent": {"name": "nightdesk", "version": version("nightdesk"), "extra": {"writer": run.request.writer}},
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "final_metrics": {
            "total_prompt_tokens": sum(reply.usage.prompt for reply in calls),
            "total_completion_tokens": sum(reply.usage.output for reply in calls),
            "total_cached_tokens": sum(reply.usage.cache_read for reply in calls),
            "total_cost_usd": float(run.budget.spent()),
            "total_steps": len(steps),
        },
        "extra": {"job": run.request.job, **extra},
    }
    return json.dumps(trace, indent=1, ensure_ascii=False) + "\n"


def summarise(run: Run) -> list[dict[str, Any]]:
    """A table of the run: a row for each subagent, and for each other step that called a model."""
    calls = _by_label(replies(run))
    subagents = {f"subagent {gathered.subtask.id}": gathered for gathered in run.progress.gathered}
    rows = []
    for label in dict.fromkeys([*calls, *subagents]):
        own, gathered = calls.get(label, []), subagents.get(label)
        rows.append(
            {
                "step": label,
                "model": own[0].model if own else "none",
                "calls": len(own),
                "tokens in": sum(reply.usage.prompt for reply in own),
                "tokens out": sum(reply.usage.output for reply in own),
                "dollars": round(float(sum(reply.cost for reply in own)), 5),
                "findings": len(gathered.findings) if gathered else "",
            }
        )
    return rows


def _by_label(calls: list[Reply]) -> dict[str, list[Reply]]:
    by_label: dict[str, list[Reply]] = {}
    for reply in calls:
        by_label.setdefault(reply.label, []).append(reply)
    return by_label


def _conversation(turns: list[Reply]) -> Iterator[TraceStep]:
    results = {
        block["tool_use_id"]: block["content"]
        for reply in turns
        if isinstance(reply.sent, list)
        for block in reply.sent
        if block["type"] == "tool_result"
    }
    extra = {"step": turns[0].label}
    yield {"source": "system", "message": turns[0].system, "extra": extra}
    for reply in turns:
        if isinstance(reply.sent, str):
            yield {"source": "user", "message": reply.sent, "extra": extra}
        calls = [(str(call["id"]), str(call["name"]), call.get("input")) for call in reply.tool_calls]
        yield {
            "source": "agent",
            "timestamp": reply.at.isoformat(),
            "model_name": reply.model,
            "message": reply.text,
            **_tool_calls(calls, results),
            "metrics": {
                "prompt_tokens": reply.usage.prompt,
                "completion_tokens": reply.usage.output,
                "cached_tokens": reply.usage.cache_read,
                "cost_usd": float(reply.cost),
            },
            "extra": extra | {"stop_reason": reply.stop_reason},
        }


def _searches(gathered: Gathered) -> TraceStep:
    """What a subagent searched and read, whichever writer it had."""
    subtask = gathered.subtask
    calls = [(f"search-{subtask.id}-{n}", "search", {"query": query}) for n, query in enumerate(gathered.searches, 1)]
    return {
        "source": "agent",
        "message": f"{subtask.objective}\n{gathered.error or gathered.summary}".strip(),
        **_tool_calls(calls, {}),
        "extra": {
            "step": f"subagent {subtask.id}",
            "status": gathered.status,
            "read": [locator.label for locator in gathered.examined],
            "evidence": [each.id for each in gathered.evidence],
        },
    }


def _tool_calls(calls: list[tuple[str, str, Any]], results: dict[str, str]) -> TraceStep:
    if not calls:
        return {}
    return {
        "tool_calls": [
            {"tool_call_id": id, "function_name": name, "arguments": arguments if isinstance(arguments, dict) else {}}
            for id, name, arguments in calls
        ],
        "observation": {
            "results": [{"source_call_id": id, "content": results[id]} for id, _, _ in calls if id in results]
        },
    }
