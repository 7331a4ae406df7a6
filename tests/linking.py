"""Run the language modules on files held in memory."""

import marshal
from textwrap import dedent

from workbench.source.languages.table import LANGUAGES, language_of
from workbench.source.manifests.formats import parse_manifest
from workbench.source.text import Unreadable, source_text


class Linked:
    """A Project, and what its files resolve to."""

    def __init__(self, files, dedented=True):
        self.files = {path: dedent(text) if dedented else text for path, text in files.items()}
        self.problems = {}
        self.parsed = {}
        for path, text in sorted(self.files.items()):
            if (language := language_of(path)) and language.is_installed:
                parsed = language.parse(path, text)
                surface, body = marshal.loads(marshal.dumps((parsed.surface, parsed.body)))
                self.parsed[path] = parsed._replace(surface=surface, body=body)
        self.links = self._resolve(list)
        assert self._resolve(reversed) == self.links, "the order of resolving must not matter"
        names = {
            path: {None, *(one.name for one in parsed.symbols)}
            for path, parsed in self.parsed.items()
        }
        for path, links in self.links.items():
            for edge in links.edges:
                assert edge.from_symbol in names[path], (path, edge)
                assert edge.to_symbol in names.get(edge.to_path, {None}), (path, edge)

    def _resolve(self, order):
        found = {}
        for language in LANGUAGES.values():
            if paths := self.sources(language.name):
                self.language = language
                resolver = language.resolver(self)
                for self.resolving in order(paths):
                    found[self.resolving] = resolver.links(self.resolving)
        return found

    def sources(self, language):
        return [path for path in self.parsed if language_of(path).name == language]

    def surface(self, path):
        is_own = path in self.parsed and language_of(path) is self.language
        return self.parsed[path].surface if is_own else None

    def body(self, path):
        assert path == self.resolving, "only a file's own body may be read"
        return self.parsed[path].body

    def read(self, path):
        return source_text(path, self.files[path].encode()).text if path in self.files else None

    def manifest(self, path):
        try:
            if path in self.files:
                return parse_manifest(path, source_text(path, self.files[path].encode()).text)
        except Unreadable as reason:
            self.problem(path, str(reason))
        return None

    def problem(self, path, message):
        self.problems[path] = message

    def targets(self, path, predicate):
        """Where a file's edges lead, each as `path` or `path#Symbol`."""
        edges = (edge for edge in self.links[path].edges if edge.predicate == predicate)
        return {edge.to_path + (f"#{edge.to_symbol}" if edge.to_symbol else "") for edge in edges}
