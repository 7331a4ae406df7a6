"""A diff as review units, for the terminal or a pull request."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from workbench.api import Workbench
from workbench.cli import units_text
from workbench.cli.command import Call
from workbench.cli.flags import flags_of, option
from workbench.cli.terminal import Line, write
from workbench.errors import GraphError

if TYPE_CHECKING:
    from workbench.results.units import Units


@flags_of(Workbench.units, budget=option(metavar="LINES"), unit=option(metavar="NUMBER"))
def units(
    call: Call,
    markdown: Annotated[bool, option(help="Print Markdown for a pull request.")] = False,
    **flags: Any,
) -> None:
    if markdown and call.json:
        raise GraphError("usage_error", "Give --markdown or --json, not both.")
    result = call.bench.units(**flags)
    if not markdown:
        call.reply(result, _lines)
        return
    from workbench.cli.units_markdown import document

    write(document(result))
    call.remarks(result)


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
    if cut := units_text.truncation_note(result, result.units):
        yield from ("", (cut, "yellow"))
