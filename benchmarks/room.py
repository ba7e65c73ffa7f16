"""The reading room's pages with 1,000 reports, beside `nightdesk reports`, and the size of an export."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx

from benchmarks.figures import Figure
from nightdesk.report.listing import evidence_path
from nightdesk.room.export import report_html
from nightdesk.room.process import RoomProcess
from nightdesk.room.report_index import report_name
from nightdesk.settings.project import load_project
from tests.library.digest.nights import ended, register

EXAMPLE = Path(__file__).parents[1] / "docs" / "example" / "report.md"
REPORTS = int(os.environ.get("NIGHTDESK_BENCHMARK_REPORTS", "1000"))
LAST_NIGHT, PAPERS, ROUNDS = 35, 500, 5


def fill(project):
    """Copies of the example report, of which the ledger knows some as last night's. Returns the last."""
    (project.root / "reports").mkdir()
    for number in range(REPORTS):
        report = project.root / "reports" / f"{number}.md"
        shutil.copy(EXAMPLE, report)
        shutil.copy(evidence_path(EXAMPLE), evidence_path(report))
        if number < LAST_NIGHT:
            ended(project, f"Question {number}?", "complete", "0.1", report=project.relative(report))
    register(project, *({"title": f"Paper {number}"} for number in range(PAPERS)))
    return report


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def run(data):
    with tempfile.TemporaryDirectory() as folder:
        project = load_project(folder)
        report = fill(project)
        pages = ["/", "/library", "/library?q=how", "/papers", "/queue", "/tracked", "/ask"]
        pages = {f"page {page}": page for page in pages} | {"a report": f"/reports/{report_name(project, report)}"}
        command = [sys.executable, "-m", "nightdesk", "-C", folder, "reports"]
        room = RoomProcess.of(project.home, project.root)
        room.ensure(project.root)
        try:
            with httpx.Client(base_url=room.address("", sign_in=False), timeout=120, follow_redirects=True) as browser:
                browser.get(room.address()).raise_for_status()

                def one_round():
                    times = {"reports": seconds(lambda: subprocess.run(command, check=True, capture_output=True))}
                    for name, page in pages.items():
                        times[name] = seconds(lambda page=page: browser.get(page).raise_for_status())
                    report.touch()
                    times["page /, just after a report has changed"] = seconds(
                        lambda: browser.get("/").raise_for_status()
                    )
                    return times

                _, *rounds = (one_round() for _ in range(1 + ROUNDS))
        finally:
            room.daemon.stop()
        exported = len(report_html(project, report).encode())

    medians = {name: median(times[name] for times in rounds) for name in rounds[0]}
    listing = medians.pop("reports")
    figures = [
        Figure(
            f"{name} against `reports`", taken / listing, at_most=0.333, note=f"{taken:.3f} s against {listing:.2f} s"
        )
        for name, taken in medians.items()
    ]
    return [*figures, Figure("KB in the export of the example report", exported / 1000, at_most=300)]
