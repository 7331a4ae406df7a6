"""Commands that connect coding agents."""

import os
import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from workbench.api import Workbench
from workbench.cli.command import Call
from workbench.cli.flags import option
from workbench.cli.terminal import Line, write
from workbench.errors import GraphError, choice
from workbench.results.setup import Setup

_INSTALL = 'pipx install --force ".[mcp]"'
_WOULD = {"added": "would add", "updated": "would update", "removed": "would remove"}


def mcp(
    call: Call,
    root: Annotated[
        str | None,
        option(help="The project. Default: CLAUDE_PROJECT_DIR, else this folder.", metavar="PATH"),
    ] = None,
) -> None:
    """Serve the graph to an agent, over MCP on standard input and output."""
    if root == "${workspaceFolder}":  # a client that reads Cursor's config, but not its variables
        root = None
    folder = Path(os.path.expanduser(root or os.environ.get("CLAUDE_PROJECT_DIR") or ".")).resolve()
    bench = Workbench(folder, pot=call.settings["pot"])
    if not root:
        _must_be_project(bench, "graph mcp --root PATH")
    try:
        from workbench.mcp.server import serve
    except ImportError as error:
        message = f"`graph mcp` needs the `mcp` extra, which is missing or too old ({error})."
        raise GraphError("missing_extra", message, next_action=_INSTALL) from None
    if sys.stdin.isatty():
        hint = "Waiting for an MCP client. `graph setup` registers it with one."
        write([hint], sys.stderr)
    serve(folder, **call.settings)


def setup(
    call: Call,
    agent: Annotated[
        str, option(help="claude, codex, cursor, gemini, opencode or vscode.", metavar="NAME")
    ],
    hooks: Annotated[bool, option(help="Also install hooks, which bring memory unasked.")] = False,
    dry_run: Annotated[bool, option(help="Show it, and change nothing.")] = False,
    remove: Annotated[bool, option(help="Take out all that setup put in.")] = False,
) -> None:
    """Install the skill and register the MCP server, in this project's config for an agent."""
    from workbench.setup.agents import AGENTS
    from workbench.setup.install import set_up

    name = choice(agent, AGENTS, "agent")
    _must_be_project(call.bench, "the same command in the project's folder")
    result = set_up(call.bench.root, name, remove, dry_run, hooks)
    if not remove:
        config = next(file.path for file in result.files if file.holds == "server")
        result.warnings += _setup_warnings(call, config)
    if dry_run:
        flag = " --remove" if remove else " --hooks" if hooks else ""
        result.recommended_next_action = f"graph setup --agent {name}{flag}"
    elif remove:
        result.recommended_next_action = "git status"
    elif hooks:
        result.recommended_next_action = f"{AGENTS[name].then}; {AGENTS[name].then_for_hooks}"
    else:
        result.recommended_next_action = AGENTS[name].then
    call.reply(result, _lines)


def _must_be_project(bench: Workbench, step: str) -> None:
    """Refuse the home or top folder, where all projects would share one memory."""
    if bench.root in (Path(os.path.expanduser("~")).resolve(), Path(bench.root.anchor)):
        message = f"{bench.root} is the home or top folder, not a project."
        raise GraphError("validation_error", message, next_action=step)


def _setup_warnings(call: Call, config: str) -> Iterator[str]:
    if shutil.which("graph") is None:
        yield "`graph` is not on PATH, so the agent cannot start the server yet."
    if find_spec("mcp") is None:
        yield f"The server needs the `mcp` extra: {_INSTALL}"
    if call.settings["pot"] or call.settings["actor"]:
        yield f"--pot and --actor are not saved. Add them to the server's `args` in {config}."


def _lines(result: Setup) -> Iterator[Line]:
    for file in result.files:
        action = _WOULD.get(file.action, file.action) if result.status == "dry_run" else file.action
        line = f"{file.path}: {action} the {file.holds}"
        if file.action in ("unchanged", "absent"):
            verb = "are" if file.holds == "hooks" else "is"
            state = "not there" if action == "absent" else "up to date"
            line = f"{file.path}: the {file.holds} {verb} {state}"
        yield (f"{line}, since {file.reason}.", "yellow") if file.reason else f"{line}."
        yield from ((f"  + {line}".rstrip(), "green") for line in (file.text or "").splitlines())
    if result.status == "dry_run":
        yield "This was a dry run: nothing was changed."
