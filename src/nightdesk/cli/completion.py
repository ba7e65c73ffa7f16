"""`nightdesk completion`."""

import click
from click.shell_completion import get_completion_class

from nightdesk.cli.output import common_options, show


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@common_options
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that makes Tab complete commands and flags.

    \b
    bash, in ~/.bashrc:  eval "$(nightdesk completion bash)"
    zsh, in ~/.zshrc:    eval "$(nightdesk completion zsh)"
    fish, once:          nightdesk completion fish > ~/.config/fish/completions/nightdesk.fish
    """
    completer = get_completion_class(shell)
    assert completer, "click knows these three shells"
    script = completer(ctx.find_root().command, {}, "nightdesk", "_NIGHTDESK_COMPLETE").source()
    show({"script": script}, script)
