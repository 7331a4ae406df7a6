"""The wording of review units, which the terminal and Markdown share."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ontology.keys import short
from workbench.cli.commit_text import commit_heading, fact_lines
from workbench.results.wording import count

if TYPE_CHECKING:
    from workbench.results.code import Knowledge
    from workbench.results.units import ChangedFile, Dependent, Unit, Units

Quote = Callable[[str], str]


class Section(NamedTuple):
    title: str
    items: Sequence[str] = ()
    is_alarm: bool = False


def between(from_commit: str | None, to_commit: str | None) -> str:
    start = from_commit[:12] if from_commit else "an empty repository"
    return f"from {start} to {to_commit[:12] if to_commit else 'the working tree'}"


def title(result: "Units") -> str:
    span = between(result.from_commit, result.to_commit)
    if not result.total:
        return f"No changes {span}"
    return f"{count(result.files_total, 'changed file')} in {count(result.total, 'unit')}, {span}"


def notices(result: "Units") -> Iterator[str]:
    if result.may_break_total:
        yield f"May break: {count(result.may_break_total, 'user')} of deleted or renamed code."
    if result.stale_claims_total:
        yield f"Made stale: {count(result.stale_claims_total, 'claim')}."
    if result.files_not_analysed:
        yield f"Not fully analysed: {count(result.files_not_analysed, 'changed file')}."
    yield from result.caveats


def truncation_note(result: "Units", listed: Sequence["Unit"]) -> str | None:
    if len(listed) == result.total:
        return None
    unseen = result.files_total - len({file.path for unit in listed for file in unit.files})
    return (
        f"Showing {len(listed):,} of {count(result.total, 'unit')}, which leaves out "
        f"{count(unseen, 'changed file')}; --limit and --offset reach the rest."
    )


def heading(unit: "Unit") -> str:
    size = f"{count(len(unit.files), 'file')}, {count(unit.lines, 'changed line')}"
    over = ", over the budget" if unit.over_budget else ""
    return f"Unit {unit.number}: {size}{over} ({unit.unit_id})"


def sections(unit: "Unit", name: Quote, prose: Quote = str) -> Iterator[Section]:
    """List a unit's sections. Text from the checkout or store is quoted by `name` or `prose`."""

    def listed(title: str, items: list[str], total: int, alarm: bool = False) -> Iterator[Section]:
        if total:
            of = f"{len(items):,} of " if len(items) < total else ""
            yield Section(f"{title} ({of}{total:,})", items, alarm)

    yield Section("Files", [_file(file, name, prose) for file in unit.files])
    symbols = [f"{one.status} {one.kind} {name(short(one.key))}" for one in unit.symbols]
    yield from listed("Symbols", symbols, unit.symbols_total)
    yield from _memory_sections(unit, name, prose)
    broken = [_user(one, name) for one in unit.dependents if one.may_break]
    yield from listed("May break", broken, unit.may_break_total, alarm=True)
    stale = [
        f"{name(one.subject)} {name(one.predicate)} {name(one.object)}"
        + (f" ({prose(one.description)})" if one.description else "")
        + f" cites {name(one.source_ref)}: {prose(one.reason)}"
        for one in unit.stale_claims
    ]
    yield from listed("Claims made stale", stale, unit.stale_claims_total, alarm=True)
    others = [_user(one, name) for one in unit.dependents if not one.may_break]
    yield from listed("Dependants", others, unit.dependents_total - unit.may_break_total)
    within = f" within {count(unit.tests_depth, 'step')}" if unit.tests_depth else ""
    tests = [name(short(one.key)) for one in unit.tests]
    yield from listed(f"Tests that reach it{within}", tests, unit.tests_total)
    yield from listed("Owners", list(map(name, unit.owners)), unit.owners_total)
    known = [_knowledge(item, name, prose) for item in unit.knowledge]
    yield from listed("What the team knows", known, unit.knowledge_total)
    totals = {
        "dependants": unit.dependents_total,
        f"tests{within}": unit.tests_total,
        "owners": unit.owners_total,
        "knowledge": unit.knowledge_total,
    }
    if lacking := [what for what, total in totals.items() if not total]:
        yield Section(f"None found: {', '.join(lacking)}")
    gaps = [f"{name(gap.path)}: {prose(gap.reason)}" for gap in unit.gaps]
    yield from listed("Not fully analysed", gaps, len(gaps), alarm=True)
    if (unseen := unit.unresolved).in_targets or unseen.same_name:
        yield Section(
            f"Not resolved: {count(unseen.in_targets, 'reference')} made here, "
            f"and {unseen.same_name:,} anywhere to a name that changed",
            list(map(name, unseen.examples)),
            bool(unseen.same_name),
        )


def _memory_sections(unit: "Unit", name: Quote, prose: Quote) -> Iterator[Section]:
    """List each commit that an export gained or lost, with its facts."""
    for commit in unit.memory_commits:
        title, is_alarm = f"Memory, {commit.status}:", commit.status != "added"
        if summary := commit.summary:
            title += f" {commit_heading(summary, prose)}"
            yield Section(title, fact_lines(summary, name), is_alarm)
        else:
            yield Section(f"{title} {name(commit.mutation_id)}, which cannot be read", (), True)
    if others := unit.memory_commits_total - len(unit.memory_commits):
        yield Section(f"Memory: {others:,} more commits changed")


def _file(file: "ChangedFile", name: Quote, prose: Quote) -> str:
    notes = [f"+{file.added:,} -{file.removed:,}"] if file.added or file.removed else []
    if file.is_split:
        notes.append("split over several units")
    if file.note:
        notes.append(prose(file.note))
    old = f"{name(file.old_path)} to " if file.old_path else ""
    return f"{file.status} {old}{name(file.path)}" + (f" ({'; '.join(notes)})" if notes else "")


def _user(one: "Dependent", name: Quote) -> str:
    where, used = name(short(one.key)), name(short(one.uses))
    line = f", line {one.line}," if one.line else ""
    if one.is_former:
        return (
            f"{where}{line} still uses {used}" if one.may_break else f"{where} used {used} before"
        )
    steps = f" ({one.depth} steps away)" if one.depth > 1 else ""
    return f"{where}{line} {one.predicate.lower()} {used}{steps}"


def _knowledge(item: "Knowledge", name: Quote, prose: Quote) -> str:
    notes = [prose(item.state)] if item.state else []
    notes.append(f"on {name(short(item.attached_to))}")
    if item.approved_by:
        notes.append(f"approved by {prose(item.approved_by)}")
    notes += [f"fixed by {name(fix)}" for fix in item.fixes]
    if item.stale:
        notes.append(f"stale: {prose(item.stale_reason or '')}")
    return f"{name(item.key)}: {prose(item.summary)} ({'; '.join(notes)})"
