"""Turns the steps of a Go file into edges."""

from workbench.source.languages import base
from workbench.source.languages.base import Edge, Links, Project
from workbench.source.languages.go import terms as t
from workbench.source.languages.go.interfaces import Interfaces
from workbench.source.languages.go.meanings import Meaning, Scope, is_foreign
from workbench.source.languages.go.packages import Declaration, Packages


class Resolver:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._packages = Packages(project)
        self._checker = Interfaces(self._packages)

    def links(self, path: str) -> Links:
        links = Links(path)
        file = self._packages.file(path)
        imports, steps, methods = self._project.body(path)
        for method, line in methods:
            for (other, name), sure in self._checker.implemented(Declaration(file, method)).items():
                links.add(Edge(base.EXTENDS, "implements", method, other.path, name, line, sure))
        for _, imported, line in imports:
            place = self._packages.modules.find(file.package.folder, imported)
            if folder := place.folder:
                edge = Edge(base.IMPORTS, "import", None, folder, None, line, place.confidence)
                links.add(edge)
            elif place.missing:
                links.add_dangling(imported, line)
            else:
                links.external += 1
        meanings: list[Meaning] = []
        scope = Scope(file, None, meanings)
        seen = set()
        for term, role, owner, line in steps:
            meaning = self._checker.meaning(term, scope)
            meanings.append(meaning)
            if role is None:
                continue
            predicate, kind = _relation(meaning, role)
            for file, name in meaning.targets:
                # Every call is an edge; any other use only on the first line where it occurs.
                key = (kind, owner, file, name, line if predicate == base.CALLS else None)
                if key not in seen:
                    seen.add(key)
                    edge = Edge(predicate, kind, owner, file.path, name, line, meaning.confidence)
                    links.add(edge)
                predicate, kind = base.REFERENCES, "variant"
            if is_foreign(meaning.type) and not meaning.targets and not meaning.is_field:
                links.external += 1
            elif self._is_unresolved(term, role, meaning, scope):
                *_, name = (term,) if isinstance(term, str) else term
                links.add_unresolved(name, line)
        return links

    def _is_unresolved(self, term: t.Term, role: str, meaning: Meaning, scope: Scope) -> bool:
        if role in (t.CALLED, t.INDEXED):
            # Which function a field, a local variable or a table holds is not known.
            predicate, _ = _relation(meaning, role)
            return not meaning.is_type and predicate != base.CALLS
        if meaning.targets or meaning.type:
            return False
        if isinstance(term, str):
            return True
        _, operand, _ = term
        owner = self._checker.meaning(operand, scope).type
        return owner is not None and owner.kind == t.IMPORT


def _relation(meaning: Meaning, role: str) -> tuple[str, str]:
    if meaning.is_field or not meaning.targets:
        return base.REFERENCES, "field"
    if role == t.EMBEDDED:
        return base.EXTENDS, "embeds"
    if meaning.is_type:  # neither a literal nor a conversion runs any code
        return base.REFERENCES, "new" if role == t.BUILT else "type"
    file, name = meaning.targets[0]
    kind, *_ = file.surface.get(name, (None,))
    if role == t.CALLED or (role == t.INDEXED and kind == t.FUNCTION):
        return base.CALLS, "call"
    return base.REFERENCES, "value"
