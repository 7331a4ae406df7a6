"""The scopes of one file, and the table of terms that is filled while it is read."""

from collections import Counter, defaultdict
from typing import Any

from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.terms import Term

VALUE, TYPE, BOTH = 1, 2, 3  # what a name can mean
_OWNERS = (t.OBJECT, t.CLASS, t.FUNCTION)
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
        """A new key. It is counted within its Symbol, so that edits elsewhere leave it alone."""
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
        """A use of a name. Declarations are hoisted, so `finish` binds it, in place."""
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
        """Put one more possibility, such as an overload."""
        old = self.entries.get(key)
        if old:
            term = t.either([*(old[1] if old[0] == t.EITHER else [old]), term])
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
            name = term[1]
            scope: Scope | None = start
            while scope:
                if (found := scope.names.get(name)) and found[1] & meaning:
                    term[:] = t.REF, found[0]
                    break
                scope = scope.parent
            else:
                if name == "exports":
                    term[:] = t.MODULE, None, False
        for target, value in self._assignments:
            if target[0] == t.REF and value and target[1] not in self.fixed:
                self.add("", target[1], value)
        for target, value in self._assignments:
            if target[0] == t.MEMBER and (owner := self._owner(target[1])):
                self._set_member(owner, target[2], value)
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
        """The key under which an object of this file keeps its members."""
        if not term or not steps:
            return None
        if term[0] in _OWNERS:
            return str(term[1]) or None
        if term[0] == t.MODULE:
            return None if term[1] else t.EXPORTS
        if term[0] == t.NAMED:
            return self._owner(term[2], steps - 1)
        if term[0] == t.EITHER:
            return self._owner(term[1][-1], steps - 1)
        if term[0] == t.REF:
            return self._owner(self.entries.get(term[1]), steps - 1) or self._widen(term[1])
        if term[0] == t.MEMBER and (owner := self._owner(term[1], steps - 1)):
            key = t.member_key(owner, term[2])
            return key if term[2] == "prototype" else self._owner(self.entries.get(key), steps - 1)
        return None

    def _widen(self, key: str) -> str | None:
        """Let a module's variable take members besides those of the value that it was given."""
        term = self.entries.get(key)
        if not term or term[0] != t.NAMED or key in self.fixed:
            return None
        self.inherit(key, term[2])
        self.entries[key] = (t.NAMED, term[1], (t.OBJECT, key))
        return key

    def reachable(self) -> set[str]:
        """The keys that the exports lead to."""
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
            if len(term) > 1 and isinstance(term[1], str):
                if term[0] == t.REF:
                    found = [term[1], t.TYPES + term[1]]
                elif term[0] in _OWNERS and term[1]:
                    for owner in (term[1], term[1] + t.PROTOTYPE):
                        found += self._owned.pop(owner, ())
            for key in found:
                if key in self.entries and key not in keys:
                    keys.add(key)
                    todo.append(self.entries[key])
            todo += [part for part in term if isinstance(part, tuple | list)]
        return keys
