"""Turns the imports and uses of a file into edges."""

import posixpath

from workbench.source.languages import base
from workbench.source.languages.base import Edge, Links, Project
from workbench.source.languages.javascript import angular, modules
from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.configs import join
from workbench.source.languages.javascript.evaluator import Evaluator
from workbench.source.languages.javascript.exports import Exports
from workbench.source.languages.javascript.values import METHOD, Value, options_of
from workbench.source.languages.table import COMPONENTS

_PREDICATES = {
    **dict.fromkeys(("call", "new", "jsx", "decorator"), base.CALLS),
    **dict.fromkeys(("extends", "implements"), base.EXTENDS),
    **dict.fromkeys(("value", "type", "export", "super", "template"), base.REFERENCES),
}


class Resolver:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._exports = Exports(project)
        self._angular = angular.Templates(project)

    def links(self, path: str) -> Links:
        private, imports, uses, templates = self._project.body(path)
        links = Links(path)
        for template in templates:
            uses = uses + self._angular.link(links, angular.Template(*template))
        for one in imports:
            self._import(links, one)
        evaluator = Evaluator(self._exports, path, private)
        mentioned = set()
        for kind, owner, line, term, name in uses:
            predicate = _PREDICATES[kind]
            value = evaluator.evaluate(term, kind in ("type", "implements", "extends"))
            targets = _targets(value, predicate)
            if not targets and value.kind == t.MODULE and value.path.endswith(COMPONENTS):
                targets = {(value.path, ""): False}  # the file is the component
            for (to_path, symbol), inferred in targets.items():
                if predicate == base.REFERENCES:
                    if (mention := (owner, to_path, symbol)) in mentioned:
                        continue
                    mentioned.add(mention)
                confidence = base.INFERRED if inferred else base.CERTAIN
                links.add(Edge(predicate, kind, owner, to_path, symbol or None, line, confidence))
            if targets or not name or value.kind == t.VARIABLE:
                continue
            if all(one.kind in ("external", METHOD) for one in options_of(value)):
                links.external += 1
            else:
                links.add_unresolved(name, line)
        return links

    def _import(self, links: Links, imported: t.Import) -> None:
        kind, specifier, owner, line, optional = imported
        if kind == "url":  # names a file as it is, or a folder, or one that is yet to be written
            file = join(posixpath.dirname(links.path), specifier)
            if file in self._project.files:
                links.add(Edge(base.REFERENCES, kind, owner, file, None, line))
            return
        if kind == "glob":
            patterns = specifier.split("\n")
            files = self._exports.modules.glob(links.path, patterns)
            for file in files:
                links.add(Edge(base.IMPORTS, kind, owner, file, None, line))
            if not files:
                links.add_unresolved(patterns[0], line)
            return
        status, file, variants = self._exports.modules.find(
            links.path, specifier, kind == "require"
        )
        if status == modules.FILE:
            predicate = base.REFERENCES if kind in ("mention", "reference") else base.IMPORTS
            links.add(Edge(predicate, kind, owner, file, None, line))
            for variant in variants:
                links.add(Edge(predicate, kind, owner, variant, None, line, base.CONVENTION))
        elif status == modules.EXTERNAL:
            links.external += 1
        elif status == modules.DANGLING and not optional and kind != "mention":
            links.add_dangling(specifier, line)
        else:
            links.add_unresolved(specifier, line)


def _targets(value: Value, predicate: str) -> dict[tuple[str, str], bool]:
    """Return the Symbols that a use leads to, each with whether that was inferred."""
    if value.target:
        return {value.target: value.inferred}
    if value.kind == METHOD and value.term != "bind" and predicate == base.CALLS:
        (function,) = value.parts  # f.call(...) calls f
        if function.kind == t.FUNCTION and function.target:
            return {function.target: function.inferred}
    options = [one for one in options_of(value) if one.target]
    several = len({one.target for one in options}) > 1
    return {one.target: one.inferred or several for one in options if one.target}
