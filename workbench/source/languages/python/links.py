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
from workbench.source.languages.python import values as v
from workbench.source.languages.python.evaluator import Evaluator
from workbench.source.languages.python.fixtures import BUILT_IN, Fixtures, is_test_module
from workbench.source.languages.python.memo import TooDeep
from workbench.source.languages.python.modules import Module
from workbench.source.languages.python.terms import Term
from workbench.source.languages.python.values import Value, Values

_COMPUTED = {t.RESULT, t.ITEM, t.ELEMENT}
_NAMES = {t.GLOBAL, t.IMPORTED, t.CLASS, t.FUNCTION, t.ATTRIBUTE, t.VARIABLE}
_DIRECT = {t.GLOBAL, t.MODULE, t.IMPORTED, t.CLASS, t.FUNCTION, t.STARRED, t.SELF, t.SUPER, t.TYPED}


class Resolver:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._evaluator = Evaluator(project)
        self._fixtures = Fixtures(project, self._evaluator)

    def links(self, path: str) -> Links:
        linker = _Linker(self._evaluator, self._fixtures, path)
        for (kind, use), places in (self._project.body(path) or {}).items():
            linker.add(kind, use, places)
        links = linker.links
        for owner, one in self._fixtures.automatic(path) if is_test_module(path) else ():
            links.add(Edge(REFERENCES, "fixture", owner, one.path, one.name, 1, CONVENTION))
        links.unresolved.sort(key=lambda entry: entry.line)
        links.dangling = sorted(dict.fromkeys(links.dangling), key=lambda entry: entry.line)
        return links


