"""One free request to each scholarly service, to see whether it answers from this machine."""

from collections.abc import Callable

from nightdesk.papers.services.arxiv import Arxiv
from nightdesk.papers.services.indexes import Crossref, OpenAlex, SemanticScholar
from nightdesk.settings.project import Project

_CLIENTS: dict[str, type[Arxiv | SemanticScholar | OpenAlex | Crossref]] = {
    "arxiv": Arxiv,
    "semanticscholar": SemanticScholar,
    "openalex": OpenAlex,
    "crossref": Crossref,
}


def paper_service_probes(project: Project) -> dict[str, Callable[[], None]]:
    """A probe for each service in `paper_sources`, by the service's name.

    A probe blocks, never answers from the cache, and raises a NightdeskError with the cause if the service fails.
    """
    clients = [_CLIENTS[name](project) for name in project.config.paper_sources if name in _CLIENTS]
    return {client.name: client.probe for client in clients}
