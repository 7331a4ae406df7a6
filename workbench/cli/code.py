"""Commands about the code."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ontology.keys import short
from workbench.api import Workbench
from workbench.cli.command import Call, print_json
from workbench.cli.flags import argument, flags_of, method_command, option
from workbench.cli.terminal import Line, more, write
from workbench.results.wording import GAP_TITLES, count, language_gap_sentences, remedies

if TYPE_CHECKING:
    from workbench.results.code import Build, Chain, CitedEdge, Gap, Impact, Knowledge, LanguageGap

_PATHS_A_LANGUAGE = 3


def _build_lines(result: "Build") -> Iterator[Line]:
    files, diff = result.files, result.diff
    changed = f"{count(files.changed, 'file')} changed"
    yield {
        "built": f"Built {result.index}",
        "updated": f"Updated {result.index}: {changed}",
        "up_to_date": f"Up to date: {result.index}",
        "dry_run": f"Dry run, nothing written: {changed}",
    }[result.status]
    if diff and result.status != "built":
        yield (
            f"  Entities +{diff['entity_upserts']:,} -{diff['entity_deletes']:,}, "
            f"edges +{diff['edge_upserts']:,} -{diff['edge_deletes']:,}"
        )
    yield f"  {count(files.listed, 'file')}: {files.indexed:,} parsed, {files.skipped:,} skipped"
    yield f"  {count(result.symbols, 'symbol')}, {count(result.edges, 'edge')}"
    older = " (older ones are left out)" if result.history_truncated else ""
    yield (
        f"  {count(result.documents, 'document')}, {count(result.components, 'component')}, "
        f"{count(result.owned_files, 'owned file')}, {count(result.commits, 'commit')}{older}"
    )
    if result.coverage is not None:
        yield f"  {_coverage(result, result.coverage)}"
    yield from _language_lines(result.language_gaps)
    yield from _gap_lines("Skipped", result.skipped_files, files.skipped)
    yield from _gap_lines("Read only in part", result.problems, result.problem_count)
    yield from _gap_lines(
        "Dangling: the target does not exist", result.dangling_references, result.dangling
    )
    if checked := result.verification:
        yield from ((f"  {text}", "red") for text in checked.mismatches)
        if checked.ok:
            yield f"Verified: {count(checked.effects_checked, 'row')} read back.", "green"


def _coverage(result: "Build", share: float) -> str:
    files = result.files
    in_full = files.source - files.outlined - files.partial - files.unread
    read = f"{in_full:,} of {count(files.source, 'source file')} read in full; "
    # Rounding must not make a gap look like none.
    return (
        f"Coverage {share if share == 1 else min(share, 0.99):.0%}: "
        f"{read if in_full < files.source else ''}"
        f"{count(result.resolved, 'reference')} resolved, {result.unresolved:,} unresolved, "
        f"{result.dangling:,} dangling; {result.external:,} more lead out of the project"
    )


def _language_lines(gaps: list["LanguageGap"]) -> Iterator[Line]:
    for status, title in GAP_TITLES.items():
        some = [gap for gap in gaps if gap.status == status]
        # Skipped and partly read files have lists of their own, with each one's reason.
        if some and status not in ("skipped", "partial"):
            yield f"{title} ({sum(gap.files for gap in some):,})", "yellow"
            for gap in some:
                paths = gap.paths[:_PATHS_A_LANGUAGE]
                rest = f" and {gap.files - len(paths):,} more" if gap.files > len(paths) else ""
                yield f"  {gap.language}, {count(gap.files, 'file')}: {', '.join(paths)}{rest}"
            yield from (f"  {remedy}" for remedy in remedies(some))


def _gap_lines(title: str, gaps: list["Gap"], total: int) -> Iterator[Line]:
    if gaps:
        yield f"{title} ({total:,})", "yellow"
        yield from (
            f"  {gap.path}{f':{gap.line}' if gap.line else ''}: {gap.reason}" for gap in gaps
        )
        yield from more(len(gaps), total, "--limit shows more")


def _location(path: str, symbol: str | None) -> str:
    return f"{path}#{symbol}" if symbol else path


def _edge_lines(edge: "CitedEdge", indent: str) -> Iterator[Line]:
    unsure = f" (confidence {edge.confidence:g})" if edge.confidence < 1 else ""
    target = _location(edge.to_path, edge.to_symbol)
    yield f"{indent}{edge.from_path}:{edge.line} {edge.predicate} {target}{unsure}", "dim"
    if edge.text:
        yield f"{indent}| {edge.text}", "dim"


def _knowledge_lines(item: "Knowledge", indent: str = "  ") -> Iterator[Line]:
    state = f" ({item.state})" if item.state else ""
    yield f"{indent}{item.key}{state}: {item.summary}"
    about = [f"{item.predicate} {item.attached_to}", item.truth, *item.source_refs]
    if item.approved_by:
        about.insert(2, f"approved by {item.approved_by}")
    if item.fixes:
        about.append(f"fixed by {', '.join(item.fixes)}")
    yield f"{indent}    {'; '.join(about)}", "dim"
    if item.stale:
        yield f"{indent}    stale: {item.stale_reason}", "yellow"
    if item.elsewhere:
        yield f"{indent}    elsewhere: {item.elsewhere}", "dim"


def _users_first(pair: tuple[Any, Any]) -> tuple[bool, int]:
    node, _ = pair
    return node.direction != "up", node.depth


def _impact_lines(result: "Impact") -> Iterator[Line]:
    names = ", ".join(
        short(one.key) + (" (in a cycle)" if one.in_cycle else "") for one in result.targets
    )
    yield (
        f"{names}: {count(result.total, 'place')} within {count(result.depth, 'step')}, "
        f"{result.tests_total:,} of them in tests"
    )
    heading = None
    for node, edge in sorted(zip(result.nodes, result.edges, strict=True), key=_users_first):
        if heading != (heading := (node.direction, node.depth)):
            how = "directly" if node.depth == 1 else f"{node.depth} steps away"
            yield f"{'Used by' if node.direction == 'up' else 'Uses'}, {how}", "cyan"
        test, cycle = "  [test]" if node.is_test else "", "  [cycle]" if node.in_cycle else ""
        yield f"  {short(node.key)}{test}{cycle}"
        yield from _edge_lines(edge, "      ")
    yield from more(len(result.nodes), result.total, "--limit shows more")
    if result.knowledge:
        yield "What the team knows", "cyan"
        for item in result.knowledge:
            yield from _knowledge_lines(item)
        yield from more(
            len(result.knowledge), result.knowledge_total, "`neighborhood` reaches the rest"
        )
    if result.instructions:
        yield "Rules in instruction files", "cyan"
        yield from (f"  {rule.source}: {rule.text}" for rule in result.instructions)
        yield from more(
            len(result.instructions), result.instructions_total, "`context` picks them by task"
        )
    unseen = result.unresolved
    yield (
        (
            f"Not resolved: {count(unseen.in_targets, 'reference')} made here, "
            f"and {unseen.same_name:,} anywhere to a name that is defined here"
        ),
        "yellow" if unseen.in_targets or unseen.same_name else "",
    )
    yield from ((f"  {example}", "dim") for example in unseen.examples)
    yield from ((text, "yellow") for text in language_gap_sentences(result.index.language_gaps))
    if result.index.incomplete_files:
        files = count(result.index.incomplete_files, "file")
        yield f"Not fully read: {files}; `graph build` lists them", "yellow"


def _chain_lines(result: "Chain") -> Iterator[Line]:
    ends = f"from {short(result.source.key)} to {short(result.target.key)}"
    yield (
        f"{count(len(result.edges), 'step')} {ends}" if result.found else f"No chain leads {ends}."
    )
    for edge in result.edges:
        yield f"  {_location(edge.from_path, edge.from_symbol)}"
        yield from _edge_lines(edge, "      ")


build = method_command(Workbench.build, _build_lines, progress="Parsing")
impact = method_command(Workbench.impact, _impact_lines, targets=argument("TARGET..."))
path = method_command(Workbench.path, _chain_lines, source=argument("FROM"), target=argument("TO"))


@flags_of(Workbench.edges, without=["warn"], within=option(metavar="TARGET"))
def edges(call: Call, **flags: Any) -> None:
    """Print the code's edges, one JSON object a line."""

    def warn(text: str) -> None:
        write([(f"warning: {text}", "yellow")], sys.stderr)

    for edge in call.bench.edges(warn=warn, **flags):
        print_json(edge)
