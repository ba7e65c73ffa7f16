"""Every claim in a report has evidence that code has checked."""

import json

import pytest

from tests.engine.replies import finding, first_id, gathered, id_with, markdown
from tests.support import model as usual
from tests.support.model import Say, block, error, use_tools


def summary(*blocks):
    return {"sections": [{"heading": "Summary", "blocks": list(blocks)}]}


def test_nothing_found_is_no_evidence_and_nothing_is_written(research, model):
    done = research(question="How does zebra quantisation work?")
    assert (done.code, done.result["status"], done.result["report"]) == (1, "no_evidence", None)
    assert "write" not in model.steps()
    assert not (done.folder / "report.md").exists()
    assert done.file("state.json")["outcome"] == "no_evidence"


def test_bad_claims_are_removed_whole_and_listed(ask, model):
    def override(call):
        if call.step == "gather":
            id = id_with(call, "passage", "range(3)")
            if call.turn > 1:
                return gathered()
            return gathered(
                finding("The card is tried 3 times.", id, "for attempt in range(3): ... declined"),
                finding("FAKE quote.", id, "for attempt in range(9):"),
            )
        if call.step == "write":
            [id] = call.tagged("evidence")
            return summary(
                block("`charge_card` tries 3 times.", id),
                block("FAKE id.", "e0000000"),
                block("FAKE with no evidence: it tries 8 times."),
                block("FAKE: it tries 7 times.", id),
                block("FAKE: see https://example.com/cards for more.", id),
                block("FAKE: it calls `refund_card`.", id),
                block('FAKE: it says "cards are never tried twice here".', id),
                block("FAKE: `charge_card` emails the buyer.", id),
                block("FAKE heading about `sharding_layer`", kind="heading"),
                block("FAKE `charge_card` -> `ghost_service`: calls", id, kind="edge"),
                block("FAKE | 12 tries", id, kind="row"),
            )
        return usual.judge(call, lambda text: "emails" in text) if call.step == "judge" else None

    model.override = override
    done = ask.code("How does charge_card work?")
    assert "`charge_card` tries 3 times ([payments.py:6-9])." in done.report and "payments.py#L6-L9" in done.report
    assert "FAKE" not in done.report
    rejected = done.record.rejected
    assert len({each.text for each in rejected}) == 11
    assert done.result.claims.model_dump() == {"kept": 1, "removed": len(rejected)}
    assert model.steps().count("mend") == 1


def test_a_reader_that_keeps_failing_is_replaced_once_and_named(research, model):
    def override(call):
        if call.step == "plan":
            return usual.plan(call, 3)
        return error(500, "Oops") if call.step == "gather" and "Part B" in call.text else None

    model.override = override
    done = research(question="How does placing an order work across the shop?")
    assert (done.code, done.result["status"]) == (0, "partial")
    assert "Part B" in done.report.partition("\n## ")[0]
    state = done.file("state.json")
    assert [each["status"] for each in state["subtasks"]] == ["complete", "failed", "complete", "failed"]
    assert state["total_subagents_spawned"] == 2


def test_subagents_that_an_outage_failed_are_tried_again_once_it_is_over(research, model):
    def outage(call):
        if call.step == "plan":
            return usual.plan(call, 2)
        is_last_replacement = "Part B" in call.text and "An earlier reader failed" in call.text
        return None if call.step == "gather" and is_last_replacement else error(500, "Oops")

    model.override = outage
    assert research().result["status"] == "failed"
    model.override = lambda call: None
    assert research().result["status"] == "complete"
    assert model.repeats() == 0


def test_if_every_reader_fails_the_next_run_asks_them_again(research, model):
    model.override = lambda call: (
        Say([{"type": "thinking", "thinking": "", "signature": "x"}]) if call.step == "gather" else None
    )
    assert "it held no text" in research().result["message"]
    model.override = lambda call: None
    assert research().result["status"] == "complete"
    assert model.steps().count("plan") == 1


def test_a_refusal_fails_with_its_cause_and_is_not_repaired(research, model):
    model.override = lambda call: Say([], "refusal")
    done = research()
    assert done.result["status"] == "failed" and "refused subagent" in done.result["message"]
    assert "could not be used" not in "".join(call.text for call in model.calls)


@pytest.mark.parametrize("stop_reason", ["schema_enforcement_failed", "max_tokens"])
def test_a_discarded_reply_runs_none_of_its_tools(ask, model, stop_reason):
    discarded = iter([Say(use_tools(("grep", {"pattern": "shelf"})).content, stop_reason)])
    model.override = lambda call: next(discarded, None) if call.step == "gather" else None
    assert ask.code().result.status == "complete"
    assert "tool_result" not in json.dumps([call.body for call in model.calls])


def test_tools_cannot_read_secrets_and_there_is_none_to_fetch_with(ask, model, root):
    (root / ".env").write_text("PASSWORD=hunter2-hunter2\n")
    (root.parent / "outside.py").write_text("hunter2-hunter2\n")

    def override(call):
        if call.step != "gather" or call.turn > 1:
            return None
        read = next(tool["name"] for tool in call.body["tools"] if tool["name"].startswith("read"))
        return use_tools(
            (read, {"path": ".env", "start": 1, "end": 5}),
            (read, {"path": "../outside.py", "start": 1, "end": 5}),
            ("grep", {"pattern": "PASSWORD"}),
            ("fetch", {"url": model.url}),
            ("grep", {"pattern": "shelf"}),
        )

    model.override = override
    assert ask.code().result.status == "complete"
    second = next(call for call in model.calls if call.turn == 2)
    assert "hunter2" not in second.text
    assert "There is no such tool" in second.text and "item.shelf.hold(item)" in second.text
    first = next(call for call in model.calls if call.step == "gather" and call.text in second.text)
    assert second.body["messages"][:1] == first.body["messages"] and second.body["cache_control"]


def test_a_reader_that_never_stops_using_tools_is_bounded(ask, model):
    model.override = lambda call: (
        use_tools(("grep", {"pattern": f"order{call.turn}"})) if call.step == "gather" else None
    )
    assert ask.code().result.status == "failed"
    assert max(call.turn for call in model.calls) <= 8


def test_a_tables_header_rests_on_no_one_quote(ask, model):
    def write(call):
        id = next(iter(call.tagged("evidence")))
        blocks = [block("Part | Job", id, kind="columns"), block("Orders | Takes them | First", id, kind="row")]
        return {"sections": [{"heading": "Components", "blocks": blocks}]}

    model.override = lambda call: write(call) if call.step == "write" else None
    assert [bool(claim.cites) for claim in ask.code().record.claims] == [False, True]


def test_a_models_text_stays_text(ask, model):
    text = "<script>alert()</script> ![x](//host/p) [go](javascript:go) \x1b[m\n# Heading"
    model.override = lambda call: (
        markdown(f"It is so [{first_id(call)}]. {text.replace('()', '')}") if call.step == "write" else None
    )
    report = ask.code().report
    assert "&lt;script>" in report
    assert not any(raw in report for raw in ("<script", "![x]", "[go](", "\x1b", "\n# Heading"))
