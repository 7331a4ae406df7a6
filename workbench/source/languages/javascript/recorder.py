"""Records the symbols, imports and uses found in a file's code and in its JSDoc comments."""

from tree_sitter import Node

from workbench.source.languages.base import Symbol
from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.scopes import Scope, Table, dotted
from workbench.source.languages.javascript.terms import Import, Term, Use
from workbench.source.languages.tree import end_line, first_line, line


class Recorder:
    def __init__(self) -> None:
        self.table = Table()
        self.symbols: list[Symbol] = []
        self.imports: list[Import] = []
        self.templates: list[tuple[object, ...]] = []  # see angular.Template
        self.selectors: list[tuple[str, str]] = []  # each with the class that Angular knows by it
        self._uses: list[Use] = []
        self._inheritance: list[tuple[str, int, Term]] = []

    def symbol(self, name: str | None, kind: str, span: Node, doc: str) -> None:
        if name:
            self.symbols.append(Symbol(name, kind, line(span), end_line(span), first_line(doc)))

    def use(self, kind: str, scope: Scope, at: int, term: Term, name: str = "") -> Term:
        """Record a use of a term, and return the term. `name` is reported if it stays unbound."""
        if term or name:
            self._uses.append((kind, scope.owner, at, term, name))
        return term

    def module(self, kind: str, specifier: str, scope: Scope, at: int) -> Term:
        if not specifier:
            return None
        self.imports.append((kind, specifier, scope.owner, at, scope.optional))
        return (t.MODULE, specifier, kind == "require")

    def star(self, specifier: str) -> None:
        self.table.put(t.EXPORTS, t.STARS, (*self.table.entries.get(t.STARS, ()), specifier))

    def inheritance(self, scope: Scope, at: int, child: str, base: Term) -> None:
        """Record that a constructor function extends another by a statement outside it."""
        self._inheritance.append((dotted(scope.owner, child) or "", at, base))

    def uses(self) -> list[Use]:
        """Return the uses that may become edges. A value that a Symbol reads twice counts once."""
        entries = self.table.entries
        kept, seen = [], set()
        for use in self._uses:
            kind, owner, _, term, _ = use
            if kind == "value":
                root, names = term, []
                while (tag := t.tag_of(root)) == t.MEMBER:
                    _, root, name = root
                    names.append(name)
                if tag == t.REF:
                    _, key = root
                    held = entries.get(key)
                    if not held or (not names and t.tag_of(held) in _NAMELESS):
                        continue
                elif tag in (t.GLOBAL, "primitive"):
                    continue
                mention = (owner, key if tag == t.REF else id(root), *names)
                if mention in seen:
                    continue
                seen.add(mention)
            kept.append(use)
        declared = {symbol.name for symbol in self.symbols}
        for child, at, base in self._inheritance:
            if child in declared:
                kept.append(("extends", child, at, base, ""))
        return kept


# What a variable can hold without being another name of a Symbol.
_NAMELESS = {t.COPY, t.CALL, t.NEW, t.TYPE, t.BUILTIN, t.OBJECT, t.PARAMETER, "primitive"}
