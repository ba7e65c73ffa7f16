"""The scholarly services that a project uses."""

from nightdesk.papers.services.arxiv import Arxiv
from nightdesk.papers.services.indexes import Crossref, OpenAlex, SemanticScholar
from nightdesk.settings.project import Project

ScholarlyService = Arxiv | SemanticScholar | OpenAlex | Crossref
SERVICES: dict[str, type[ScholarlyService]] = {
    "arxiv": Arxiv,
    "semanticscholar": SemanticScholar,
    "openalex": OpenAlex,
    "crossref": Crossref,
}


def configured_services(project: Project) -> list[ScholarlyService]:
    """A client for each service in `paper_sources`, in that order."""
    return [SERVICES[name](project) for name in dict.fromkeys(project.config.paper_sources) if name in SERVICES]
