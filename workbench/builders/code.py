"""Imports, calls, inheritance and references."""

import marshal
from hashlib import sha256

from plans.derived import Claim, Statement
from plans.model import Json
from workbench.builders.context import Context, Gap, Statements, cite
from workbench.source.languages.base import Edge, Links
from workbench.source.languages.table import LANGUAGES
from workbench.source.linking import Linker, outdated

_MOST_LINES = 20


def statements(context: Context) -> Statements:
    checkout = context.checkout
    if checkout.changed:
        yield from _Code(context).statements()


class _Code:
    def __init__(self, context: Context) -> None:
        self.context, self.checkout = context, context.checkout
        # A hash of each file's last links. Most come out the same, and need no ops.
        self.marks: dict[str, bytes] = self.checkout.cache.get("state", "links", {})

    def statements(self) -> Statements:
        checkout = self.checkout
        for path in sorted(checkout.changed & self.marks.keys()):
            if checkout.part("surface", checkout.content(path)) is None:
                del self.marks[path]
                yield self._statement(path, Links(path))
        for language in LANGUAGES.values():
            linker = Linker(checkout, language)
            configs = checkout.cache.get("read", language.name, set())
            paths = outdated(checkout, language, configs)
            if is_whole := paths is None:
                configs = set()
            for path, links in linker.links(
                linker.sources(language.name) if paths is None else paths
            ):
                yield from self._if_changed(path, links)
            checkout.cache.put("read", language.name, configs | linker.configs)
            if is_whole:
                gaps = [Gap("problem", *problem) for problem in sorted(linker.problems.items())]
                self.context.report(f"config:{language.name}", gaps)
        checkout.cache.put("state", "links", self.marks)

    def _if_changed(self, path: str, links: Links | Exception) -> Statements:
        if isinstance(links, Exception):
            self.marks[path] = b""
            yield self._statement(
                path, Links(path), f"its references could not be resolved ({links!r})"
            )
            return
        lists = links.edges, links.unresolved, links.dangling
        plain = links.external, [list(map(tuple, items)) for items in lists]
        # Version 2 of marshal does not depend on the identity of objects.
        mark = sha256(marshal.dumps(plain, 2)).digest()[:12]
        if self.marks.get(path) != mark:
            self.marks[path] = mark
            yield self._statement(path, links)

    def _statement(
        self, path: str, links: Links, failure: str | None = None
    ) -> tuple[str, Statement]:
        context, source = self.context, f"links:{path}"
        facts: dict[tuple[str | None, str, str, str | None], list[Edge]] = {}
        for edge in links.edges:
            ends = edge.from_symbol or None, edge.predicate, edge.to_path, edge.to_symbol or None
            facts.setdefault(ends, []).append(edge)
        claims = []
        for (symbol, predicate, to_path, to_symbol), edges in facts.items():
            best = min(edges, key=lambda edge: (-edge.confidence, edge.line, edge.kind))
            metadata: Json = {"kind": best.kind}
            if len(edges) > 1 and len(lines := sorted({edge.line for edge in edges})) > 1:
                metadata["lines"] = lines[:_MOST_LINES]
            subject, target = context.key(path, symbol), context.key(to_path, to_symbol)
            claims.append(
                Claim(subject, predicate, target, cite(path, best.line), metadata, best.confidence)
            )

        gaps = [Gap("dangling", path, name, line) for name, line in dict.fromkeys(links.dangling)]
        if failure:
            gaps.append(Gap("problem", path, failure))
        context.report(
            source,
            gaps,
            edges=len(claims),
            resolved=len(links.edges),
            external=links.external,
            unresolved=len(links.unresolved),
        )
        unresolved = [(*one,) for one in links.unresolved + links.dangling]
        self.checkout.cache.put_raw(
            "unresolved", path, marshal.dumps(unresolved) if unresolved else None
        )
        return source, Statement((), claims)
