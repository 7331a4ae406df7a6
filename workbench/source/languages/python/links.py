"""Turn a file's uses into edges."""

from typing import Any

from workbench.source.languages.base import (
    CALLS,
    CERTAIN,
    CONVENTION,
    EXTENDS,
    IMPORTS,
    INFERRED,
    REFERENCES,
    Edge,
    Links,
    Project,
)
from workbench.source.languages.python import terms as t
from workbench.source.languages.python.members import (
    CLASS,
    FUNCTION,
    INSTANCE,
    MODULE,
    OUTSIDE,
    PROPERTY,
    RETURNS,
    SLOT,
    Values,
)
from workbench.source.languages.python.memo import TooDeep
from workbench.source.languages.python.modules import Module
from workbench.source.languages.python.terms import Term
from workbench.source.languages.python.values import Evaluator

_COMPUTED = {t.RESULT, t.ITEM, t.ELEMENT}
_NAMES = {t.GLOBAL, t.IMPORTED, t.CLASS, t.FUNCTION, t.ATTRIBUTE, t.VARIABLE}
_DIRECT = {t.GLOBAL, t.MODULE, t.IMPORTED, t.CLASS, t.FUNCTION, t.STARRED, t.SELF, t.SUPER, t.TYPED}


class Resolver:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._evaluator = Evaluator(project)

    def links(self, path: str) -> Links:
        linker = _Linker(self._evaluator, path)
        for (kind, use), places in (self._project.body(path) or {}).items():
            linker.add(kind, use, places)
        links = linker.links
        links.unresolved.sort(key=lambda entry: entry.line)
        links.dangling = sorted(dict.fromkeys(links.dangling), key=lambda entry: entry.line)
        return links


