"""Whether arXiv, OpenAlex or Crossref says that a paper was withdrawn or retracted."""

from collections.abc import Sequence

from nightdesk.errors import NightdeskError
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.services.arxiv import Arxiv
from nightdesk.papers.services.configured import ScholarlyService, configured_services
from nightdesk.papers.services.indexes import Crossref, OpenAlex
from nightdesk.settings.project import Project


class Retractions:
    """Asks the services in `paper_sources`. Its calls block. One that fails is noted, and is not asked again."""

    def __init__(self, project: Project) -> None:
        services = configured_services(project)
        self._arxiv = next((service for service in services if isinstance(service, Arxiv)), None)
        self._indexes = [service for service in services if isinstance(service, OpenAlex | Crossref)]
        self._failed: set[str] = set()

    def prefetch(self, papers: Sequence[Paper]) -> None:
        """Ask arXiv about many papers at once, since it takes only one request in three seconds."""
        if self._arxiv:
            try:
                self._arxiv.by_ids(paper.arxiv_id for paper in papers if paper.arxiv_id)
            except NightdeskError:
                self._failed.add(self._arxiv.name)

    def check(self, paper: Paper) -> tuple[Paper, list[str]]:
        """The paper, marked if it was withdrawn or retracted, and the names of the services that could not be asked."""
        if paper.withdrawn:
            return paper, []
        services: list[ScholarlyService] = [*self._indexes] if paper.doi else []
        if self._arxiv and paper.arxiv_id:
            services.append(self._arxiv)
        for service in services:
            known = self._ask(service, paper)
            if known and known.withdrawn:
                return paper.model_copy(update={"withdrawn": True, "comment": known.comment or paper.comment}), []
        return paper, [service.name for service in services if service.name in self._failed]

    def _ask(self, service: ScholarlyService, paper: Paper) -> Paper | None:
        if service.name not in self._failed:
            try:
                return service.by_id(paper)
            except NightdeskError:
                self._failed.add(service.name)
        return None
