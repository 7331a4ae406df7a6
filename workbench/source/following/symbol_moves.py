"""Where the symbols went that one step removed from their files."""

from collections.abc import Iterator
from typing import NamedTuple

from workbench.source.following.code import Code, similarity, words_in
from workbench.source.following.file_moves import FileMoves, best
from workbench.source.languages.export_names import export_name, with_export_name
from workbench.source.place import Place

_CLEARLY_ALIKE = 0.7  # enough under the same name
_VERY_ALIKE = 0.85  # enough under another name in the same file
_TRIVIAL_TERMS = 6  # a body with fewer different words could be anybody's
_TELLING_TERMS = 12  # with fewer, one word may be all that sets two functions apart
_LEAST_COMPANIONS = 2  # members that must move to a class for the trivial ones to go along


class _Symbol(NamedTuple):
    code: Code
    name: str

    @property
    def place(self) -> Place:
        return Place(self.code.path, self.name)

    @property
    def owner(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def own_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def tokens(self) -> tuple[str, ...]:
        return self.code.tokens(self.name)

    @property
    def terms(self) -> list[str]:
        return self.code.terms(self.name)

    @property
    def is_trivial(self) -> bool:
        return len(set(self.terms)) < _TRIVIAL_TERMS


class _Fit(NamedTuple):
    """How well a new symbol succeeds an old one. The greater fits better."""

    is_equal: bool
    has_same_name: bool
    likeness: float


def _fit(old: _Symbol, new: _Symbol) -> _Fit:
    likeness = similarity(old.terms, new.terms)
    return _Fit(old.tokens == new.tokens, old.own_name == new.own_name, likeness)


class SymbolMoves:
    """Each answer lists the places that fit equally well: none if it is gone, one if it moved."""

    def __init__(self, before: dict[str, Code], after: dict[str, Code], files: FileMoves) -> None:
        self._before, self._after, self._files = before, after, files
        self._known: dict[Place, list[Place]] = {}

    def of(self, path: str, name: str) -> list[Place]:
        if (place := Place(path, name)) not in self._known:
            old = _Symbol(self._before[path], name)
            self._known[place] = self._successors(old) if name in old.code.names else []
        return self._known[place]

    def _successors(self, old: _Symbol) -> list[Place]:
        homes = self._files.of_file(old.code.path)
        with_file = [Place(path, old.name) for path in homes]
        former = export_name(old.code.path)
        as_export = [Place(path, with_export_name(old.name, path, former)) for path in homes]
        if found := self._existing(with_file) or self._existing(as_export):
            return found
        if found := self._existing(self._with_owner(old)):
            return found
        fits = {
            new: fit
            for new in self._new_symbols(old, homes)
            if self._is_enough(old, new, fit := _fit(old, new), new.code.path in homes)
            and not self._is_taken(old, new, fit)
        }
        return [new.place for new in best(fits, fits.__getitem__)]

    def _existing(self, places: list[Place]) -> list[Place]:
        return [place for place in places if place.symbol in self._after[place.path].names]

    def _with_owner(self, old: _Symbol) -> list[Place]:
        owners = self.of(old.code.path, old.owner) if old.owner else []
        return [Place(path, f"{owner}.{old.own_name}") for path, owner in owners]

    def _new_symbols(self, old: _Symbol, homes: list[str]) -> Iterator[_Symbol]:
        """Yield the symbols that the step added to the files that could hold this one."""
        family, terms = old.code.family, set(old.terms) & old.code.words
        name = set(words_in(old.own_name))
        for path, code in self._after.items():
            if path in homes:
                # Recovery from a syntax error may put a symbol under the wrong name.
                if code.is_partial and not old.code.is_partial:
                    continue
                earlier: Code | None = old.code
            elif code.family == family and self._could_hold(code, name, terms):
                earlier = self._files.origin(path)
            else:
                continue
            for new in code.names - earlier.names if earlier else code.names:
                yield _Symbol(code, new)

    def _could_hold(self, code: Code, name: set[str], terms: set[str]) -> bool:
        """Judge by its words alone whether a file is worth parsing."""
        earlier, missing = self._files.origin(code.path), terms - name - code.words
        if name <= code.words and 2 * len(missing) <= len(terms):
            # Its definition is a line that the file did not have.
            return not earlier or bool(code.lines_with(name) - earlier.lines_with(name))
        if missing:
            return False
        gained = [
            term
            for term in terms
            if not earlier or code.word_counts[term] > earlier.word_counts[term]
        ]
        return len(gained) >= _CLEARLY_ALIKE * len(terms)

    def _is_enough(self, old: _Symbol, new: _Symbol, fit: _Fit, is_at_home: bool) -> bool:
        if fit.has_same_name and (fit.is_equal or fit.likeness >= _CLEARLY_ALIKE):
            return not old.is_trivial or self._has_companions(old, new)
        if fit.is_equal:
            return not old.is_trivial
        return is_at_home and fit.likeness >= _VERY_ALIKE and len(set(old.terms)) >= _TELLING_TERMS

    def _has_companions(self, old: _Symbol, new: _Symbol) -> bool:
        """Whether other members of its class moved to the same class, as when a base is split off."""
        if not (old.owner and new.owner):
            return False
        members = (_Symbol(old.code, name) for name in old.code.names)
        companions = [
            member
            for member in members
            if member.owner == old.owner
            and (name := f"{new.owner}.{member.own_name}") in new.code.names
            and not member.is_trivial
            and self.of(old.code.path, member.name) == [Place(new.code.path, name)]
        ]
        return len(companions) >= _LEAST_COMPANIONS

    def _is_taken(self, old: _Symbol, new: _Symbol, fit: _Fit) -> bool:
        """Whether the new symbol rather succeeds one that its own file lost."""
        earlier = self._files.origin(new.code.path)
        if earlier is None:
            return False
        rivals = (_fit(_Symbol(earlier, name), new) for name in earlier.names - new.code.names)
        return any(rival > fit if earlier is old.code else rival >= fit for rival in rivals)
