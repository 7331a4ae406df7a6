"""Who used what a change deletes or renames. The index no longer knows, so the old code is asked."""

import re
from collections.abc import Iterator
from functools import cache

from ontology.keys import code_place
from workbench.read.code import Row, file_of
from workbench.read.units.sides import Sides
from workbench.results.units import Dependent
from workbench.source.diff.edits import TOP, Edit
from workbench.source.roles import is_test


class Former:
    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._edits = {old.path: edit for edit in sides.edits if (old := edit.change.before)}
        self._uses = cache(lambda key: sides.after.rows("subject", key, False))
        self._new_top_lines = cache(_new_top_lines)
        self.rows: list[Row] = []  # the old edges to what is gone
        self._deleted: dict[str, dict[str, str]] = {}  # by file and name, the key of each symbol
        for path, edit in self._edits.items():
            if edit.change.status != "modified":
                self.rows += sides.before.rows("object", sides.key(path))
                self.rows += self._of_package(path)
            elif not edit.after.outline.skipped:
                for name in sorted(edit.before.kinds.keys() - edit.after.kinds.keys()):
                    key = sides.key(path, name)
                    self.rows += sides.before.rows("object", key, False)
                    self._deleted.setdefault(sides.key(path), {})[name] = key

    def _of_package(self, path: str) -> list[Row]:
        """A Go import leads to a folder, and stands here for an import of each file that left it."""
        if not path.endswith(".go"):
            return []
        folder = self._sides.key(path.rpartition("/")[0] or ".")
        kept = {row.subject for row in self._sides.after.rows("object", folder, False)}
        rows = self._sides.before.rows("object", folder, False)
        key = self._sides.key(path)
        return [row._replace(object=key) for row in rows if row.subject not in kept]

    def users(self) -> Iterator[Dependent]:
        """Those that are still there."""
        broken = set()
        for row in self.rows:
            user = self._now(row.subject)
            # A file that was renamed takes its own uses of its symbols along.
            if user is None or (
                file_of(row.subject) == file_of(row.object) and self._now(row.object)
            ):
                continue
            line = None if self._is_rebound(row, user) else self._still_asks(row)
            if line:
                broken.add((file_of(user), row.object))
            yield _former(user, row.predicate, row.object, line)
        # An import of a name that is never used has an edge only to the file.
        for file, deleted in self._deleted.items():
            for row in self._sides.after.rows("object", file, False):
                for name, line in self._sides.unresolved.get(code_place(row.subject)[0], ()):
                    module, _, last = name.rpartition(".")
                    key = deleted.get(last) if module else None
                    if key and (file_of(row.subject), key) not in broken:
                        yield _former(file_of(row.subject), "IMPORTS", key, line)

    def _now(self, key: str) -> str | None:
        """What an old key has become, if it is still there."""
        path, symbol = code_place(key)
        edit = self._edits.get(path)
        if edit is None:
            return key
        symbol = symbol and edit.name_after(symbol)
        is_known = not edit.after.outline.skipped
        if not edit.change.after or (symbol and is_known and symbol not in edit.after.kinds):
            return None
        return self._sides.key(edit.path, symbol)

    def _is_rebound(self, row: Row, user: str) -> bool:
        """Whether it now reaches the same thing in its new place, or another of that name."""
        had = {old.object for old in self._sides.before.rows("subject", row.subject, False)}
        fresh = {new.object for new in self._uses(user)} - had
        return self._now(row.object) in fresh or name_of(row.object) in map(name_of, fresh)

    def _still_asks(self, row: Row) -> int | None:
        """The line on which it does."""
        path, symbol = code_place(row.subject)
        line: int = row.plain()["line"] or 1
        edit = self._edits.get(path)
        if edit is None or edit.after.outline.skipped:
            return line
        name, own = name_of(row.object), edit.after.numbers.get(edit.name_after(symbol or TOP), [])
        for text, number in self._sides.unresolved.get(edit.path, ()):
            if name in _words(text) and number in own:
                return number
        # A new import may bring the name in from another package.
        if any(name in _words(text) for text in self._new_top_lines(edit)):
            return None
        was = [text.strip() for text in edit.before.lines[line - 1 : line]]
        return next((at for at in own if [edit.after.lines[at - 1].strip()] == was), None)


def _new_top_lines(edit: Edit) -> set[str]:
    return set(edit.after.own(TOP, False)) - set(edit.before.lines)


def _words(text: str) -> list[str]:
    return re.split(r"[^\w$-]+", text)


def name_of(key: str) -> str:
    """The word by which code asks for a symbol or file."""
    path, symbol = code_place(key)
    if symbol:
        return symbol.rpartition(".")[2]
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0] or name
    return (
        folders[-1] if folders and (stem in ("__init__", "index") or name[-3:] == ".go") else stem
    )


def _former(user: str, predicate: str, gone: str, line: int | None) -> Dependent:
    path, symbol = code_place(user)
    return Dependent(
        key=user,
        path=path,
        symbol=symbol,
        depth=1,
        line=line,
        predicate=predicate,
        uses=gone,
        is_test=is_test(path),
        is_former=True,
        may_break=line is not None,
    )
