"""Ask: a question, its job and depth and the most that it can cost, to run now or to queue."""

from dataclasses import dataclass
from decimal import Decimal
from http import HTTPStatus

from starlette.responses import Response

from nightdesk.code.request import CodeOptions, Tier, code_request
from nightdesk.engine.request import checked_question
from nightdesk.errors import InputError
from nightdesk.job_registry import most_it_can_cost
from nightdesk.ledger.ledger import Ledger
from nightdesk.money import ZERO
from nightdesk.papers.batch import PaperCap
from nightdesk.queuefile.file import add_item, ensure_queue
from nightdesk.queuefile.lines import NotAnItem, QueueItem, clean_question
from nightdesk.room.visit import Visit, see
from nightdesk.web.modes import MODES
from nightdesk.web.request import WebOptions, web_request

JOBS = {
    "code": ("Code", "This project's code and its history"),
    "web": ("Web", "The web, or sources that you name"),
    "papers": ("Papers", "The papers that you hold"),
    "paper": ("Summary", "One paper, by title, link or id"),
}
AUTOMATIC = "automatic"
_TIERS: dict[str, tuple[Tier, str]] = {
    AUTOMATIC: ("complex", "As deep as it needs"),
    "quick": ("simple", "One function or file"),
    "standard": ("medium", "How a feature works"),
    "deep": ("complex", "Across the codebase"),
}
_DEFAULT_DEPTHS = {"code": AUTOMATIC, "web": "standard"}
"""As on the command line, so that asking the same again resumes what began there."""
_QUEUE_PREFIXES = {"code": "code: ", "web": "", "paper": "paper: "}


@dataclass(frozen=True)
class Depth:
    name: str
    scope: str
    cap: Decimal


def show(visit: Visit, status: int = HTTPStatus.OK) -> Response:
    depths: dict[str, list[Depth]] = {}
    caps: dict[str, Decimal] = {}
    left = None
    with visit.part():
        depths, caps = {"code": _code_depths(visit), "web": _web_depths(visit)}, _paper_caps(visit)
    with visit.part():
        left = Ledger(visit.project).left()
    return visit.page(
        "ask.html",
        status,
        jobs=JOBS,
        depths=depths,
        default_depths=_DEFAULT_DEPTHS,
        caps=caps,
        left=left,
        runs=visit.runs.recent(5),
    )


def submit(visit: Visit) -> Response:
    """If it is refused, the form comes back as it was filled in."""
    with visit.part():
        question = checked_question(visit.given("question"), "Write a question first.")
        job = visit.given("job")
        depth = visit.given(f"{job}_depth", _DEFAULT_DEPTHS.get(job, "standard"))
        if job not in JOBS or depth not in (_TIERS if job == "code" else MODES):
            raise InputError("Choose where to look, and how deep.")
        sources = visit.given_lines("sources") if job == "web" else []
        if visit.given("action") == "queue":
            return _queue(visit, question, job, depth, sources)
        return visit.start(question, *_command(job, depth, sources), "--", question)
    return show(visit, HTTPStatus.BAD_REQUEST)


def _command(job: str, depth: str, sources: list[str]) -> list[str]:
    if job == "code":
        return ["code"] if depth == AUTOMATIC else ["code", "--tier", _TIERS[depth][0]]
    if job == "web":
        return ["web", f"--{depth}", *(f"--source={source}" for source in sources)]
    return ["papers", "ask" if job == "papers" else "search"]


def _queue(visit: Visit, question: str, job: str, depth: str, sources: list[str]) -> Response:
    if job not in _QUEUE_PREFIXES:
        raise InputError("A question to your papers cannot be queued. Run it now.")
    if sources:
        raise InputError("A queued question cannot name its sources. Run it now, or leave the sources out.")
    try:
        mode = "deep" if depth == AUTOMATIC else depth  # in the queue, a mode only limits how deep code research goes
        item = QueueItem(mode, clean_question(_QUEUE_PREFIXES[job] + question))
    except NotAnItem as reason:
        raise InputError(f"Nothing was added: {reason}.") from None
    ensure_queue(visit.project)
    return see(f"/queue?said={'added' if add_item(visit.project, item) else 'known'}")


def _code_depths(visit: Visit) -> list[Depth]:
    depths = []
    for name, (tier, scope) in _TIERS.items():
        request = code_request(visit.project, "?", CodeOptions(largest_tier=tier), writer=visit.writer)
        depths.append(Depth(name, scope, most_it_can_cost(visit.project, request)))
    return depths


def _web_depths(visit: Visit) -> list[Depth]:
    depths = []
    for mode in MODES.values():
        options = WebOptions(mode=mode.name, sources=visit.project.config.sources)
        request = web_request(visit.project, "?", options, writer=visit.writer)
        depths.append(Depth(mode.name, f"Up to {mode.sources} sources", most_it_can_cost(visit.project, request)))
    return depths


def _paper_caps(visit: Visit) -> dict[str, Decimal]:
    return {
        "papers": visit.project.config.paper_cap if visit.has_model else ZERO,
        "paper": PaperCap.of(visit.project, visit.writer, None, in_batch=False).total,
    }
