"""Build documents and decision records, reading again only those that a change may affect.

The readers are imported only once there is a document to read or resolve.
"""

import marshal
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING

from plans.derived import Statement
from plans.secrets import find_secret
from workbench.builders.context import Context, Gap, Statements
from workbench.source.checkout import Checkout
from workbench.source.languages.table import ending
from workbench.source.roles import is_own_skill
from workbench.source.text import LOSSY, Unreadable

if TYPE_CHECKING:
    from workbench.source.documents.pages import Page
    from workbench.source.documents.resolver import Anchors, Project

ENDINGS = (".md", ".markdown", ".mdx", ".rst")

# For each document that was read: the body of its keys, a hash of its last references, and the
# names that those depend on.
_Known = dict[str, tuple[str, bytes, set[str]]]
_NEW: tuple[str, bytes, set[str]] = ("", b"", set())


def statements(context: Context) -> Statements:
    checkout = context.checkout
    known: _Known = checkout.cache.get("state", "documents", {})
    # A name that looks like a credential is in no key, and is reported with the file.
    changed = {
        path
        for path in checkout.changed
        if ending(path) in ENDINGS and not find_secret(path) and not is_own_skill(path)
    }
    if not known and not changed:
        return
    names = set(_changed_symbols(checkout)) if known else set()
    if (
        changed
        or checkout.is_reshaped
        or any(names & depends_on for *_, depends_on in known.values())
    ):
        yield from _Documents(context, known, names).statements(changed)


def _changed_symbols(checkout: Checkout) -> Iterator[str]:
    """Yield the short name of each symbol that came, went or changed its kind."""
    for path in checkout.changed:
        was, now = (
            {(name, kind) for name, kind, *_ in outline.symbols} if outline else set()
            for outline in (checkout.outline(path, before) for before in (True, False))
        )
        yield from (name.rpartition(".")[2] for name, _ in was ^ now)


class _Documents:
    def __init__(self, context: Context, known: _Known, names: set[str]) -> None:
        self.context, self.checkout, self.cache = context, context.checkout, context.checkout.cache
        self.known, self.names = known, names

    def statements(self, changed: set[str]) -> Statements:
        from workbench.builders.document_ops import document_statement, key_bodies
        from workbench.source.documents.resolver import LANDMARKS, WIKI_PAGE, Project, wiki_name

        known = self.known
        pages = {path: page for path in sorted(changed) if (page := self._read(path))}
        bodies = key_bodies(self.context.repo, sorted(known.keys() - changed | pages.keys()))
        moved = self.checkout.added | self.checkout.removed | (bodies.keys() ^ known.keys())
        parts = {part for path in moved for part in f"./{path}".split("/")}
        # A page or a module is named without its ending.
        self.names |= parts | {part.rpartition(".")[0] for part in parts}
        self.names |= {WIKI_PAGE + wiki_name(part) for part in parts}
        is_whole = bool(parts & LANDMARKS)
        for path in sorted(known.keys() - bodies.keys()):
            del known[path]
            self._save(path, None)
            self.context.report(f"mentions:{path}", [])
            yield f"document:{path}", Statement()
            yield f"mentions:{path}", Statement()
        for path, body in bodies.items():
            # Its key changes when a file of a like name comes or goes.
            old_body, _, _ = known.get(path, _NEW)
            is_renamed = path in known and old_body != body
            is_whole |= is_renamed
            if page := pages.get(path) or (self._read(path) if is_renamed else None):
                self._save(path, page)
                yield f"document:{path}", document_statement(self.context, path, body, page)
        project = Project(self.checkout, bodies, cache(self._anchors))
        for path in bodies:
            _, _, depends_on = known.get(path, _NEW)
            if is_whole or path in pages or self.names & depends_on:
                yield from self._resolved(project, path, bodies)
        self.cache.put("state", "documents", known)

    def _read(self, path: str) -> "Page | None":
        from workbench.source.documents.pages import parse

        page, gaps = None, []
        try:
            if path in self.checkout.files:
                page = parse(path, self.checkout.text(path))
                gaps = [Gap("problem", path, reason, line) for line, reason in page.problems]
                if path in self.checkout.lossy:
                    gaps.append(Gap("problem", path, LOSSY))
        except Unreadable as reason:
            gaps = [Gap("skipped", path, str(reason))]
        except ImportError:
            raise
        except Exception as error:  # one odd file must not stop a build
            gaps = [Gap("skipped", path, f"the parser failed on it ({type(error).__name__})")]
        counts = {"documents": 1, "decisions": int(bool(page.record))} if page else {}
        self.context.report(f"document:{path}", gaps, **counts)
        return page

    def _anchors(self, path: str) -> "Anchors":
        from workbench.source.documents.resolver import Anchors

        return Anchors(*self.cache.get("anchors", path, ({}, {})))

    def _save(self, path: str, page: "Page | None") -> None:
        """Save what resolving needs of a page, and note what others may find changed."""
        from workbench.source.documents.resolver import ANCHORS_OF, LABELLED

        headings, labels = (page.headings, page.labels) if page else ({}, {})
        if (was := self._anchors(path)) != (headings, labels):
            self.names.add(ANCHORS_OF + path)
            self.names |= {LABELLED + label for label, _ in was.labels.items() ^ labels.items()}
        if page:
            references = [(slug, *reference) for slug, reference in page.references]
            self.cache.put("anchors", path, (headings, labels))
            self.cache.put("mentions", path, (bool(page.record), references))
        else:
            self.cache.put_raw("anchors", path, None)
            self.cache.put_raw("mentions", path, None)

    def _resolved(self, project: "Project", path: str, bodies: dict[str, str]) -> Statements:
        from workbench.builders.document_ops import references_statement
        from workbench.source.documents.base import Reference
        from workbench.source.documents.resolver import resolve

        is_record, references = self.cache.get("mentions", path)
        found = resolve(project, path, ((slug, Reference(*rest)) for slug, *rest in references))
        statement = references_statement(self.context, path, bodies, is_record, found)
        self.context.report(
            f"mentions:{path}",
            [Gap("dangling", path, text, line) for line, text in dict.fromkeys(found.dangling)],
            resolved=len(found.edges),
            external=found.external,
            unresolved=found.unresolved,
        )
        # Version 2 does not depend on the identity of objects.
        checksum = sha256(marshal.dumps(statement.plain(), 2)).digest()[:12]
        _, old_checksum, _ = self.known.get(path, _NEW)
        if checksum != old_checksum:
            yield f"mentions:{path}", statement
        self.known[path] = bodies[path], checksum, found.depends_on
