"""The code before and after a change. The index serves only for what is checked out."""

from bisect import bisect_left, bisect_right
from functools import cached_property
from operator import attrgetter

from ontology.keys import code_key
from workbench.read.code import Code, Row, holds, key_range
from workbench.results.code import Freshness, LanguageGap
from workbench.session import Session
from workbench.source import codeowners
from workbench.source.diff import blobs, files
from workbench.source.diff.edits import edits
from workbench.source.diff.ends import Ends, tree_of
from workbench.source.diff.renames import with_renames
from workbench.source.diff.revision import Parses, Revision
from workbench.source.evidence import Sources
from workbench.source.language_gaps import find_gaps, list_gaps, stored_gaps
from workbench.source.languages.base import Unlinked
from workbench.source.languages.table import Language
from workbench.store.cache import Cache

References = dict[str, list[Unlinked]]  # by path, each name with its line


class CodeAt(Code):
    """Answers `rows` for a commit, from edges that are held in memory."""

    def __init__(self, session: Session, revision: Revision) -> None:
        super().__init__(session)
        self.revision = revision
        self.unresolved: References = {}
        best: dict[tuple[str, str, str], tuple[float, int, str]] = {}
        for path, links in revision.links():
            self.unresolved[path] = links.unresolved + links.dangling
            for edge in links.edges:
                subject = code_key(self.repo, path, edge.from_symbol)
                fact = subject, edge.predicate, code_key(self.repo, edge.to_path, edge.to_symbol)
                rank = -edge.confidence, edge.line, edge.kind
                best[fact] = min(best.get(fact, rank), rank)
        rows = [
            Row(*fact, -doubt, f'[{{"source_ref":"#L{line}","metadata":{{"kind":"{kind}"}}}}]')
            for fact, (doubt, line, kind) in best.items()
        ]
        self._by = {end: sorted(rows, key=attrgetter(end)) for end in ("subject", "object")}

    def language(self, path: str) -> Language | None:
        return self.revision.language(path)

    def rows(self, end: str, key: str, within: bool = True) -> list[Row]:
        low, high = key_range(key) if within else (key, key)
        rows, at = self._by[end], attrgetter(end)
        found = rows[bisect_left(rows, low, key=at) : bisect_right(rows, high, key=at)]
        return [row for row in found if holds(key, at(row))]


class Sides:
    def __init__(self, session: Session, index: Freshness, ends: Ends) -> None:
        self.session, self.ends = session, ends
        self._root = root = session.workspace.root
        self._base, work = tree_of(root, ends.base), files.WorkingTree(root)
        self.undone: list[str] = []  # staged changes that the working tree takes back
        if ends.target:
            changes = files.between(root, self._base, ends.target)
            self.is_checked_out = ends.target == ends.head and not work.since(ends.target)
        else:
            changes, self.is_checked_out = work.since(self._base), True
            if ends.base == ends.head:
                self.undone = sorted(work.staged(self._base) - {one.last.path for one in changes})

        self._index = Code(session)
        self.repo = self._index.repo
        commits = self._base, ends.target
        self._parses = Parses(
            # A stale index may hold the parses of another release.
            Cache(None if index.status == "stale" else self._index.store.db),
            blobs.matching(root, session.config.build_exclude, commits),
            blobs.matching(root, session.config.build_force, commits),
        )
        self.edits = edits(with_renames(changes), self._parses)

    def key(self, path: str, symbol: str | None = None) -> str:
        return code_key(self.repo, path, symbol)

    @cached_property
    def before(self) -> CodeAt:
        return CodeAt(self.session, Revision(self._root, self._base, self._parses))

    @cached_property
    def after(self) -> Code:
        if self.is_checked_out or self.ends.target is None:
            return self._index
        return CodeAt(self.session, Revision(self._root, self.ends.target, self._parses))

    @cached_property
    def unresolved(self) -> References:
        if isinstance(self.after, CodeAt):
            return self.after.unresolved
        cache = Cache(self._index.store.db)
        return {path: cache.loads(blob) for path, blob in sorted(cache.every("unresolved"))}

    @cached_property
    def gaps(self) -> dict[str, str]:
        """The source files whose references may be missing after the change, and why."""
        found = self.after.revision.gaps if isinstance(self.after, CodeAt) else self.session.gaps
        return {path: reason for path, reason in found.items() if self.after.language(path)}

    @cached_property
    def language_gaps(self) -> list[LanguageGap]:
        """The source files that are not read in full after the change."""
        if isinstance(self.after, CodeAt):
            return list_gaps(find_gaps(self.after.revision, self.after.revision.files))
        return list_gaps(stored_gaps(Cache(self._index.store.db)))

    def sources_before(self) -> Sources:
        """Return the cited code before the change. It has the changed files alone."""
        olds = {old.path: old for edit in self.edits if (old := edit.change.before)}

        def read(path: str) -> bytes | str:
            if path not in olds:
                return "there was no such file"
            return olds[path].data or next(blobs.read(self._root, [olds[path].oid]))[1]

        return Sources(self.session, tip=self.ends.base, reader=read)

    def sources_after(self) -> Sources:
        if isinstance(self.after, CodeAt):
            return Sources(self.session, tip=self.ends.target, reader=self.after.revision.read)
        return Sources(self.session)

    @cached_property
    def owners(self) -> codeowners.Rules:
        if not isinstance(self.after, CodeAt):
            return codeowners.read_rules(self._root)
        revision = self.after.revision
        for path in codeowners.LOCATIONS:
            if path in revision.stored:
                data = revision.read(path)
                found = (b"", data) if isinstance(data, str) else (data, None)
                return codeowners.Rules(codeowners.Found(path, *found))
        return codeowners.Rules(None)
