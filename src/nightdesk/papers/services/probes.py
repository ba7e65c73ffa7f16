"""One free request to each scholarly service, to see whether it answers from this machine."""

from collections.abc import Callable

from nightdesk.papers.services.configured import configured_services
from nightdesk.settings.project import Project


def paper_service_probes(project: Project) -> dict[str, Callable[[], None]]:
    """A probe for each service in `paper_sources`, by the service's name.

    A probe blocks, never answers from the cache, and raises a NightdeskError with the cause if the service fails.
    """
    return {service.name: service.probe for service in configured_services(project)}
