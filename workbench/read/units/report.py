"""The reply: all units in order of risk, and the asked page of them described."""

from collections.abc import Iterator
from typing import NamedTuple

from plans.text import first_few
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.read.graph import Graph
from workbench.read.units.comparison import Comparison
from workbench.read.units.former import Former
from workbench.read.units.grouping import Pieces, groups
from workbench.read.units.sides import Sides
from workbench.read.units.stale import made_stale
from workbench.read.units.unit import Describer, Group, gap_of
from workbench.results.code import Freshness
from workbench.results.units import Dependent, Units
from workbench.results.wording import language_gap_sentences
from workbench.session import Session
from workbench.source.diff.ends import Ends
from workbench.source.diff.files import is_sparse
from workbench.source.roles import role

_LIMIT = 20  # the default, which a next command need not repeat
_MOST_ITEMS = 20  # of each list in a unit
_ASSETS = ("javascript", "css", "markup")  # files of other languages may load these


class Request(NamedTuple):
    comparison: Comparison
    unit: int | None
    limit: int
    offset: int

    def check(self) -> None:
        arguments.at_least(1, self.limit, "--limit")
        arguments.at_least(0, self.offset, "--offset")
        if self.unit is not None:
            arguments.at_least(1, self.unit, "--unit")
            if self.offset:
                raise arguments.bad("Give --unit or --offset, not both.")

    def again(self, session: Session, *more: str) -> str:
        return session.command("units", *self.comparison.flags, *more)


def report(session: Session, index: Freshness, ends: Ends, request: Request) -> Units:
    sides, budget = Sides(session, index, ends), request.comparison.budget
    graph = graph_after(sides)
    found = groups_by_risk(graph, sides, budget)
    request.comparison.remember(session)
    if request.unit is None:
        start, most = request.offset, _MOST_ITEMS
        page = found[start : start + arguments.capped(request.limit, session.warnings)]
    elif request.unit <= len(found):
        start, most, page = request.unit - 1, arguments.MAX_LIMIT, [found[request.unit - 1]]
    else:
        message = f"There is no unit {request.unit}: the change has {len(found):,}."
        raise GraphError("not_found", message, next_action=request.again(session))
    describer = Describer(graph, sides, budget, most)
    result = Units(
        from_commit=ends.base,
        to_commit=ends.target,
        budget=budget,
        units=[describer.unit(number, group) for number, group in enumerate(page, start + 1)],
        files_total=len(sides.edits),
        files_not_listed=len(sides.edits) - len({edit for group in page for edit in group.edits}),
        files_not_analysed=sum(bool(gap_of(sides, edit)) for edit in sides.edits),
        may_break_total=len({key for group in found for key in group.may_break}),
        stale_claims_total=len({claim.claim_key for group in found for claim in group.stale}),
        caveats=list(_caveats(sides, index)),
        language_gaps=sides.language_gaps if sides.edits else [],
        index=index,
        total=len(found),
        truncated=len(page) < len(found),
    )
    result.recommended_next_action = _next(session, request, result, sides)
    return result


def graph_after(sides: Sides) -> Graph:
    return Graph.at(sides.session, tip=None if sides.is_checked_out else sides.ends.target)


def groups_by_risk(graph: Graph, sides: Sides, budget: int) -> list[Group]:
    if not sides.edits:
        return []
    graph.staleness.sources = sides.sources_after()
    pieces, former = Pieces(sides, budget), Former(sides)
    numbered = groups(sides, pieces, former.rows, budget)
    found = [Group([pieces.all[number] for number in numbers], [], []) for numbers in numbered]
    home = {number: at for at, numbers in enumerate(numbered) for number in numbers}
    users: dict[tuple[int, str], Dependent] = {}
    for user in sorted(former.users(), key=lambda one: (not one.may_break, one.key, one.uses)):
        users.setdefault((home[pieces.number(user.uses) or 0], user.key), user)
    for (at, _), user in users.items():
        found[at].former.append(user)
    claims = {(home[n], one.claim_key): one for n, one in made_stale(graph, sides, pieces)}
    for (at, _), claim in claims.items():
        found[at].stale.append(claim)
    return sorted(found, key=_risk)


def _risk(group: Group) -> tuple[bool, bool, bool, int]:
    roles = {role(edit.path, edit.after.outline.role) for edit in group.edits}
    return not group.may_break, not group.stale, not roles & {"source", "entry_point"}, -group.size


def undone_warning(sides: Sides) -> str:
    names = first_few(sides.undone, 3)
    return f"Staged, but as before in the working tree, and so in no unit: {names}."


def _caveats(sides: Sides, index: Freshness) -> Iterator[str]:
    if sides.ends.warning:
        yield sides.ends.warning
    if sides.undone:
        yield undone_warning(sides)
    if not sides.edits:
        return
    if not sides.is_checked_out:
        yield (
            "The checkout differs from --to. Code, owners and cited text were read from that commit, "
            "but decision records from the checkout, and links from documents are left out."
        )
    elif index.status == "stale":
        yield "The index is stale, so the groups, dependants and tests may be wrong."
    if others := _unread(sides):
        yield f"Dependants may be missing from files that were not fully read: {first_few(others, 3)}."
    yield from language_gap_sentences(sides.language_gaps)
    if sides.is_checked_out and is_sparse(sides.session.workspace.root):
        yield "The checkout is sparse, so dependants in the files that it lacks are missing."
    if faults := sides.owners.faults:
        line, fault = faults[0]
        yield f"Owners may be missing. {sides.owners.path}{f':{line}' if line else ''}: {fault}."


def _unread(sides: Sides) -> list[str]:
    """The unchanged files with gaps, of the languages that could use a changed one."""
    changed = {edit.path for edit in sides.edits}
    languages = {edit.language for edit in sides.edits if role(edit.path) != "doc"}
    has_assets = any(one is None or one.name in _ASSETS for one in languages)
    others = sorted(sides.gaps.keys() - changed)
    return [path for path in others if has_assets or sides.after.language(path) in languages]


def _next(session: Session, request: Request, result: Units, sides: Sides) -> str:
    if not result.total:
        is_plain = not request.comparison.flags and sides.ends.head
        return session.command(*(("units", "--to", "HEAD") if is_plain else ("units", "--help")))
    if not result.units:
        return request.again(session)
    if request.unit is None:
        if (last := result.units[-1].number) < result.total:
            limit = () if request.limit == _LIMIT else ("--limit", str(request.limit))
            return request.again(session, *limit, "--offset", str(last))
        if cut := next((unit for unit in result.units if unit.truncated), None):
            return request.again(session, "--unit", str(cut.number))
    if result.stale_claims_total and sides.is_checked_out:
        return session.command("quality", "stale-facts")
    if known := [item.key for unit in result.units for item in unit.knowledge]:
        return session.command("show", known[0])
    files = (file for unit in result.units for file in unit.files if sides.is_checked_out)
    keys = (sides.key(file.path) for file in files)
    key = next((key for key in keys if sides.after.entity(key)), None)
    return session.command("impact", key) if key else session.command("status")
