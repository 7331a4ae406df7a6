"""A diff as review units, for the terminal or a pull request."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from workbench.cli import units_text
from workbench.cli.command import Call, NoRefresh, Offset, option
from workbench.cli.terminal import Line, write
from workbench.errors import GraphError

if TYPE_CHECKING:
    from workbench.results.units import Units


def units(
    call: Call,
    from_ref: Annotated[
        str | None,
        option("Start where this and the change parted. Default: HEAD.", "--from", metavar="REF"),
    ] = None,
    to_ref: Annotated[
        str | None, option("End at this commit. Default: the working tree.", "--to", metavar="REF")
    ] = None,
    budget: Annotated[int, option("The most changed lines of a unit.", metavar="LINES")] = 400,
    markdown: Annotated[bool, option("Print Markdown for a pull request.", "--markdown")] = False,
    unit: Annotated[
        int | None, option("Only this unit, with longer lists.", metavar="NUMBER")
    ] = None,
    limit: Annotated[int, option("List at most this many units.")] = 20,
    offset: Offset = 0,
    no_refresh: NoRefresh = False,
) -> None:
    """Group a diff into review units, and say what each puts at risk."""
    if markdown and call.json:
        raise GraphError("usage_error", "Give --markdown or --json, not both.")
    result = call.bench.units(
        from_ref=from_ref,
        to_ref=to_ref,
        budget=budget,
        unit=unit,
        limit=limit,
        offset=offset,
        refresh=not no_refresh,
    )
    if not markdown:
        call.reply(result, _lines)
        return
    from workbench.cli.units_markdown import document

    write(document(result))
    write([(f"warning: {warning}", "yellow") for warning in result.warnings], sys.stderr)
    write([f"Next: {result.recommended_next_action}"], sys.stderr)


def _lines(result: "Units") -> Iterator[Line]:
    yield units_text.title(result)
    yield from ((text, "yellow") for text in units_text.notices(result))
    for unit in result.units:
        yield ""
        yield units_text.heading(unit), "cyan"
        for section in units_text.sections(unit, str):
            colour = "yellow" if section.is_alarm else ""
            yield f"  {section.title}", colour
            yield from ((f"    {item}", colour) for item in section.items)
    if cut := units_text.cut(result, result.units):
        yield from ("", (cut, "yellow"))
