"""One unit, with all that a reviewer should know of it."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from workbench.read import knowledge
from workbench.read.graph import Graph
from workbench.read.units.checksums import unit_id
from workbench.read.units.dependents import users
from workbench.read.units.exports import changed_commits, changes_export, other_lines
from workbench.read.units.grouping import Piece
from workbench.read.units.sides import Sides
from workbench.results.code import Gap, Unresolved
from workbench.results.units import ChangedFile, ChangedSymbol, Dependent, StaleClaim, Unit
from workbench.source.codeowners import winning_rules
from workbench.source.diff.edits import Edit, Part
from workbench.source.languages.table import Language

_MOST_REACHED, _MOST_EXAMPLES = 200, 5


class Group(NamedTuple):
    """What is known of every unit, listed or not."""

    pieces: list[Piece]
    former: list[Dependent]
    stale: list[StaleClaim]

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)

    @property
    def edits(self) -> list[Edit]:
        return list(dict.fromkeys(piece.edit for piece in self.pieces))

    @property
    def parts(self) -> list[tuple[Edit, Part]]:
        return [(piece.edit, part) for piece in self.pieces for part in piece.parts]

    @property
    def may_break(self) -> set[str]:
        return {one.key for one in self.former if one.may_break}


class Describer:
    def __init__(self, graph: Graph, sides: Sides, budget: int, most: int) -> None:
        self._graph, self._sides, self._budget, self._most = graph, sides, budget, most

    def unit(self, number: int, group: Group) -> Unit:
        sides, most = self._sides, self._most
        dependents, tests, tests_depth = users(sides, group.pieces, group.former)
        symbols = [(edit, part) for edit, part in group.parts if part.symbol]
        # What is new has no users and no history, so it is the first to be cut.
        symbols.sort(key=lambda pair: pair[1].status == "added")
        changed = list(self._changed_keys(group))
        reached = [one.key for one in dependents[:_MOST_REACHED]]
        known = knowledge.attached(self._graph, changed, reached)
        paths = [path for edit in group.edits for path in edit.change.paths]
        owners = self._owners(paths, changed)
        exports = filter(changes_export, group.edits)
        commits = [commit for edit in exports for commit in changed_commits(edit, most)]
        lists = symbols, dependents, tests, owners, known, group.stale, commits
        return Unit(
            number=number,
            unit_id=unit_id(group.parts),
            lines=group.size,
            over_budget=group.size > self._budget,
            paths=paths,
            files=[_file(edit, group) for edit in group.edits],
            symbols=[self._symbol(*pair) for pair in symbols[:most]],
            symbols_total=len(symbols),
            dependents=[one.to_result() for one in dependents[:most]],
            dependents_total=len(dependents),
            may_break_total=len(group.may_break),
            tests=[one.to_result() for one in tests[:most]],
            tests_total=len(tests),
            tests_depth=tests_depth,
            owners=owners[:most],
            owners_total=len(owners),
            knowledge=[knowledge.described(self._graph, *tie) for tie in known[:most]],
            knowledge_total=len(known),
            stale_claims=group.stale[:most],
            stale_claims_total=len(group.stale),
            memory_commits=commits[:most],
            memory_commits_total=len(commits),
            gaps=[
                Gap(path=edit.path, line=None, reason=reason)
                for edit in group.edits
                if (reason := gap_of(sides, edit))
            ],
            unresolved=self._unresolved(group),
            truncated=any(len(one) > most for one in lists),
        )

    def _changed_keys(self, group: Group) -> Iterator[str]:
        """Under old and new paths. A file stands for all in it, so it is named only if all is touched."""
        for edit, part in group.parts:
            if part.symbol or len(edit.parts) == 1 or edit.change.status != "modified":
                yield from (self._sides.key(path, part.symbol) for path in edit.change.paths)

    def _symbol(self, edit: Edit, part: Part) -> ChangedSymbol:
        old = edit.change.before
        path = old.path if old and part.status == "deleted" else edit.path
        return ChangedSymbol(
            key=self._sides.key(path, part.symbol),
            path=path,
            symbol=part.symbol,
            kind=part.kind,
            status=part.status,
            line=(part.after or part.before or (1,))[0],
        )

    def _owners(self, paths: list[str], changed: list[str]) -> list[str]:
        """By CODEOWNERS, and by what memory says of the changed code or of what holds it."""
        graph = self._graph
        rules = (rule for path in paths for rule in winning_rules(self._sides.owners, path))
        found = {owner for rule in rules for owner in rule.owners}
        keys = {one for key in changed for one in (key, *knowledge.around(key))}
        links = graph.memory.links(
            "subject", graph.all_names(keys), graph.as_of, predicates=("MAINTAINED_BY",)
        )
        found |= {link.object for link in links}
        return sorted(set(map(graph.state.canonical, found)))

    @cached_property
    def _by_name(self) -> dict[tuple[str, Language | None], list[tuple[str, int]]]:
        found: dict[tuple[str, Language | None], list[tuple[str, int]]] = {}
        for path, references in self._sides.unresolved.items():
            language = self._sides.after.language(path)
            for name, line in references:
                found.setdefault((name, language), []).append((path, line))
        return found

    def _unresolved(self, group: Group) -> Unresolved:
        names, own = set(), 0
        for edit, parts, _ in group.pieces:
            symbols = [part.symbol for part in parts]
            lines = {line for name in symbols for line in edit.after.numbers.get(name, ())}
            own += sum(line in lines for _, line in self._sides.unresolved.get(edit.path, ()))
            names |= {(name.rpartition(".")[2], edit.language) for name in symbols}
        same = sorted(
            (*place, name)
            for name, language in names
            for place in self._by_name.get((name, language), ())
        )
        examples = [f"{path}:{line} {name}" for path, line, name in same[:_MOST_EXAMPLES]]
        return Unresolved(in_targets=own, same_name=len(same), examples=examples)


def gap_of(sides: Sides, edit: Edit) -> str | None:
    if changes_export(edit):
        return other_lines(edit)
    if reason := edit.gap or sides.gaps.get(edit.path):
        return reason
    is_outlined = edit.language and edit.language.is_outlined
    return "it is read only in outline, so what calls it is not known" if is_outlined else None


def _file(edit: Edit, group: Group) -> ChangedFile:
    old = edit.change.before
    return ChangedFile(
        path=edit.path,
        old_path=old.path if old and edit.change.status == "renamed" else None,
        status=edit.change.status,
        added=edit.added if edit.is_counted else None,
        removed=edit.removed if edit.is_counted else None,
        is_split=sum(len(one.parts) for one in group.pieces if one.edit is edit) < len(edit.parts),
        note=edit.note,
    )