class _Linker:
    def __init__(self, evaluator: Evaluator, fixtures: Fixtures, path: str) -> None:
        self.links = Links(path)
        self._evaluator = evaluator
        self._fixtures = fixtures
        self._modules = evaluator.modules
        self._path = path
        self._places: list[tuple[str | None, int]] = []

    def add(self, kind: str, use: Any, places: list[tuple[str | None, int]]) -> None:
        self._places = places
        self._evaluator.new_question()
        try:
            if kind in ("call", "decorator"):
                self._call(kind, *use)
            elif kind == "import":
                self._import(*use)
            elif kind == "extends":
                self._extends(*use)
            elif kind in ("string", "import_module"):
                self._string(kind, *use)
            elif kind in ("fixture", "test parameter"):
                self._fixture(kind, *use)
            elif found := self._evaluator.named(use, self._path):
                self._refer(kind, use, found)
        except TooDeep:
            if kind in ("call", "decorator", "extends"):
                _, name = use
                self._unresolved(name)

    def _edge(self, predicate: str, kind: str, target: Value, confidence: float = CERTAIN) -> None:
        symbol = target.name or None
        for owner, line in self._places:
            self.links.add(Edge(predicate, kind, owner, target.path, symbol, line, confidence))

    def _import_edge(self, module: Module, confidence: float = CERTAIN) -> None:
        if module.file:
            self._edge(IMPORTS, "import", Value(v.MODULE, module.file), confidence)

    def _unresolved(self, name: str) -> None:
        for _, line in self._places:
            self.links.add_unresolved(name or "(expression)", line)

    def _unbound(self, name: str, is_external: bool) -> None:
        if is_external:
            self.links.external += len(self._places)
        else:
            self._unresolved(name)

    def _confidence(self, term: Term, found: Values) -> float:
        """Return CERTAIN if the way to the target leads through no variable and no result."""
        if len(found) > 1:
            return INFERRED
        while term and t.tag(term) in (t.ATTRIBUTE, t.TYPE_OF):
            _, term, *_ = term
            if t.tag(term) != t.SELF:
                owners = self._evaluator.named(term, self._path)
                if len(owners) != 1 or owners[0].kind in (v.VARIABLE, v.PROPERTY):
                    return INFERRED
        return CERTAIN if t.tag(term) in _DIRECT or t.tag(term) == t.VARIABLE else INFERRED

    def _refer(self, kind: str, term: Term, found: Values) -> None:
        for one in found:
            if one.is_symbol:
                how = "property" if one.kind == v.PROPERTY else kind
                self._edge(REFERENCES, how, one, self._confidence(term, found))

    def _call(self, kind: str, term: Term, name: str) -> None:
        evaluator = self._evaluator
        found = evaluator.named(term, self._path)
        bound = outside = False
        for one in found:
            if one.kind in (v.CLASS, v.FUNCTION) and t.tag(term) not in _COMPUTED:
                predicate, how = CALLS, "new" if one.kind == v.CLASS and kind == "call" else kind
                match term:
                    case (t.ATTRIBUTE, _, "__init__"):  # it makes no object, so it is no call
                        predicate, how = REFERENCES, "super"
                    case (t.ATTRIBUTE, (t.SUPER, *_), _):
                        how = "super"
                self._edge(predicate, how, one, self._confidence(term, found))
                bound = True
                continue
            # What a variable or a property holds can be replaced, so it is no declared target:
            # both it and what it is known to hold are only referred to.
            if one.kind in (v.VARIABLE, v.PROPERTY) and one.name:
                self._refer(kind, term, (one,))
                bound = bound or one.kind == v.VARIABLE
            is_alias = one.is_symbol and t.tag(one.term) in _NAMES
            for held in evaluator.held((one,)):
                outside = outside or held.kind in (v.OUTSIDE, v.RETURNS)
                is_instance = held.kind == v.INSTANCE
                for target in evaluator.in_class(held, "__call__") if is_instance else (held,):
                    if target.kind in (v.CLASS, v.FUNCTION):
                        self._edge(
                            CALLS if is_alias or is_instance else REFERENCES, kind, target, INFERRED
                        )
                        bound = True
        if not bound:
            self._unbound(name, is_external=outside)

    def _fixture(self, kind: str, name: str, asker: str) -> None:
        if fixture := self._fixtures.find(self._path, name, asker):
            self._edge(REFERENCES, "fixture", fixture, CONVENTION)
        elif kind == "fixture" or is_test_module(self._path):  # elsewhere `test_x` is any function
            self._unbound(name, is_external=name in BUILT_IN)

    def _extends(self, term: Term, name: str) -> None:
        found = self._evaluator.named(term, self._path)
        held = self._evaluator.held(found)
        self._refer("value", term, tuple(one for one in found if one.kind == v.VARIABLE))
        bases = [one for one in held if one.kind == v.CLASS]
        for one in bases:
            confidence = self._confidence(term, held) if one in found else INFERRED
            self._edge(EXTENDS, "extends", one, confidence)
        if not bases:
            self._unbound(name, is_external=any(one.kind == v.OUTSIDE for one in held))

    def _import(self, level: int, dotted: str, name: str | None, optional: bool) -> None:
        module, rest = self._modules.find(self._path, level, dotted)
        written = "." * level + dotted
        if module and module.file and rest and not module.folders:
            # A plain module has no submodules, unless it makes them up as six.moves does.
            if self._evaluator.is_open(module.file):
                self._import_edge(module, INFERRED)
            else:
                self.links.external += len(self._places)
            return
        if not module or rest:
            self._missing(module, rest[0] if rest else "", written, optional)
            return
        if name is None or name == "*":
            self._import_edge(module)
            return
        child = self._modules.child(module, name)
        if not child:
            self._import_edge(module)
        found = self._evaluator.imported(self._path, level, dotted, name)
        if child:
            # The package may bind the submodule's name to something else, often to a part of it.
            if not found or any(one.path == child.file for one in found):
                self._import_edge(child)
            if found != v.of_module(child):
                self._import_edge(module)
        for one in found:
            if one.is_symbol or (one.kind == v.MODULE and one.path and one.module != child):
                self._edge(REFERENCES, "import", one)
        if child or (found and module.file) or name.endswith("__"):
            return
        written += name if written.endswith(".") else f".{name}"
        if not module.file or not self._may_bind(module.file, name):
            self._missing(module, name, written, optional)

    def _may_bind(self, path: str, name: str) -> bool:
        """Whether a module may have a name. If it leads nowhere, that is the module's fault."""
        surface = self._evaluator.surface(path)
        listed, _, _ = surface.get(t.EXPORTS, t.NO_EXPORTS)
        return name in surface or name in listed or self._evaluator.is_open(path)

    def _missing(self, module: Module | None, name: str, written: str, optional: bool) -> None:
        """Record an import of `name`, which `module` lacks, as external, unresolved or dangling."""
        # Others can add to a namespace package, unless it lies inside a regular one.
        is_ours = module and (module.file or self._modules.is_in_package(module.folders[0]))
        if not is_ours and not written.startswith("."):
            self.links.external += len(self._places)
        elif optional or (module and self._modules.may_provide(module, name)):
            self._unresolved(written)
        else:
            for _, line in self._places:
                self.links.add_dangling(written, line)

    def _string(self, kind: str, level: int, text: str) -> None:
        """Link a string that names a module, or a name in one, from start to end."""
        dotted, _, inner = text.partition(":")
        module, rest = self._modules.find(self._path, level, dotted)
        if not module:
            return
        names = [*rest, *inner.split(".")] if inner else rest
        found = v.of_module(module)
        for name in names:
            owners = self._evaluator.held(found)
            found = self._evaluator.attribute(owners[0], name) if owners else ()
        confidence = CONVENTION if kind == "string" else CERTAIN
        for one in found:
            if one.is_symbol or (one.kind == v.MODULE and one.path):
                self._edge(REFERENCES, "string", one, confidence)
            elif module.file and len(names) == 1:
                self._edge(REFERENCES, "string", Value(v.MODULE, module.file), confidence)
