"""Scores real reports from Claude: `python -m benchmarks.live --cap 3`. It needs a key, and spends up to the cap.

A question is a line of JSON: `command` (nightdesk's arguments), `expect` (regular expressions that a right answer's
claims match), and optionally `sources` (parts of the paths or URLs that it should cite) and `wheel` (to research).
The questions that come with it, and their answers, are model-labelled.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from decimal import Decimal
from pathlib import Path
from statistics import mean

from benchmarks.figures import read_jsonl, unpacked_wheel
from nightdesk.money import dollars, parse_dollars
from nightdesk.report.evidence_file import read_evidence

SCORES = ("answer", "sources_cited", "citations_verified", "claims_kept")


def nightdesk(project, *arguments):
    command = [sys.executable, "-m", "nightdesk", "-C", project, "--json", *map(str, arguments)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout or '{"status": "failed"}')


def score(project, question, result):
    record = read_evidence(project / result["report"])
    said = "\n".join(claim.text for claim in record.claims)
    ids = {id for claim in record.claims for id in claim.cites}
    cited = "\n".join(each.locator.source for each in record.evidence if each.id in ids)
    verified, claims = nightdesk(project, "verify", "--online", result["report"]), result["claims"]
    return {
        "answer": mean(bool(re.search(pattern, said, re.IGNORECASE)) for pattern in question["expect"]),
        "sources_cited": mean(source in cited for source in question["sources"]) if "sources" in question else None,
        "citations_verified": (verified["ok"] + verified["moved"]) / (verified["checked"] + verified["unchecked"]),
        "claims_kept": claims["kept"] / (claims["kept"] + claims["removed"]),
    }


def evaluate(questions, cap, project):
    rows, left = [], cap
    for question in questions:
        # The cap is the project's daily budget. Once a day has turned, only what is left of it is allowed.
        today = Decimal(str(nightdesk(project, "budget")["spent"]))
        os.environ["NIGHTDESK_BUDGET"] = f"{today + left:.6f}"
        repo = ["--repo", unpacked_wheel(question["wheel"])] if "wheel" in question else []
        result = nightdesk(project, *question["command"], *repo, "--writer", "claude", "--fresh")
        cost = sum(Decimal(str(result.get(part, 0))) for part in ("cost_usd", "unknown_usd"))
        left -= cost
        row = {"question": question["command"][-1], "status": result["status"], "cost_usd": float(cost)}
        if result["status"] == "deferred" or result.get("cause") == "setup":
            return [*rows, row]  # not tried to the end, so not scored
        rows.append(row | (score(project, question, result) if result.get("report") else {"answer": 0}))
    return rows


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.live", description=__doc__)
    parser.add_argument("--cap", type=parse_dollars, required=True, help="the most to spend, in dollars")
    parser.add_argument("--questions", type=Path, default=Path(__file__).with_name("live_questions.jsonl"))
    arguments = parser.parse_args()
    if not os.environ.get("ANTHROPIC_API_KEY"):
        parser.error("set ANTHROPIC_API_KEY")
    project, questions = Path(tempfile.mkdtemp(prefix="nightdesk-live-")), read_jsonl(arguments.questions)
    rows = evaluate(questions, arguments.cap, project)
    scores = {name: [row[name] for row in rows if row.get(name) is not None] for name in SCORES}
    cost = sum(Decimal(str(row["cost_usd"])) for row in rows)
    summary = {name: mean(values) for name, values in scores.items() if values}
    print(
        json.dumps(
            {**summary, "scored": len(scores["answer"]), "of": len(questions), "cost_usd": float(cost), "runs": rows},
            indent=1,
        )
    )
    print(f"Spent {dollars(cost)} of {dollars(arguments.cap)}. The reports are in {project}", file=sys.stderr)


if __name__ == "__main__":
    main()
