"""Sends a message through one of the user's Prefect notification blocks."""

import inspect
from typing import Any

import httpx
from prefect import get_client
from prefect.blocks.abstract import NotificationError
from prefect.blocks.core import Block

from nightdesk.errors import InputError, NightdeskError, TransientError
from nightdesk.tasks.retrying import retrying_task


@retrying_task("notify")
async def send_notification(block_name: str, subject: str, body: str) -> None:
    """A webhook's address is its secret, and the libraries' errors quote it, so none of their text is passed on."""
    block: Any = await Block.aload(await _full_name(block_name))
    failure = f"The notification block {block_name} could not send"
    try:
        with block.raise_on_failure():
            if inspect.isawaitable(sending := block.notify(body, subject)):
                await sending
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        kind = TransientError if status >= 500 or status == httpx.codes.TOO_MANY_REQUESTS else NightdeskError
        raise kind(f"{failure} (HTTP {status}). Check it in the Prefect UI.") from None
    except (httpx.HTTPError, NotificationError):
        raise TransientError(f"{failure}. Check it in the Prefect UI.") from None


async def _full_name(written: str) -> str:
    """`slack-webhook/team`, for that or for `team`."""
    async with get_client() as client:
        documents = await client.read_block_documents(include_secrets=False)
    names = [
        f"{document.block_type.slug}/{document.name}"
        for document in documents
        if document.block_type and document.block_schema and "notify" in document.block_schema.capabilities
    ]
    meant = [name for name in names if written.strip().lower() in (name, name.partition("/")[2])]
    if len(meant) == 1:
        return meant[0]
    fix = (
        f"Set `notify` to one of: {', '.join(meant or names)}."
        if names
        else "Create one in the Prefect UI, under Blocks."
    )
    raise InputError(f"There is no {'single ' if meant else ''}notification block named {written}. {fix}")
