"""The JSON that other tools write too: the registry, tasks, the spend file and a session's state."""

import json
from decimal import Decimal

from nightdesk.code.sessions import append_artifact
from nightdesk.decoding import decode
from nightdesk.ledger import spend_file
from nightdesk.ledger.spend_tally import Counted
from nightdesk.papers.registry.export import as_csv
from nightdesk.papers.registry.file import Record, Registry
from nightdesk.papers.registry.records import index_of
from nightdesk.papers.registry.task_file import close_task, open_task_ids, open_tasks, tasks_path
from nightdesk.storage.jsonl import JsonLines
from tests.fuzz.targets import as_saved, is_within, project_with

_REGISTRY = """{"id":"a","title":"Owls (Lée, 2021)","status":"Pending","year":"2021","url":"arxiv.org/abs/2101.00001"}
{"id":"b","title":"Moths","status":"failed","error":"x","summary_path":null,"mine":{"n":1.5}}
{"id":"c","tit"""
_STATE = '{\n\t"topic": "é",\n\t"updated_at": null,\n\t"research_artifacts": [{"research_id": "old"}, 1]\n}\n'
SEEDS = [
    *(b"\0" + data for data in as_saved(_REGISTRY)),
    b'\1{"id":"oa-1","title":"Research: Owls","status":"open","commits":["abc"]}\r\n{"id":7,"status":"closed"}\n[1]',
    b'\2{"date":"2026-02-25","budget":5.0,"total_spent":"$1.25",'
    b'"nightdesk":{"version":1,"ledger":"a","total":1,"shares":{"a":0.5,"b":0.5}}}',
    *(b"\3" + data for data in as_saved(_STATE)),
    b"\3{}",
]
WORDS = ['"research_artifacts":', '"updated_at":', '"authors":', '"doi":', '"priority":', '"attempts":', '"url":',
         "null", "true", "[]", "{}", "NaN", "1e999", "\\ud800", "\\u0000", "\u2028", "\ufeff"]  # fmt: skip


def check(data):
    [_check_registry, _check_tasks, _check_spend, _check_state][sum(data[:1]) % 4](data[1:])


def _check_registry(data):
    lines = JsonLines(data, "papers.jsonl")
    assert bytes(lines) == data
    registry = Registry(lines)
    index_of(registry.records)
    as_csv(registry.records)
    registry.add(Record(registry.new_id("Owls", 2021), "Owls"))
    assert bytes(lines).startswith(data)
    before = [line.raw for line in lines]
    registry.update(registry.records[0], status="complete", error=None, summary_path="é.md")
    assert sum(old != line.raw for old, line in zip(before, lines, strict=True)) <= 1
    assert Registry(JsonLines(bytes(lines), "papers.jsonl")).records == registry.records


def _check_tasks(data):
    with project_with({".openagents/tasks.jsonl": data}) as project:
        others = open_task_ids(project)
        task = open_tasks(project, [Record("p", "Owls")], set())["p"]
        assert tasks_path(project).read_bytes().startswith(data)
        assert open_task_ids(project) == others | {task}
        close_task(project, task, "owls.md", "abc")
        assert open_task_ids(project) == others - {task}


def _check_spend(data):
    try:
        tally = spend_file._tally(spend_file._document(data))
    except ValueError:
        return
    counted = Counted()
    assert counted.take(tally, "a") >= 0
    assert counted.take(tally, "a") == Decimal(0)


def _check_state(data):
    artifact = {"research_id": "new \u2603", "created_at": "2026-02-25"}
    with project_with({"state.json": data}) as project:
        append_artifact(project, project.root, artifact)
        written = (project.root / "state.json").read_bytes()
    before, after = (json.loads(decode(each).text, parse_constant=str) for each in (data, written))
    if written != data:
        changes = {"research_artifacts": [*(before.get("research_artifacts") or []), artifact]}
        assert after == before | changes | ({"updated_at": "2026-02-25"} if "updated_at" in before else {})
        assert "updated_at" in before or not before.get("research_artifacts") or is_within(data, written)
