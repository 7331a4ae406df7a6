"""The names of one scope, as they are bound at the statement being read."""

from workbench.source.languages.python.terms import Term, either

IN_MODULE, IN_CLASS, IN_FUNCTION, IN_EXPRESSION = range(4)

Bindings = dict[str, Term]
_UNBOUND: Term = (-1,)


class Scope:
    def __init__(self, kind: int, symbol: str, parent: "Scope | None") -> None:
        self.kind = kind
        self.symbol = symbol
        self.parent = parent
        self.names: Bindings = {}
        self.ever: Bindings = {}  # also those of branches that were left
        self.declared: Bindings = {}
        self.outer: dict[str, Scope] = {}  # by global and nonlocal
        self.free: set[str] = set()
        self.returns: list[Term] = []
        self.yields: list[Term] = []
        self.method_of: str | None = None
        self.receiver: Term = None
        self._before: list[Bindings] = []

    def qualify(self, name: str) -> str:
        return f"{self.symbol}.{name}" if self.symbol else name

    def bind(self, name: str, term: Term) -> None:
        self.narrow(name, term)
        self.ever[name] = term

    def narrow(self, name: str, term: Term) -> None:
        if self._before:
            self._before[-1].setdefault(name, self.names.get(name, _UNBOUND))
        self.names[name] = term

    def enter_branch(self) -> None:
        self._before.append({})

    def leave_branch(self) -> Bindings:
        """Undo what the branch bound, and return it."""
        bound = {}
        for name, old in self._before.pop().items():
            bound[name] = self.names[name]
            if old is _UNBOUND:
                del self.names[name]
            else:
                self.names[name] = old
        return bound

    def join(self, branches: list[Bindings]) -> None:
        """Go on after branches of which any one may have run."""
        choices: dict[str, list[Term]] = {}
        for branch in branches:
            for name, term in branch.items():
                choices.setdefault(name, []).append(term)
        for name, terms in choices.items():
            if len(terms) < len(branches):
                terms.append(self.names.get(name))
            self.narrow(name, either(terms))

    def close(self) -> None:
        self.names = self.ever | self.names
