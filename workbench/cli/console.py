"""The command that serves the review console."""

import os
import sys
from typing import Annotated

from workbench.cli.command import Call
from workbench.cli.flags import option
from workbench.errors import GraphError
from workbench.results.base import Result


class _Serving(Result):
    url: str


def ui(
    call: Call,
    port: Annotated[int, option(help="The port on 127.0.0.1. 0 takes a free one.")] = 0,
    by: Annotated[
        str | None, option(help="Your name. The pages ask for it if not given.", metavar="NAME")
    ] = None,
    key: Annotated[
        str | None,
        option(help="The SSH key to sign with. Default: git's user.signingkey.", metavar="FILE"),
    ] = None,
) -> None:
    """Review plans and look through the graph in a browser."""
    try:
        from workbench.web.server import Server
    except ImportError as error:
        raise GraphError(
            "missing_extra",
            f"`graph ui` needs the `ui` extra ({error}). Install it from Graph Workbench's folder, "
            "or use `graph review`.",
            next_action='pipx install --force ".[ui]"',
        ) from None

    actor = call.settings["actor"]
    call.settings["actor"] = actor or os.environ.get("GRAPH_ACTOR", "").strip() or "console"
    call.settings["interactive"] = False  # nobody watches the terminal of a server
    call.bench.plans(limit=1)  # a store that cannot be used is said here, not on the first page

    def announce(url: str) -> None:
        about = [
            f"The console shows the pot {call.bench.pot} of {call.bench.root}.",
            "Whoever has this link can approve plans. It works until Ctrl-C stops the console.",
        ]
        call.reply(_Serving(url=url, recommended_next_action=f"open {url}"), lambda _: about)
        sys.stdout.flush()

    Server(call.bench, port, by or actor or "", key).serve(announce)
