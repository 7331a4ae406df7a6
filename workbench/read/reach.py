"""Walking the code's dependencies: up to what uses a thing, or down to what it uses."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from workbench.read.code import DEPENDENCIES, Code, Row, file_of, holds

_CONSTRUCTORS = ("__init__", "__new__", "constructor", "__construct")


class Step(NamedTuple):
    """How a node was first reached."""

    depth: int
    row: Row
    after: str  # the node before it
    uses: int  # the edges that lead to it at this depth


class Reach:
    """From a file or folder the walk goes file by file; from a symbol, symbol by symbol."""

    def __init__(self, code: Code, targets: Collection[str], direction: str) -> None:
        self.code, self.targets = code, targets
        self.is_up = direction == "up"
        self.steps: dict[str, Step] = {}
        self.links: defaultdict[str, dict[str, Row]] = defaultdict(dict)
        self.frontier = [(key, "#" not in key) for key in targets]
        self.depth = 0

    def advance(self) -> bool:
        """Go one step further. False when there is nothing more."""
        self.depth += 1
        found: defaultdict[tuple[str, bool], list[tuple[Row, str]]] = defaultdict(list)
        for key, by_file in self.frontier:
            for row in self._rows(key, by_file):
                other = row.subject if self.is_up else row.object
                target = next((one for one in self.targets if holds(one, other)), None)
                node = target or (file_of(other) if by_file else other)
                if node == key and (by_file or row.subject != row.object):
                    continue
                self.links[key].setdefault(node, row)
                if not target and node not in self.steps:
                    found[node, by_file].append((row, key))
        for (node, _), rows in found.items():
            _, row, after = min((_rank(row), row, after) for row, after in rows)
            self.steps.setdefault(node, Step(self.depth, row, after, len(rows)))
        self.frontier = list(found)
        return bool(found)

    def _rows(self, key: str, by_file: bool) -> list[Row]:
        end = "object" if self.is_up else "subject"
        is_target = key in self.targets
        # A class that was reached stands for its own lines, not for all its methods.
        within = is_target or (by_file and not self._is_folder(key))
        rows = self.code.rows(end, key, within)
        if self.is_up and "#" in key:
            rows += self._indirect_calls(key)
        elif "#" in key and not is_target:
            rows += [row for name in _constructors(key) for row in self.code.rows(end, name, False)]
        return rows

    def _is_folder(self, key: str) -> bool:
        entity = None if self.is_up else self.code.entity(key)
        return entity is not None and entity.properties.get("kind") == "module"

    def _indirect_calls(self, key: str) -> Iterator[Row]:
        """Calls that name something else and may run this method: its class, or what it overrides."""
        file, _, symbol = key.partition("#")
        outer, _, name = symbol.rpartition(".")
        if not outer:
            return
        owner = f"{file}#{outer}"
        is_constructor = key in _constructors(owner)
        named = [owner] if is_constructor else [f"{base}.{name}" for base in self._bases(owner)]
        if file.endswith(".go"):  # there the method, and not its type, is tied to an interface
            named += self._bases(key)
        for one in dict.fromkeys(named):
            yield from (row for row in self.code.rows("object", one, False) if _is_indirect(row))

    def _bases(self, key: str) -> list[str]:
        found = [key]
        for one in found:
            rows = self.code.rows("subject", one, False)
            found += [r.object for r in rows if r.predicate == "EXTENDS" and r.object not in found]
        return found[1:]

    def most_used(self) -> list[tuple[str, Step]]:
        """Return the nodes with their steps, those with the most uses first."""
        nodes = sorted(self.steps, key=lambda node: (-self.steps[node].uses, node))
        return [(node, self.steps[node]) for node in nodes]

    def chain(self, node: str) -> list[Row]:
        rows = []
        while node in self.steps:
            rows.append(self.steps[node].row)
            node = self.steps[node].after
        return rows[::-1]

    def cyclic(self) -> set[str]:
        """The nodes that lie on a cycle among themselves and the targets."""
        # The last nodes were not walked from, but an edge that leads back closes a cycle. There are
        # fewer such edges to look at from the other side.
        back = Reach(self.code, self.targets, "down" if self.is_up else "up")
        back.advance()
        for target, others in back.links.items():
            for node in others.keys() & self.steps.keys():
                self.links[node].setdefault(target, others[node])
        return {
            node
            for group in _components(self.links)
            for node in group
            if len(group) > 1 or node in self.links.get(node, ())
        }


def _constructors(key: str) -> list[str]:
    name = key.partition("#")[2].rpartition(".")[2]
    return [f"{key}.{one}" for one in (*_CONSTRUCTORS, name)]


def _is_indirect(row: Row) -> bool:
    return row.predicate == "CALLS" and '"kind":"super' not in row.evidence


def _rank(row: Row) -> tuple[float, int]:
    return -row.confidence, DEPENDENCIES.index(row.predicate)


def _components(links: dict[str, dict[str, Row]]) -> Iterator[list[str]]:
    """Strongly connected components, by Kosaraju's two passes."""
    finished, seen = [], set()
    backwards = defaultdict(list)
    for start, others in links.items():
        for other in others:
            backwards[other].append(start)
        stack = [] if start in seen else [(start, iter(others))]
        seen.add(start)
        while stack:
            current, unvisited = stack[-1]
            node = next((one for one in unvisited if one not in seen), None)
            if node is None:
                stack.pop()
                finished.append(current)
            else:
                seen.add(node)
                stack.append((node, iter(links.get(node, ()))))
    for start in reversed(finished):
        if start in seen:
            seen.remove(start)
            group = [start]
            for member in group:
                fresh = [one for one in backwards[member] if one in seen]
                seen.difference_update(fresh)
                group += fresh
            yield group
