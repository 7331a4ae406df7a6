"""`graph hook`, as `--help` lists it. `main` starts it without loading Typer."""

from typing import Annotated

from workbench.cli.command import Call
from workbench.cli.flags import option
from workbench.hook.clients import CLIENTS


def hook(
    call: Call, agent: Annotated[str, option(help="Whose event it is.", metavar="|".join(CLIENTS))]
) -> None:
    """Answer an agent's event, on standard input, with what the memory knows about it."""
    from workbench.hook.command import serve

    serve(agent, call.settings["pot"], call.settings["actor"])
