"""A trial as text, as Markdown for a pull request, and as SARIF."""

from collections.abc import Iterator
from urllib.parse import quote

from plans.model import Json
from plans.text import first_few
from workbench.cli.terminal import Line
from workbench.cli.units_markdown import MOST_CHARACTERS, code, prose
from workbench.cli.units_text import Quote, Section, between
from workbench.results.trial import WAITING, Judged, OpenUnit, Trial
from workbench.results.wording import count
from workbench.version import __version__

_MOST_NAMED = 5
_RULE = "review-finding"


def lines(result: Trial) -> Iterator[Line]:
    yield _title(result), "green" if result.status == "clean" else "yellow"
    for section in _sections(result, str, _one_line, with_ids=True):
        yield from ("", (section.title, "yellow" if section.is_alarm else ""))
        yield from (f"  {line}" for item in section.items for line in item.split("\n"))


def markdown(result: Trial) -> list[str]:
    found = [f"## {_title(result)}"]
    for section in _sections(result, code, prose, with_ids=False):
        found += ["", f"### {section.title}", ""]
        for item in section.items:
            found += ("- " + item.replace("\n  ", "\n  - ")).split("\n")
    size = 0
    for number, line in enumerate(found):
        if (size := size + len(line) + 1) > MOST_CHARACTERS:
            return [*found[:number], "", "**The rest does not fit in one comment.**"]
    return found


def _title(result: Trial) -> str:
    span = between(result.from_commit, result.to_commit)
    if not result.units_total:
        return f"No changes {span}"
    verdict = {
        "clean": "Clean: no findings",
        "findings": count(len(result.findings), "finding"),
        "incomplete": "Incomplete: no findings so far",
    }[result.status]
    finished = result.units_total - len(result.units_not_finished)
    waiting = f", {len(result.unassessed):,} still to assess" if result.unassessed else ""
    return (
        f"{verdict}, with {finished:,} of {count(result.units_total, 'unit')} read{waiting}, {span}"
    )


def _sections(result: Trial, name: Quote, text: Quote, with_ids: bool) -> Iterator[Section]:
    """List what is to say. Text from the checkout or the store is quoted by `name` or `text`."""

    def hypothesis(one: Judged) -> str:
        place = f"{one.path}:{one.line}" + (" (deleted)" if one.is_deleted else "")
        said = [f"{name(place)} {text(one.summary)}"]
        if one.rule:
            said.append(f"{text(one.reason or '')} ({name(one.rule)})")
        if one.details and one.rule in (None, *WAITING):
            said.append(f"Filed by {text(one.found_by)}: {text(one.details)}")
        if one.assessor_reason:
            said.append(f"Checked by {text(one.assessed_by or '')}: {text(one.assessor_reason)}")
        if not one.rule:
            said.append(f"Evidence: {', '.join(map(name, one.evidence))}.")
        return "\n  ".join([*said, name(one.item_id)] if with_ids else said)

    def unit(one: OpenUnit) -> str:
        return f"{name(one.unit_id)} {first_few(list(map(name, one.to_read)), _MOST_NAMED)}"

    sections = (
        Section("Findings", list(map(hypothesis, result.findings)), is_alarm=True),
        Section("Units not finished", list(map(unit, result.units_not_finished)), is_alarm=True),
        Section("Not assessed", list(map(hypothesis, result.unassessed)), is_alarm=True),
        Section("Dropped", list(map(hypothesis, result.dropped))),
    )
    return (section for section in sections if section.items)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def sarif(result: Trial) -> Json:
    """Return a SARIF 2.1.0 log. A review that is not complete is a run that did not succeed."""
    gaps = [f"{one.unit_id} was not read through." for one in result.units_not_finished]
    gaps += [f"{one.item_id} waits for an assessment." for one in result.unassessed]
    rule = {"id": _RULE, "shortDescription": {"text": "A fault that a second reviewer confirmed"}}
    invocation = {
        "executionSuccessful": not gaps,
        "toolExecutionNotifications": [
            {"level": "error", "message": _message(gap)} for gap in gaps
        ],
    }
    run = {
        "tool": {"driver": {"name": "Graph Workbench", "version": __version__, "rules": [rule]}},
        "invocations": [invocation],
        "results": list(map(_sarif_result, result.findings)),
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}


def _sarif_result(finding: Judged) -> Json:
    place = {
        "artifactLocation": {"uri": quote(finding.path), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 1 if finding.is_deleted else finding.line},
    }
    texts = filter(None, (finding.summary, finding.details, finding.assessor_reason))
    return {
        "ruleId": _RULE,
        "level": "error",
        "message": _message("\n".join(texts)),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"inboxItem/v1": finding.item_id},
    }


def _message(text: str) -> Json:
    """Quote a text, since SARIF reads `[a](b)` as a link and `{0}` as a placeholder."""
    escapes = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": text.translate(str.maketrans(escapes))}