class _Linker:
    def __init__(self, evaluator: Evaluator, path: str) -> None:
        self.links = Links(path)
        self._evaluator = evaluator
        self._modules = evaluator.modules
        self._path = path
        self._places: list[tuple[str | None, int]] = []

    def add(self, kind: str, use: Any, places: list[tuple[str | None, int]]) -> None:
        self._places = places
        self._evaluator.new_question()
        try:
            if kind == "call" or kind == "decorator":
                self._call(kind, *use)
            elif kind == "import":
                self._import(*use)
            elif kind == "extends":
                self._extends(*use)
            elif kind in ("string", "import_module"):
                self._string(kind, *use)
            elif found := self._evaluator.named(use, self._path):
                self._refer(kind, use, found)
        except TooDeep:
            if kind in ("call", "decorator", "extends"):
                self._unresolved(use[1])

    def _edge(self, predicate: str, kind: str, path: str, symbol: str | None, sure: float) -> None:
        for owner, line in self._places:
            self.links.add(Edge(predicate, kind, owner, path, symbol, line, sure))

    def _unresolved(self, name: str) -> None:
        for _, line in self._places:
            self.links.add_unresolved(name or "(expression)", line)

    def _confidence(self, term: Term, found: Values) -> float:
        """Certain where the way to the target leads through no variable and no result."""
        if len(found) > 1:
            return INFERRED
        while term and term[0] in (t.ATTRIBUTE, t.TYPE_OF):
            term = term[1]
            if term[0] != t.SELF:
                owners = self._evaluator.named(term, self._path)
                if len(owners) != 1 or owners[0][0] in (SLOT, PROPERTY):
                    return INFERRED
        return CERTAIN if term and (term[0] in _DIRECT or term[0] == t.VARIABLE) else INFERRED

    def _refer(self, kind: str, term: Term, found: Values) -> None:
        for one in found:
            if one[0] <= SLOT and one[2]:
                how = "property" if one[0] == PROPERTY else kind
                self._edge(REFERENCES, how, one[1], one[2], self._confidence(term, found))

    def _call(self, kind: str, term: Term, name: str) -> None:
        evaluator = self._evaluator
        found = evaluator.named(term, self._path)
        bound = outside = False
        for one in found:
            if one[0] <= FUNCTION and term and term[0] not in _COMPUTED:
                how = "new" if one[0] == CLASS and kind == "call" else kind
                # As in the other languages, a constructor that hands on to its base's makes no object.
                hands_on = term[0] == t.ATTRIBUTE and term[2] == "__init__"
                if hands_on or (term[0] == t.ATTRIBUTE and term[1] and term[1][0] == t.SUPER):
                    how = "super"
                predicate = REFERENCES if hands_on else CALLS
                self._edge(predicate, how, one[1], one[2], self._confidence(term, found))
                bound = True
                continue
            if one[0] in (OUTSIDE, RETURNS):
                outside = True
                continue
            # What a variable or a property holds can be replaced, so it is no declared target:
            # both it and what it is known to hold are only referred to.
            if one[0] in (SLOT, PROPERTY) and one[2]:
                self._refer(kind, term, (one,))
                bound = bound or one[0] == SLOT
            held = evaluator.held((one,))
            is_alias = one[0] == SLOT and one[2] and one[3] and one[3][0] in _NAMES
            for it in held:
                outside = outside or it[0] in (OUTSIDE, RETURNS)
                for target in evaluator.in_class(it, "__call__") if it[0] == INSTANCE else (it,):
                    if target[0] <= FUNCTION:
                        is_called = is_alias or it[0] == INSTANCE
                        self._edge(
                            CALLS if is_called else REFERENCES, kind, target[1], target[2], INFERRED
                        )
                        bound = True
        if outside and not bound:
            self.links.external += len(self._places)
        elif not bound:
            self._unresolved(name)

    def _extends(self, term: Term, name: str) -> None:
        found = self._evaluator.named(term, self._path)
        held = self._evaluator.held(found)
        self._refer("value", term, tuple(one for one in found if one[0] == SLOT))
        bases = [one for one in held if one[0] == CLASS]
        for one in bases:
            sure = self._confidence(term, held) if one in found else INFERRED
            self._edge(EXTENDS, "extends", one[1], one[2], sure)
        if not bases and any(one[0] == OUTSIDE for one in held):
            self.links.external += len(self._places)
        elif not bases:
            self._unresolved(name)

    def _import(self, level: int, dotted: str, name: str | None, optional: bool) -> None:
        module, rest = self._modules.find(self._path, level, dotted)
        written = "." * level + dotted
        if not module or rest:
            self._missing(module, rest[0] if rest else "", written, bool(level), optional)
            return
        if name is None or name == "*":
            if module.file:
                self._edge(IMPORTS, "import", module.file, None, CERTAIN)
            return
        child = self._modules.child(module, name)
        if module.file and not child:
            self._edge(IMPORTS, "import", module.file, None, CERTAIN)
        found = self._evaluator.imported(self._path, level, dotted, name)
        if child:
            # The package may bind the submodule's name to something else, often to a part of it.
            if child.file and (not found or any(one[1] in (child, child.file) for one in found)):
                self._edge(IMPORTS, "import", child.file, None, CERTAIN)
            if module.file and found != ((MODULE, child),):
                self._edge(IMPORTS, "import", module.file, None, CERTAIN)
        for one in found:
            if one[0] <= SLOT and one[2]:
                self._edge(REFERENCES, "import", one[1], one[2], CERTAIN)
            elif one[0] == MODULE and one[1].file and one[1] != child:
                self._edge(REFERENCES, "import", one[1].file, None, CERTAIN)
        if child or (found and module.file) or name.endswith("__"):
            return
        written += name if written.endswith(".") else f".{name}"
        if not module.file or not self._may_bind(module.file, name):
            self._missing(module, name, written, bool(level), optional, is_name=True)

    def _may_bind(self, path: str, name: str) -> bool:
        """Whether a name is there, though it leads nowhere: a fault is reported where it lies."""
        surface = self._evaluator.surface(path)
        listed = surface.get(t.EXPORTS, ((),))[0]
        return name in surface or name in listed or self._evaluator.is_open(path)

    def _missing(
        self,
        module: Module | None,
        name: str,
        written: str,
        relative: bool,
        optional: bool,
        is_name: bool = False,
    ) -> None:
        if not relative and not (module and (module.file or self._owns(module))):
            self.links.external += len(self._places)
            return
        if module and module.file and not module.folders and not is_name:
            # A plain module has no submodules, unless it makes them up as six.moves does.
            if self._evaluator.is_open(module.file):
                self._edge(IMPORTS, "import", module.file, None, INFERRED)
            else:
                self.links.external += len(self._places)
            return
        if optional or (module and self._is_excused(module, name)):
            self._unresolved(written)
        else:
            for _, line in self._places:
                self.links.add_dangling(written, line)

    def _owns(self, namespace: Module) -> bool:
        """Whether a namespace package lies inside a regular one, so that no one else adds to it."""
        return self._modules.is_in_package(namespace.folders[0])

    def _is_excused(self, module: Module, name: str) -> bool:
        if module.file and t.SPREAD in self._evaluator.surface(module.file):
            return True
        return bool(module.folders) and self._modules.is_built(module, name)

    def _string(self, kind: str, level: int, text: str) -> None:
        """A module, or a name in one. Text that only starts like one makes no edge."""
        dotted, _, inner = text.partition(":")
        module, rest = self._modules.find(self._path, level, dotted)
        if not module:
            return
        names = [*rest, *inner.split(".")] if inner else rest
        found: Values = ((MODULE, module),)
        for name in names:
            owners = self._evaluator.held(found)
            found = self._evaluator.attribute(owners[0], name) if owners else ()
        sure = CONVENTION if kind == "string" else CERTAIN
        for one in found:
            if one[0] == MODULE and one[1].file:
                self._edge(REFERENCES, "string", one[1].file, None, sure)
            elif one[0] <= SLOT and one[2]:
                self._edge(REFERENCES, "string", one[1], one[2], sure)
            elif module.file and len(names) == 1:
                self._edge(REFERENCES, "string", module.file, None, sure)
