"""Where the files and folders went that one step deleted."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TypeVar

from rapidfuzz.distance import Postfix

from workbench.source.diff.files import Change
from workbench.source.diff.renames import with_renames
from workbench.source.following.code import Code, similarity
from workbench.source.languages.table import ending
from workbench.source.paths import folders_of, join

_ALIKE = 0.5  # of their words, or of a file's symbols
_MOST_COMPARED = 20  # added files that are parsed in search of one deleted file

T = TypeVar("T")


def best(items: Iterable[T], key: Callable[[T], Any]) -> list[T]:
    """Return all the items that tie for the greatest key."""
    scored = [(key(item), item) for item in items]
    top = max((score for score, _ in scored), default=None)
    return [item for score, item in scored if score == top]


class FileMoves:
    """Each answer lists the paths that fit equally well: none if it is gone, one if it moved."""

    def __init__(self, before: dict[str, Code], after: dict[str, Code]) -> None:
        self._before, self._after = before, after
        self._deleted = {path: code for path, code in before.items() if path not in after}
        self._added = {path: code for path, code in after.items() if path not in before}
        self._known: dict[str, list[str]] = {}

    def of_file(self, path: str) -> list[str]:
        if path in self._after:
            return [path]
        if path not in self._known:
            found = self._successors(self._before[path])
            self._known[path] = best(found, lambda new: _shared_ending(path, new))
        return self._known[path]

    def of_folder(self, folder: str) -> list[str]:
        """Return the folder that got most of this one's files."""
        inside = [path for path in self._deleted if path.startswith(f"{folder}/")]
        voters = self._with_content(inside) or inside
        votes = Counter(
            target
            for path in voters
            for target in {_folder_after(folder, path, new) for new in self.of_file(path)}
        )
        winners = best(votes, votes.__getitem__)
        return winners if 2 * sum(votes[one] for one in winners) >= len(voters) else []

    def origin(self, path: str) -> Code | None:
        """Return the earlier version of a file that the step edited or renamed."""
        return self._before.get(self._origins.get(path, path))

    def _successors(self, old: Code) -> list[str]:
        if _is_empty(old):
            return self._with_its_folder(old.path)
        return self._renamed(old) or self._rewritten(old)

    def _with_content(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if not _is_empty(self._deleted[path])]

    @cached_property
    def _renames(self) -> dict[str, str]:
        changes = [
            Change(self._deleted[path].version, None) for path in self._with_content(self._deleted)
        ]
        changes += [Change(None, code.version) for code in self._added.values()]
        return {old.path: new.path for old, new in with_renames(changes) if old and new}

    @cached_property
    def _origins(self) -> dict[str, str]:
        return {new: old for old, new in self._renames.items()}

    @cached_property
    def _copies(self) -> dict[str, list[str]]:
        """The added files by their content."""
        copies: dict[str, list[str]] = {}
        for path, code in self._added.items():
            copies.setdefault(code.version.digest or path, []).append(path)
        return copies

    def _renamed(self, old: Code) -> list[str]:
        """Return the file with like lines, and those that the pairing could as well have chosen."""
        if old.path not in self._renames:
            return []
        new = self._added[self._renames[old.path]]
        if old.version.digest == new.version.digest:
            return self._copies[new.version.digest]
        # Two small files may share most of their lines and nothing but a licence.
        if not _same_name(old, new) and _likeness(old, new) < _ALIKE:
            return []
        return [
            path
            for path, other in self._added.items()
            if other is new
            or other.version.digest == new.version.digest
            or (path not in self._origins and _is_rival(old, new, other))
        ]

    def _rewritten(self, old: Code) -> list[str]:
        """Return the added file that has most of its symbols, or its name and like words."""
        shared = {
            new: len(old.words & new.words)
            for path, new in self._added.items()
            if path not in self._origins and _same_kind(old, new)
        }
        near = [new for new, count in shared.items() if count and count >= _ALIKE * len(old.words)]
        near.sort(key=lambda new: (not _same_name(old, new), -shared[new]))
        fitting = [
            new
            for new in near[:_MOST_COMPARED]
            if (_same_name(old, new) or len(old.names & new.names) > _ALIKE * len(old.names))
            and _likeness(old, new) >= _ALIKE
        ]
        return [new.path for new in best(fitting, lambda new: _likeness(old, new))]

    def _with_its_folder(self, path: str) -> list[str]:
        """Follow an empty file, which is like any other, by what became of the files around it."""
        for folder in folders_of(path)[:-1]:
            if self._with_content(one for one in self._deleted if one.startswith(f"{folder}/")):
                moved = (
                    join(new, path.removeprefix(f"{folder}/")) for new in self.of_folder(folder)
                )
                return [new for new in moved if new in self._added]
        name = posixpath.basename(path)
        return [
            new
            for new, code in self._added.items()
            if posixpath.basename(new) == name and _is_empty(code) and not self._has_company(new)
        ]

    def _has_company(self, path: str) -> bool:
        """Whether files with content were added beside this one, which then belongs to them."""
        folder = posixpath.dirname(path)
        beside = (code for new, code in self._added.items() if posixpath.dirname(new) == folder)
        return not all(map(_is_empty, beside))


def _is_empty(code: Code) -> bool:
    return code.version.data is not None and not code.version.data.strip()


def _same_name(old: Code, new: Code) -> bool:
    return posixpath.basename(old.path) == posixpath.basename(new.path)


def _same_kind(old: Code, new: Code) -> bool:
    return (old.family or ending(old.path)) == (new.family or ending(new.path))


def _likeness(old: Code, new: Code) -> float:
    return similarity(old.terms(None), new.terms(None))


def _is_rival(old: Code, new: Code, other: Code) -> bool:
    """Whether another added file is just as like the old one as the one that was chosen."""
    return (
        _same_kind(new, other)
        and old.words & other.words == old.words & new.words
        and _likeness(old, other) == _likeness(old, new)
    )


def _shared_ending(old: str, new: str) -> int:
    """Count the parts at the end of two paths that are the same."""
    return Postfix.similarity(old.split("/"), new.split("/"))


def _folder_after(folder: str, old: str, new: str) -> str:
    """Return the folder that is to a file's new path what `folder` was to its old one."""
    below = old.removeprefix(f"{folder}/").count("/")
    kept = _shared_ending(posixpath.dirname(old), posixpath.dirname(new))
    return folders_of(new)[min(below, kept)]
