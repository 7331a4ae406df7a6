"""Which symbols of a file a change touches. Each is compared by its own text, wherever it now stands."""

import re
from collections import Counter
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from workbench.source.diff.files import Change, Version
from workbench.source.diff.revision import Parses
from workbench.source.languages.export_names import DEFAULT, export_name, with_outermost
from workbench.source.languages.table import Language, language_of, parsed_as
from workbench.source.parsing import Outline

TOP = ""  # in place of a symbol: the lines that lie in none
_COMMENT = re.compile(r"\s*(?:#|//|/\*|\*)")
_MOST_CELLS = 2_000_000_000  # of the table that an exact comparison fills


class Part(NamedTuple):
    """A changed symbol, or the rest of the file."""

    symbol: str
    kind: str
    status: str
    size: int  # lines added and removed
    before: tuple[int, int] | None = None  # its first and last line
    after: tuple[int, int] | None = None


class Text:
    """One version of a file, with each line given to the innermost symbol that holds it."""

    def __init__(self, version: Version | None, outline: Outline) -> None:
        self.lines, self.outline = version.lines() if version else [], outline
        self.kinds: dict[str, str] = {}
        self.spans: dict[str, tuple[int, int]] = {}
        names: dict[tuple[int, int], list[str]] = {}
        for name, kind, first, last, _ in outline.symbols:
            self.kinds.setdefault(name, kind)
            self.spans.setdefault(name, (first, last))
            names.setdefault((first, min(last, len(self.lines))), []).append(name)
        owners = [[TOP]] * len(self.lines)
        for first, last in sorted(names, key=lambda span: span[0] - span[1]):
            start = first - 1
            outer = owners[start] if start < last else None
            # The comment above a symbol is about that symbol.
            while start and owners[start - 1] == outer and _COMMENT.match(self.lines[start - 1]):
                start -= 1
            owners[start:last] = [names[first, last]] * (last - start)
        self.numbers: dict[str, list[int]] = {}
        for number, owning in enumerate(owners, 1):
            for name in owning:
                self.numbers.setdefault(name, []).append(number)
        self.outer = {TOP, *(name.rpartition(".")[0] for name in self.kinds)}

    def own(self, symbol: str, with_blanks: bool) -> list[str]:
        lines = (self.lines[number - 1] for number in self.numbers.get(symbol, ()))
        return [line for line in lines if with_blanks or line.strip()]


class Edit:
    def __init__(self, change: Change, old: Outline, new: Outline) -> None:
        self.change, self.path = change, change.last.path
        self.language = _language(change.last)
        self._exports = _nameless_export(change.before, old), _nameless_export(change.after, new)
        # Both versions name each symbol as it is called after the change.
        symbols = [(self.name_after(one[0]), *one[1:]) for one in old.symbols]
        self.before = Text(change.before, old._replace(symbols=symbols))
        self.after = Text(change.after, new)
        self.gap = new.skipped or new.note  # why the parts may be wrong or missing
        if not self.gap and (reason := old.skipped or old.note):
            self.gap = f"before this change: {reason}" if change.after else reason
        self.is_counted = all(one.data is not None for one in change if one)
        self.added, self.removed = (
            _counts(self.before.lines, self.after.lines) if self.is_counted else (0, 0)
        )
        self.size = self.added + self.removed
        self.parts = [] if old.skipped or new.skipped else self._symbols()
        self.is_top_changed = (
            not self.parts
            or change.status != "modified"
            or self.before.own(TOP, False) != self.after.own(TOP, False)
        )
        if self.is_top_changed:
            rest = max(self.size - sum(part.size for part in self.parts), 0)
            self.parts.insert(0, Part(TOP, "file", change.status, rest))

    def name_after(self, symbol: str) -> str:
        """Return what an old symbol is called now. A nameless export is renamed with its file."""
        old, new = self._exports
        return with_outermost(symbol, old, new) if old and new else symbol

    def _symbols(self) -> list[Part]:
        old, new, parts = self.before, self.after, []
        for name, kind in (old.kinds | new.kinds).items():
            # A new member brings blank lines into what holds it.
            with_blanks = name not in old.outer and name not in new.outer
            was, now = old.own(name, with_blanks), new.own(name, with_blanks)
            if name not in old.kinds:
                status = "added"
            elif name not in new.kinds:
                status = "modified" if self._may_be_hidden(name) else "deleted"
            elif was != now:
                status = "modified"
            else:
                continue
            spans = old.spans.get(name), new.spans.get(name)
            parts.append(Part(name, kind, status, sum(_counts(was, now)), *spans))
        named = (part for part in parts if part.symbol)
        return sorted(named, key=lambda part: ((part.after or part.before or (0,))[0], part.symbol))

    def _may_be_hidden(self, name: str) -> bool:
        """A syntax error can hide a symbol that is still there."""
        word = re.compile(rf"\b{re.escape(name.rpartition('.')[2])}\b")
        return bool(self.after.outline.note) and any(map(word.search, self.after.lines))

    @property
    def note(self) -> str | None:
        """Describe a change that the lines do not show."""
        old, new = self.change
        if not old or not new:
            return None
        notes = []
        if old.mode != new.mode:
            notes.append(f"its mode went from {old.mode:o} to {new.mode:o}")
        if self.is_counted and self.before.lines == self.after.lines and old.data != new.data:
            notes.append("only its line ends or encoding differ")
        return "; ".join(notes) or None


def edits(changes: list[Change], parses: Parses) -> list[Edit]:
    outlines: dict[Version | None, Outline] = {None: Outline()}
    sources: dict[Version, bytes] = {}
    for one in (one for change in changes for one in change if one):
        if reason := one.problem or parses.left_out(one.name, one.path):
            outlines[one] = Outline(reason)
        elif not _language(one):
            outlines[one] = Outline("it is in no language that is parsed")
        else:
            sources[one] = one.data or b""
    contents = parses.load((one.path, data) for one, data in sources.items())
    outlines |= zip(sources, map(parses.outline, contents), strict=True)
    return [Edit(change, outlines[change.before], outlines[change.after]) for change in changes]


def _nameless_export(version: Version | None, outline: Outline) -> str | None:
    """Return the symbol that stands for the function or class of `module.exports =`."""
    if version is None:
        return None
    names = DEFAULT, export_name(version.path)
    for name, _, first, _, _ in outline.symbols:
        if name in names and "module.exports" in "".join(version.lines()[first - 1 : first]):
            return name
    return None


def _language(version: Version) -> Language | None:
    return language_of(parsed_as(version.path, version.data or b""))


def _counts(old: list[str], new: list[str]) -> tuple[int, int]:
    """Count the lines added and removed."""
    is_huge = len(old) * len(new) > _MOST_CELLS  # then a line that only moved counts as kept
    kept = (Counter(old) & Counter(new)).total() if is_huge else LCSseq.similarity(old, new)
    return len(new) - kept, len(old) - kept
