"""Running a command. Only the command that is asked for is built."""

import os
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from workbench.cli.command import Call
from workbench.cli.flags import as_typer_command
from workbench.commands import COMMANDS
from workbench.errors import GraphError
from workbench.version import __version__

_GROUPS = {
    "bulk": "Load many ops.",
    "timeline": "What happened, and when.",
    "pot": "Namespaces in the store.",
    "plans": "List, show and prune plans.",
    "hypothesis": "Suspect and check faults in a diff, for `trial` to judge.",
    "inbox": "What is not sure enough to be a fact.",
}
_SWITCHES, _WITH_VALUE = ("--json", "--verbose"), ("--pot", "--actor")

_HELP = """A project memory that coding agents can write to and people can trust.

Start with `graph build` and `graph impact FILE`. To write, take a `graph mutation-template` to \
`graph propose`, then `graph commit --verify`.

--json, --verbose, --pot and --actor work on every command, at any position."""


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_switch_types(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_switch_types(super().get_params(ctx))


def _without_switch_types(parameters: list[Any]) -> list[Any]:
    """Typer would print <bool> beside a switch, even its own --help, as if it took a value."""
    for parameter in parameters:
        if isinstance(parameter, TyperOption) and parameter.is_flag:
            parameter.metavar = ""
    return parameters


def build(call: Call, names: list[str]) -> typer.Typer:
    settings = {"help_option_names": ["--help", "-h"]}
    app = typer.Typer(
        cls=_Group, add_completion=False, pretty_exceptions_enable=False, context_settings=settings
    )

    @app.callback(help=_HELP)
    def root(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
        pass

    groups: dict[str, typer.Typer] = {}
    for name in names:
        group, _, last = name.rpartition(" ")
        module_name, panel = COMMANDS[name]
        if group and group not in groups:
            groups[group] = typer.Typer(cls=_Group, help=_GROUPS[group])
            app.add_typer(groups[group], name=group, rich_help_panel=panel)
        module = import_module(f"workbench.cli.{module_name}")
        attribute = f"{name}_" if iskeyword(name) else name.replace(" ", "_").replace("-", "_")
        command = as_typer_command(getattr(module, attribute), call)
        parent = groups.get(group, app)
        parent.command(last, cls=_Command, rich_help_panel=None if group else panel)(command)
    return app


def _split(args: list[str]) -> tuple[str, list[str]]:
    """Return the command's name, and its arguments with the common flags moved after the name."""
    words: list[str] = []
    flags: list[str] = []
    rest = list(args)
    while rest and " ".join(words) not in COMMANDS:
        flag, _, _ = rest[0].partition("=")
        if flag in _SWITCHES + _WITH_VALUE:
            size = 2 if rest[0] in _WITH_VALUE else 1
            flags, rest = flags + rest[:size], rest[size:]
        elif rest[0].startswith("-") or (words and words[0] not in _GROUPS) or len(words) == 2:
            break
        else:
            words.append(rest.pop(0))
    name = " ".join(words)
    return name, [*words, *flags, *rest] if name in COMMANDS else [*words, *rest]


def run(args: list[str]) -> int:
    name, words = _split(args)
    call = Call(name, "--json" in (args[: args.index("--")] if "--" in args else args))
    try:
        if words == ["--version"]:
            print(f"graph {__version__}")
            return 0
        if not call.json and (not words or (words == [name] and name in _GROUPS)):
            words.append("--help")
        code = _invoke(call, words)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has left, as `head` does. Keep Python from complaining at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return call.exit_code
    return code


def _invoke(call: Call, words: list[str]) -> int:
    try:
        app = build(call, [call.name] if call.name in COMMANDS else list(COMMANDS))
        return int(app(words, prog_name="graph", standalone_mode=False) or call.exit_code)
    except GraphError as error:
        call.fail(error)
    except typer.TyperException as error:
        message = getattr(error, "format_message", error.__str__)()
        known = call.name if call.name in COMMANDS or call.name in _GROUPS else ""
        step = f"graph {known} --help" if known else "graph --help"
        call.fail(GraphError("usage_error", message, next_action=step))
    except typer.Abort:
        call.fail(GraphError("interrupted", "Stopped."))
    except BrokenPipeError:
        raise
    except Exception as error:
        if os.environ.get("GRAPH_DEBUG"):
            raise
        message = f"{type(error).__name__}: {error}. This is a bug; GRAPH_DEBUG=1 shows where."
        call.fail(GraphError("unexpected_cli_error", message))
    return call.exit_code
