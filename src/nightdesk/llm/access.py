"""Tries the project's models at no cost, for `nightdesk doctor --online`."""

import asyncio

from nightdesk.errors import NightdeskError
from nightdesk.ledger.run_budget import NotBilled
from nightdesk.llm.client import provider_for
from nightdesk.settings.project import Project


def check_access(project: Project) -> dict[str, str | None]:
    """What is wrong with each model's address, key or price, by the model's name. None where nothing is."""
    config = project.config
    names = dict.fromkeys([config.lead_model, config.reader_model, config.fallback_model])
    return {name: asyncio.run(_problem_with(project, name)) for name in names if name}


async def _problem_with(project: Project, model: str) -> str | None:
    try:
        provider = provider_for(project, model)
        try:
            await provider.try_access()
        finally:
            await provider.close()
    except NotBilled as refused:
        return str(refused.error)
    except NightdeskError as error:
        return str(error)
    return None
