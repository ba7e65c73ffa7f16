"""`verify` and `refresh` on real changes: flask 3.0.0 becomes 3.1.1, lines are inserted, a function is rewritten."""

import difflib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.cost import ThoroughModel, research, tokens
from benchmarks.figures import Figure, unpacked_wheel
from nightdesk.report.evidence_file import read_evidence
from nightdesk.server.local import LocalServer
from tests.support.model import ModelServer

QUESTIONS = (
    "How does routing work?",
    "How is the session cookie signed?",
    "How do I add an error handler?",
    "What would be affected if I changed how blueprints are registered?",
    "How does the request context work?",
)


def nightdesk(folder, variables, *arguments):
    command = [sys.executable, "-m", "nightdesk", "-C", folder, *arguments, "--json"]
    return json.loads(subprocess.run(command, env=os.environ | variables, check=False, capture_output=True).stdout)


def install(version, folder):
    shutil.rmtree(folder / "flask", ignore_errors=True)
    shutil.copytree(unpacked_wheel(f"flask=={version}") / "flask", folder / "flask")


def verdict_by_diff(label):
    """What difflib says of the cited lines, blank lines and spacing aside."""
    path, _, lines = label.rpartition(":")
    start, end = int(lines.split("-")[0]), int(lines.split("-")[-1])
    old, new = (
        [(number, line.strip()) for number, line in enumerate(file.read_text().split("\n"), 1) if line.strip()]
        for file in (unpacked_wheel(f"flask=={version}") / path for version in ("3.0.0", "3.1.1"))
    )
    cited = [index for index, (number, _) in enumerate(old) if start <= number <= end]
    matcher = difflib.SequenceMatcher(None, [line for _, line in old], [line for _, line in new], autojunk=False)
    for before, after, size in matcher.get_matching_blocks():
        if before <= cited[0] and cited[-1] < before + size:
            return "ok" if new[cited[0] - before + after][0] == old[cited[0]][0] else "moved"
    return "stale"


def verdicts(folder):
    return {
        each["source"]: each["verdict"]
        for report in nightdesk(folder, {}, "verify")["reports"]
        for each in report["evidence"]
    }


def against_the_diff(folder):
    install("3.0.0", folder)
    for question in QUESTIONS:
        research(folder, {}, "code", question, "--writer", "extractive")
    for path in folder.glob("flask/**/*.py"):
        path.write_text(f"# One line.\n# And another.\n{path.read_text()}")
    inserted = list(verdicts(folder).values())
    install("3.1.1", folder)
    found = verdicts(folder)
    differing = [f"{label} is {verdict}" for label, verdict in found.items() if verdict != verdict_by_diff(label)]
    tally = ", ".join(f"{list(found.values()).count(verdict)} {verdict}" for verdict in ("ok", "moved", "stale"))
    return [
        Figure(
            "verdicts that agree with the diff",
            1 - len(differing) / len(found),
            at_least=1,
            note="; ".join([tally, *differing]),
        ),
        Figure(
            "moved, after lines are inserted",
            inserted.count("moved") / len(inserted),
            at_least=1,
            note=f"of {len(inserted)}",
        ),
    ]


def refresh_against_a_new_run(folder):
    install("3.1.1", folder)
    with ModelServer() as model:
        script = ThoroughModel(["url rule", "dispatch request", "url adapter", "view function"])
        model.override = script
        report = research(folder, model.variables, "code", QUESTIONS[0])["report"]
        whole, model.calls, model.override = sum(tokens(call.body) for call in model.calls), [], lambda call: None
        record = read_evidence(folder / report)
        cited = [id for claim in record.claims for id in claim.cites]
        functions = [each for each in record.evidence if "def " in each.quote and each.id in cited]
        rewritten = max(functions, key=lambda each: cited.count(each.id))
        path = folder / rewritten.locator.source
        path.write_text(path.read_text().replace(rewritten.context, rewritten.context.replace("(", "(new, ")))
        renewed = nightdesk(folder, model.variables, "refresh", report)["renewed"]
        sent = sum(tokens(call.body) for call in model.calls)
    assert renewed
    return Figure("tokens to refresh / a new run", sent / whole, at_most=0.25, note=f"{sent:,} against {whole:,}")


def run(data):
    try:
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            return [*against_the_diff(Path(first)), refresh_against_a_new_run(Path(second))]
    finally:
        LocalServer(Path(os.environ["NIGHTDESK_HOME"])).stop()
