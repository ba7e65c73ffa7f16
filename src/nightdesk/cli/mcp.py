"""`nightdesk mcp`."""

from importlib.util import find_spec

import click

from nightdesk.cli.output import common_options, current_project
from nightdesk.errors import SetupError


@click.command()
@common_options
def mcp() -> None:
    """Serve this project to a coding agent over MCP, on stdin and stdout."""
    if not find_spec("mcp"):
        raise SetupError('The MCP server needs an extra. In nightdesk\'s checkout, run: pip install ".[mcp]"')
    from nightdesk.cli.mcp_tools import build_server

    build_server(current_project()).run("stdio")
