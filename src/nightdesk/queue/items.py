"""A queue item as work: its request, what it reserves, and what is said of it."""

from dataclasses import dataclass
from decimal import Decimal

from nightdesk.code.request import Tier, code_options, code_request
from nightdesk.code.sessions import sessions_folder
from nightdesk.engine.request import Request, RunSettings
from nightdesk.job_registry import most_it_can_cost
from nightdesk.money import dollars
from nightdesk.queuefile.lines import QueueItem
from nightdesk.report.naming import report_name
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName
from nightdesk.web.modes import MODES
from nightdesk.web.request import WebDetails, web_options, web_request

WORK_SECONDS = 600
_TIERS: dict[str, Tier] = {"quick": "simple", "standard": "medium", "deep": "complex"}


@dataclass(frozen=True)
class Work:
    item: QueueItem
    request: Request
    """For a paper this only stands in: its real request is known once it has been looked up."""
    reserved: Decimal

    def numbered(self, project: Project, index: int) -> "Work":
        """With its report named for its position in the run."""
        if self.item.job != "web":
            return self
        name = report_name(self.request.question, project.now(), index)
        details = WebDetails(name=name).model_dump(exclude_none=True)
        return Work(self.item, self.request.model_copy(update={"details": details}), self.reserved)

    @property
    def estimate(self) -> Decimal | None:
        return MODES[self.item.mode].estimate if self.item.job == "web" and self.request.writer == "claude" else None

    @property
    def price(self) -> str:
        if not self.reserved:
            return "free"
        cap = f"at most {dollars(self.reserved)}"
        return f"about {dollars(self.estimate)}, {cap}" if self.estimate else cap

    def destination(self, project: Project) -> str:
        """The report's path, or its folder where the job names it later."""
        if self.item.job == "web":
            return f"reports/{WebDetails.model_validate(self.request.details).name or ''}"
        if self.item.job == "code":
            return f"{project.relative(sessions_folder(project))}/"
        return f"{project.config.summary_output_dir}/"


def work_for(project: Project, item: QueueItem, writer: WriterName, fresh: bool = False) -> Work:
    batch = RunSettings(fresh=fresh, in_batch=True, stagger=True, seconds=WORK_SECONDS)
    if item.job == "web":
        options = web_options(project, item.question, mode=item.mode)
        request = web_request(project, item.question, options, writer=writer, **batch)
    elif item.job == "code":
        sized = code_options(project, item.subject, largest_tier=_TIERS[item.mode])
        request = code_request(project, item.subject, sized, writer=writer, **batch)
    else:
        request = Request(project=str(project.root), job="paper", question=item.subject, writer=writer, **batch)
    return Work(item, request, most_it_can_cost(project, request))
