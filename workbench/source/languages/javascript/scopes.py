"""The scopes of one file, and the table of terms that is filled while it is read."""

from collections import Counter, defaultdict
from typing import Any

from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.terms import Term

VALUE, TYPE, BOTH = 1, 2, 3  # what a name can mean
_ALIAS_STEPS = 20
_NAME_LENGTH = 400


def dotted(owner: str | None, name: str | None) -> str | None:
    if not name or len(owner or "") > _NAME_LENGTH:
        return None
    return f"{owner}.{name}" if owner else name


class Scope:
    def __init__(self, parent: "Scope | None" = None) -> None:
        self.parent = parent
        self.names: dict[str, tuple[str, int]] = {}  # each with its key and meanings
        self.used: dict[tuple[str, int], list[str]] = {}
        self.hoist: Scope = parent.hoist if parent else self  # where `var` declares
        self.owner: str | None = parent.owner if parent else None  # the enclosing Symbol
        self.this: Term = parent.this if parent else None
        self.returns: list[Term] = parent.returns if parent else []
        self.expected: Term = parent.expected if parent else None  # of what is returned
        self.top: bool = parent.top if parent else True  # outside any function
        self.optional: bool = parent.optional if parent else False  # inside `try`
        self.exports: str = parent.exports if parent else t.EXPORTS

    def owned_by(self, symbol: str | None) -> "Scope":
        inner = Scope(self)
        inner.owner = symbol or self.owner
        return inner


class Table:
    def __init__(self) -> None:
        self.entries: dict[str, Term] = {}
        self.fixed: set[str] = set()  # keys whose type no assignment changes
        self._owned: defaultdict[str, list[str]] = defaultdict(list)
        self._counts: Counter[str] = Counter()
        self._names: list[tuple[Scope, int, Term]] = []
        self._members: dict[tuple[int, str], Term] = {}
        self._assignments: list[tuple[Term, Term]] = []
        self._extensions: list[tuple[Term, Term]] = []

    def fresh(self, scope: Scope, name: str) -> str:
        """Make a new key. It is numbered within its Symbol, so that edits elsewhere leave it alone."""
        stem = f"{scope.owner or ''}/{name}"
        self._counts[stem] += 1
        return f"{scope.owner or ''}/{self._counts[stem]}.{name}"

    def declare(self, scope: Scope, name: str, meaning: int = VALUE) -> str:
        new = name not in scope.names and scope.parent
        key, before = (self.fresh(scope, name), 0) if new else scope.names.get(name, (name, 0))
        scope.names[name] = (key, before | meaning)
        return key

    def define(self, scope: Scope, name: str, term: Term, meaning: int = VALUE) -> str:
        """Declare a name together with its term, and return its key."""
        key = self.declare(scope, name, meaning)
        self.entries[t.TYPES + key if meaning == TYPE else key] = term
        return key

    def name(self, scope: Scope, name: str, meaning: int = VALUE) -> Term:
        """Return the term for a use of a name. Names are hoisted, so `finish` binds it later."""
        term = scope.used.get((name, meaning))
        if term is None:
            term = scope.used[name, meaning] = [t.GLOBAL, name]
            self._names.append((scope, meaning, term))
        return term

    def member(self, term: Term, name: str) -> Term:
        return term and self._members.setdefault((id(term), name), (t.MEMBER, term, name))

    def put(self, owner: str, key: str, term: Term) -> None:
        if key not in self.entries:
            self._owned[owner].append(key)
        self.entries[key] = term

    def put_member(self, owner: str, name: str, term: Term) -> None:
        self.put(owner, f"{owner}.{name}", term)

    def add(self, owner: str, key: str, term: Term) -> None:
        """Add an alternative to an entry, such as an overload."""
        match self.entries.get(key):
            case (t.EITHER, options):
                term = t.either([*options, term])
            case old if old:
                term = t.either([old, term])
        self.put(owner, key, term)

    def inherit(self, owner: str, base: Term) -> None:
        if base:
            self.put(owner, owner + t.BASES, (*self.entries.get(owner + t.BASES, ()), base))

    def assign(self, target: Term, value: Term) -> None:
        if target:
            self._assignments.append((target, value))

    def extend(self, target: Term, base: Term) -> None:
        if target and base:
            self._extensions.append((target, base))

    def finish(self) -> None:
        for start, meaning, term in self._names:
            _, name = term
            scope: Scope | None = start
            while scope:
                if name in scope.names:
                    key, meanings = scope.names[name]
                    if meanings & meaning:
                        term[:] = t.REF, key
                        break
                scope = scope.parent
            else:
                if name == "exports":
                    term[:] = t.MODULE, None, False
        for target, value in self._assignments:
            match target:
                case (t.REF, key) if value and key not in self.fixed:
                    self.add("", key, value)
        for target, value in self._assignments:
            match target:
                case (t.MEMBER, holder, name) if owner := self._owner(holder):
                    self._set_member(owner, name, value)
        for target, base in self._extensions:
            if owner := self._owner(target):
                self.inherit(owner, base)

    def _set_member(self, owner: str, name: str, value: Term) -> None:
        key = t.member_key(owner, name)
        if name == "prototype":
            self.inherit(key, value)
        elif name != "constructor" and key not in self.fixed:
            self.add(owner, key, value)

    def _owner(self, term: Term, steps: int = _ALIAS_STEPS) -> str | None:
        """Find the key under which an object of this file keeps its members."""
        match term if steps else None:
            case (t.OBJECT | t.CLASS | t.FUNCTION, key, *_):
                return str(key) or None
            case (t.MODULE, None, _):
                return t.EXPORTS
            case (t.NAMED, _, inner) | (t.EITHER, (*_, inner)):
                return self._owner(inner, steps - 1)
            case (t.REF, key):
                return self._owner(self.entries.get(key), steps - 1) or self._widen(key)
            case (t.MEMBER, holder, name) if owner := self._owner(holder, steps - 1):
                key = t.member_key(owner, name)
                return key if name == "prototype" else self._owner(self.entries.get(key), steps - 1)
        return None

    def _widen(self, key: str) -> str | None:
        """Let a module's variable take members besides those of the value that it was given."""
        match self.entries.get(key):
            case (t.NAMED, symbol, value) if key not in self.fixed:
                self.inherit(key, value)
                self.entries[key] = (t.NAMED, symbol, (t.OBJECT, key))
                return key
        return None

    def reachable(self) -> set[str]:
        """Return the keys that the exports lead to."""
        keys: set[str] = set()
        seen: set[int] = set()
        todo: list[Any] = [(t.OBJECT, t.EXPORTS)]
        visited = []  # keeps the terms made here alive, so that no id is used twice
        while todo:
            term = todo.pop()
            if not term or id(term) in seen:
                continue
            seen.add(id(term))
            visited.append(term)
            found: list[str] = []
            match term:
                case (t.REF, str(key)):
                    found = [key, t.TYPES + key]
                case (t.OBJECT | t.CLASS | t.FUNCTION, str(key), *_) if key:
                    found = self._owned.pop(key, []) + self._owned.pop(key + t.PROTOTYPE, [])
            for key in found:
                if key in self.entries and key not in keys:
                    keys.add(key)
                    todo.append(self.entries[key])
            todo += [part for part in term if isinstance(part, tuple | list)]
        return keys
