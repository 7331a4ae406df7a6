"""The commands of a review: `hypothesis` and `trial`."""

from collections.abc import Iterator
from typing import Annotated, Any

from workbench.api import Workbench
from workbench.cli import trial_report
from workbench.cli.command import Call, print_json
from workbench.cli.flags import argument, flags_of, method_command, option
from workbench.cli.inbox import inbox_lines
from workbench.cli.plan_text import plan_lines
from workbench.cli.terminal import Line, write
from workbench.errors import GraphError
from workbench.results.trial import FinishedUnit, Trial
from workbench.results.wording import count

_BUDGET = option(metavar="LINES")


def _finished_lines(result: FinishedUnit) -> Iterator[Line]:
    yield f"Finished {result.unit_id}. {count(result.units_left, 'unit')} left to read."


hypothesis_add = method_command(
    Workbench.hypothesis_add, inbox_lines, at=option(metavar="FILE:LINE"), budget=_BUDGET
)
hypothesis_assess = method_command(Workbench.hypothesis_assess, inbox_lines, budget=_BUDGET)
hypothesis_finish = method_command(
    Workbench.hypothesis_finish, _finished_lines, unit_id=argument("UNIT_ID"), budget=_BUDGET
)
hypothesis_record = method_command(
    Workbench.hypothesis_record, plan_lines, refusal=plan_lines, budget=_BUDGET
)


@flags_of(Workbench.trial, budget=_BUDGET)
def trial(
    call: Call,
    markdown: Annotated[bool, option(help="Print Markdown for a pull request.")] = False,
    sarif: Annotated[bool, option(help="Print SARIF 2.1.0, for code scanning.")] = False,
    **flags: Any,
) -> None:
    if markdown + sarif + call.json > 1:
        raise GraphError("usage_error", "Give only one of --markdown, --sarif and --json.")
    if not (markdown or sarif):
        call.render_detail = trial_report.lines
        call.reply(call.bench.trial(**flags), trial_report.lines)
        return

    def print_document(result: Trial) -> None:
        if sarif:
            print_json(trial_report.sarif(result), indent=2)
        else:
            write(trial_report.markdown(result))

    try:
        result = call.bench.trial(**flags)
    except GraphError as error:
        if isinstance(error.detail, Trial):  # a gate that fails still gives its report
            print_document(error.detail)
        raise
    print_document(result)
    call.remarks(result)
