"""Declaring a command, which takes its flags from the Workbench method that it calls.

Each parameter of the method becomes a flag of the same name, type and default, and its entry
under `Args:` becomes the help. A command states only what differs. `method_command` declares one
that calls the method and prints the result, and `flags_of` one that has logic of its own.
"""

import inspect
from collections.abc import Callable, Iterable, Sequence
from inspect import Parameter
from types import SimpleNamespace
from typing import Annotated, Any, NamedTuple, get_args, get_origin, get_type_hints

import typer

from workbench.api.base import PathLike
from workbench.api.docstrings import parameter_docs, summary
from workbench.cli.command import Call, R
from workbench.cli.terminal import Line

Function = Callable[..., Any]


class Flag(NamedTuple):
    """How a parameter is spelled on the command line. What is left out has its default."""

    names: tuple[str, ...] = ()
    help: str | None = None
    metavar: str | None = None
    positional: bool = False


def option(*names: str, help: str | None = None, metavar: str | None = None) -> Flag:
    return Flag(names, help, metavar)


def argument(metavar: str, help: str | None = None) -> Flag:
    return Flag(help=help, metavar=metavar, positional=True)


# Parameters that are spelled alike in every command that does not say otherwise.
_USUAL = {
    **dict.fromkeys(("as_of", "since", "until", "ttl", "lease"), option(metavar="TIME")),
    **dict.fromkeys(("by", "approved_by", "subgraph", "view"), option(metavar="NAME")),
    **dict.fromkeys(
        ("proposer", "created_by", "claimed_by", "environment"), option(metavar="NAME")
    ),
    **dict.fromkeys(("entity", "expect", "idempotency_key"), option(metavar="KEY")),
    **dict.fromkeys(("query", "task"), option(metavar="TEXT")),
    **dict.fromkeys(("evidence", "source_ref"), option(metavar="REF")),
    "known_at": option(metavar="TIME|MUTATION_ID"),
    "from_ref": option("--from", metavar="REF"),
    "to_ref": option("--to", metavar="REF"),
    "budget": option(metavar="LINES"),
    "plan": option(metavar="PLAN_ID"),
    "mutation": option(metavar="MUTATION_ID"),
    "plan_id": argument("PLAN_ID"),
    "item_id": argument("ITEM_ID"),
    "predicates": option("--predicate", metavar="NAME"),
    "scope": option(metavar="KIND:VALUE"),
    "time_window": option("--time-window", "--window", metavar="TIME"),
    "refresh": option("--no-refresh", help="Use the index as it is, and warn if it is stale."),
}
# The API's types that Typer does not know.
_TYPES: dict[Any, Any] = {
    Sequence[str]: list[str],
    PathLike: str,
    PathLike | None: str | None,
    PathLike | Sequence[PathLike]: list[str],
}
_COMMON = (
    ("json", bool, False, "Print one JSON envelope and nothing else."),
    ("pot", str | None, None, "The namespace. Default: GRAPH_POT, else `default`."),
    ("actor", str | None, None, "Who is acting. Default: GRAPH_ACTOR."),
    ("verbose", bool, False, "Log each step on standard error."),
)


class Command(NamedTuple):
    run: Function  # takes the Call, then the flags' values by name
    method: Function | None = None
    flags: dict[str, Flag] = {}
    without: Sequence[str] = ()


def flags_of(
    method: Function, *, without: Sequence[str] = (), **flags: Flag
) -> Callable[[Function], Command]:
    """Give a function the flags of a method, which it receives as `**flags`.

    A parameter that the function declares, as `Annotated[type, option(...)]`, is one more flag,
    or replaces the method's of that name.

    Args:
        method: The Workbench method.
        without: Its parameters that get no flag.
        flags: Its parameters that are positional, or have another name or a metavar.
    """
    return lambda run: Command(run, method, flags, without)


def method_command(
    method: Callable[..., R],
    render: Callable[[R], Iterable[Line]],
    *,
    refusal: Callable[[R], Iterable[Line]] | None = None,
    progress: str | None = None,
    **flags: Flag,
) -> Command:
    """Make a command that calls a method and prints its result.

    Args:
        method: The Workbench method.
        render: Turns the result into text.
        refusal: Turns the would-be result of a refusal into text.
        progress: The label of a progress bar, for a method that reports progress.
        flags: As for `flags_of`.
    """

    def run(call: Call, **values: Any) -> None:
        call.render_detail = refusal
        if progress:
            with call.progress(progress) as report:
                result = method(call.bench, progress=report, **values)
        else:
            result = method(call.bench, **values)
        call.reply(result, render)

    return Command(run, method, flags, without=["progress"] if progress else [])


def as_typer_command(declared: Command | Function, call: Call) -> Callable[..., None]:
    """Return a function whose signature tells Typer the command's flags, and the common ones."""
    command = declared if isinstance(declared, Command) else Command(declared)
    own = _parameters(command.run)
    taken = _parameters(command.method, command.without) if command.method else {}
    docs, flags = parameter_docs(command.method), _USUAL | command.flags
    found = taken | own
    if unknown := command.flags.keys() - taken.keys():
        raise TypeError(f"{command.method} has no parameter {', '.join(unknown)}")
    parameters = [
        _for_typer(parameter, flags.get(name, Flag()), docs.get(name, ""))
        for name, parameter in found.items()
    ]
    for name, kind, default, text in _COMMON:
        info = typer.Option(f"--{name}", help=text, rich_help_panel="On every command")
        parameters.append(_keyword(name, Annotated[kind, info], default))

    def run(**values: Any) -> None:
        call.json = values.pop("json")
        call.settings = {name: values.pop(name) for name in ("pot", "actor", "verbose")}
        given = {
            name: not value if found[name].default is True else value
            for name, value in values.items()
            if value is not None
        }
        command.run(call, **given)

    run.__doc__ = command.run.__doc__ or summary(command.method)
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameters(function: Function, without: Sequence[str] = ()) -> dict[str, Parameter]:
    """Return the named parameters after `self` or `call`, with their annotations evaluated."""
    _, *rest = inspect.signature(function).parameters.values()
    named = [one for one in rest if one.kind != one.VAR_KEYWORD and one.name not in without]
    # The return annotation is left out, since it names a model that is imported only when used.
    annotated = SimpleNamespace(__annotations__={one.name: one.annotation for one in named})
    hints = get_type_hints(annotated, function.__globals__, include_extras=True)
    return {one.name: one.replace(annotation=hints[one.name]) for one in named}


def _for_typer(parameter: Parameter, flag: Flag, doc: str) -> Parameter:
    kind, default = parameter.annotation, parameter.default
    if get_origin(kind) is Annotated:
        kind, flag = get_args(kind)
    kind, text = _TYPES.get(kind, kind), flag.help or doc
    if default == ():
        default = None
    elif default is True:  # the switch turns it off, as --no-refresh does
        default = False
    if flag.positional:
        info = typer.Argument(help=text, metavar=flag.metavar, show_default=False)
    else:
        names = flag.names or ["--" + parameter.name.replace("_", "-")]
        repeats = " Repeats." if kind in (list[str], list[str] | None) else ""
        info = typer.Option(*names, help=text + repeats, metavar=flag.metavar)
    return _keyword(parameter.name, Annotated[kind, info], default)


def _keyword(name: str, annotation: Any, default: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
