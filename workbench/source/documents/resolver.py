"""What the links and mentions of a document lead to."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from ontology.keys import fold
from workbench.source.checkout import Checkout
from workbench.source.documents.base import LABEL, MENTION, NAME, PAGE, WIKI, Reference, slug_of
from workbench.source.documents.symbols import Symbols, is_built_in, is_meant, is_source, name_in
from workbench.source.languages.base import CERTAIN, CONVENTION, INFERRED
from workbench.source.languages.table import ending, language_of
from workbench.source.paths import folders_of, join

# A result depends on the last part of each name and path that was looked for, and on these.
ANCHORS_OF, LABELLED, WIKI_PAGE = "anchors of ", "label ", "wiki page "
# These files change how all other names are read.
LANDMARKS = {"__init__.py", "conf.py"}

_EXTERNAL = re.compile(r"[A-Za-z][\w+.-]*:(?!\d+$)|//|www\.|[^/@]+@[^/]+\.[a-z]{2,}(?<!\.png)$")
_COMPUTED = re.compile(r"[{}<>|*]|\$\w|^@")
_LINES = re.compile(r"L?\d+(?:C\d+)?(?:[-:]L?\d+(?:C\d+)?)?")
_PLACE = re.compile(r"([^#:]+)(?:(?:#|::?)(.+))?")
_PAGE_FORMS = (".md", ".rst", ".mdx", ".markdown")
_INDEXES = ("index", "README", "_index")


class Anchors(NamedTuple):
    """The slug of the section that each anchor of a document leads to."""

    headings: dict[str, str]
    labels: dict[str, str]


class Target(NamedTuple):
    path: str
    part: str = ""  # a symbol; or, in a document, the slug of a section
    confidence: float = CERTAIN


@dataclass
class Resolved:
    edges: list[tuple[str, Reference, Target]] = field(default_factory=list)
    external: int = 0
    unresolved: int = 0
    dangling: list[tuple[int, str]] = field(default_factory=list)
    depends_on: set[str] = field(default_factory=set)


class Project:
    """What all documents are resolved against."""

    def __init__(
        self, checkout: Checkout, documents: Mapping[str, object], anchors: Callable[[str], Anchors]
    ) -> None:
        self.files, self.documents, self.anchors = checkout.files, documents, anchors
        self.symbols = Symbols(checkout)

    @cached_property
    def folders(self) -> set[str]:
        parents = {path.rpartition("/")[0] for path in self.files}
        return {folder for parent in parents for folder in folders_of(f"{parent}/-")}

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in (*self.files, *self.folders):
            found.setdefault(path.rpartition("/")[2], []).append(path)
        return found

    @cached_property
    def by_wiki_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in sorted(self.files):
            found.setdefault(wiki_name(path.rpartition("/")[2]), []).append(path)
        return found

    @cached_property
    def labels(self) -> dict[str, list[Target]]:
        found: dict[str, list[Target]] = {}
        for path in self.documents:
            for label, slug in self.anchors(path).labels.items() if _is_rst(path) else ():
                found.setdefault(label, []).append(Target(path, slug))
        return found

    def has(self, path: str) -> bool:
        return path in self.files or path in self.folders


def resolve(project: Project, path: str, references: Iterable[tuple[str, Reference]]) -> Resolved:
    resolver, names = _Resolver(project, path), []
    edges = resolver.result.edges
    for slug, reference in references:
        if target := resolver.place(reference):
            edges.append((slug, reference, target))
        elif reference.kind in (MENTION, NAME):
            names.append((slug, reference))
    named_files = {target.path for *_, target in edges}
    for slug, reference in names:
        if target := resolver.symbol(reference, named_files):
            edges.append((slug, reference, target))
    return resolver.result


class _Resolver:
    def __init__(self, project: Project, path: str) -> None:
        self.project, self.path, self.result = project, path, Resolved()
        self.folder = posixpath.dirname(path)

    def place(self, reference: Reference) -> Target | None:
        if reference.kind == NAME:
            return None
        if reference.kind == MENTION:
            return self._mentioned(reference.target)
        if reference.kind == LABEL:
            return self._labelled(fold(reference.target))
        if reference.kind == WIKI:
            return self._wiki_linked(reference)
        return self._linked(reference)

    def _wiki_linked(self, reference: Reference) -> Target | None:
        # Obsidian and Foam put the page before the bar, and GitHub's wikis after it.
        for written in reference.target.split("|")[:2]:
            name, _, heading = (part.strip() for part in written.partition("#"))
            if re.match(r"\w+://", name):
                self.result.external += 1
                return None
            if found := self._wiki_page(name) if name else Target(self.path):
                heading = heading.rpartition("#")[2]
                is_heading = heading and heading[0] != "^"  # else it names a paragraph
                return self._at_fragment(found, heading, reference) if is_heading else found
        self.result.unresolved += 1  # in a wiki, a link often comes before its page
        return None

    def _wiki_page(self, name: str) -> Target | None:
        """Find a page by its path from here or from the root, or else by how its path ends."""
        wanted = wiki_name(name)
        last = wanted.rpartition("/")[2]
        self.result.depends_on.add(WIKI_PAGE + last)
        named = self.project.by_wiki_name.get(last, [])
        for folder in (self.folder, ""):
            exact = wiki_name(join(folder, name.lstrip("/")))
            if found := [path for path in named if wiki_name(path) == exact]:
                break
        else:
            found = [path for path in named if wiki_name(path).endswith("/" + wanted.lstrip("/"))]
        # A script named `deploy` gives way to `deploy.md`.
        found = [path for path in found if path in self.project.documents] or found
        return Target(found[0], "", CONVENTION) if len(found) == 1 else None

    def _labelled(self, label: str) -> Target | None:
        self.result.depends_on.add(LABELLED + label)
        found = self.project.labels.get(label, [])
        # With none, it may be another project's, or one that an extension makes.
        self.result.unresolved += len(found) != 1
        return found[0] if len(found) == 1 else None

    def _linked(self, reference: Reference) -> Target | None:
        written = reference.target.strip()
        address, _, fragment = written.partition("#")
        address = address.partition("?")[0]
        if place := re.fullmatch(r"(.+\.\w+):\d+(?:[-:]\d+)?", address):  # cart.py:12
            address = address if "://" in address else place[1]
        spellings = [
            unicodedata.normalize("NFC", one)
            for one in dict.fromkeys((unquote(address).replace("\\", "/"), address))
        ]
        # `../../issues` is a page of the repository's host.
        if _EXTERNAL.match(address) or join(self.folder, spellings[0]).split("/")[0] == "..":
            self.result.external += 1
            return None
        found = Target(self.path) if not address else None
        for spelling in spellings:
            found = found or self._file(spelling, reference.kind == PAGE)
        if found:
            return self._at_fragment(found, unquote(fragment), reference) if fragment else found
        # A site's root may lie anywhere, and its routes need not be files.
        is_route = address.startswith("/") and ending(address) not in _PAGE_FORMS
        if _COMPUTED.search(address) or (is_route and not is_source(address)):
            self.result.unresolved += 1
        elif reference.kind == PAGE and address in ("genindex", "modindex", "search"):
            self.result.external += 1
        else:
            self.result.dangling.append((reference.line, written))
        return None

    def _file(self, address: str, is_page: bool) -> Target | None:
        """Find a link's file as the repository's host would, and then as a generated site would."""
        is_rooted = address.startswith("/")
        bases = folders_of(self.path)[::-1] if is_rooted else [self.folder]
        if is_rooted and _is_rst(self.path):  # for Sphinx the root is the manual's
            bases.sort(key=lambda base: join(base, "conf.py") not in self.project.files)
        for number, base in enumerate(bases):
            path = join(base, address.lstrip("/"))
            page = self._page(path)
            if self.project.has(path) and not (is_page and page):
                return Target(path, "", CONVENTION if number else CERTAIN)
            if page:
                return Target(page, "", CERTAIN if is_page and not number else CONVENTION)
        if not is_rooted and not is_page and not ending(address) and not _is_rst(self.path):
            # On a site with a folder for each page, links start from that folder.
            page = self._page(join(self.path.rpartition(".")[0], address))
            return Target(page, "", CONVENTION) if page else None
        return None

    def _depend_on_names(self, *paths: str) -> None:
        self.result.depends_on.update(path.rpartition("/")[2] for path in paths)

    def _page(self, path: str) -> str | None:
        stem = path.removesuffix(".html")
        self._depend_on_names(path, stem)
        for name in (stem, *(join(stem, index) for index in _INDEXES)):
            found = [name + form for form in _PAGE_FORMS if name + form in self.project.files]
            if found:
                return found[0] if len(found) == 1 else None
        return None

    def _at_fragment(self, file: Target, fragment: str, reference: Reference) -> Target:
        """Narrow a target to its fragment. One that leads nowhere leaves the whole file."""
        if _LINES.fullmatch(fragment) and fragment[0] == "L":
            return file
        if file.path not in self.project.documents:
            return self._symbol_in(file, fragment) or file
        self.result.depends_on.add(ANCHORS_OF + file.path)
        slug = _section(self.project.anchors(file.path), fragment)
        # Sphinx makes anchors of its own, and every browser knows #top.
        if slug is None and not _is_rst(file.path) and fragment not in ("top", "readme"):
            self.result.dangling.append((reference.line, reference.target))
        return file._replace(part=slug or "")

    def _symbol_in(self, file: Target, text: str) -> Target | None:
        if name := name_in(text):
            self.result.depends_on.add(name.parts[-1])
            if len(found := self.project.symbols.in_file(file.path, name.parts)) == 1:
                return file._replace(part=found[0])
        return None

    def _mentioned(self, text: str) -> Target | None:
        """Resolve a code span that is a path, perhaps with a line or a symbol after it."""
        place = _PLACE.fullmatch(unicodedata.normalize("NFC", text))
        if place is None or not place[1].strip("./\\"):
            return None
        written, project = place[1].replace("\\", "/"), self.project
        # A plain word is no path, unless it is a name like Makefile. /api is a route.
        is_word = "/" not in written and "." not in written
        if written[0] == "/" or (is_word and written.islower()):
            return None
        known = project.has if "/" in written else project.files.__contains__
        paths = [join(base, written) for base in (self.folder, "")]
        self._depend_on_names(*paths)
        found, confidence = set(filter(known, paths)), CERTAIN
        if not found and not is_word and not written.startswith(("./", "../")):
            tail, confidence = "/" + written.rstrip("/"), CONVENTION
            named = project.by_name.get(tail.rpartition("/")[2], ())
            found = {path for path in named if path.endswith(tail) and known(path)}
        if len(found) != 1:
            self.result.unresolved += bool(found)
            return None
        file = Target(found.pop(), "", confidence)
        if place[2] and file.path in project.documents:
            self.result.depends_on.add(ANCHORS_OF + file.path)
            return file._replace(part=_section(project.anchors(file.path), place[2]) or "")
        return self._symbol_in(file, place[2] or "") or file

    def symbol(self, reference: Reference, named_files: set[str]) -> Target | None:
        name = name_in(unicodedata.normalize("NFC", reference.target))
        # `cart.py` is a file's name, even if the module `cart` has a `py`.
        if name is None or (reference.kind == MENTION and _is_file_name(reference.target)):
            return None
        self.result.depends_on.add(name.parts[-1])
        symbols, found = self.project.symbols, []
        if reference.kind == NAME and reference.module:
            found = symbols.candidates([*reference.module.split("."), *name.parts])
        found = found or symbols.candidates(name.parts)
        if reference.kind == MENTION and not any(is_meant(name, one, named_files) for one in found):
            return None
        if len(found) != 1:
            is_external = not found and is_built_in(name.parts[0])
            self.result.external += is_external
            self.result.unresolved += not is_external
            return None
        confidence = INFERRED if len(name.parts) > 1 else CONVENTION
        return Target(found[0].path, found[0].symbol, confidence)


def wiki_name(path: str) -> str:
    """Normalize a page's name as wikis do: without case or ending, and with spaces as dashes."""
    folded = unicodedata.normalize("NFC", path).casefold().replace(" ", "-")
    return re.sub(r"\.(?:mdx?|markdown|rst)$", "", folded)


def _section(anchors: Anchors, fragment: str) -> str | None:
    fragment = fragment.removeprefix("user-content-")
    for table, name in ((anchors.labels, fold(fragment)), (anchors.headings, slug_of(fragment))):
        if name in table:
            return table[name]
    # Each site generator treats punctuation in its own way.
    wanted = _letters(fragment)
    alike = {slug for table in anchors for name, slug in table.items() if _letters(name) == wanted}
    return alike.pop() if len(alike) == 1 else None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.lower())))


def _is_rst(path: str) -> bool:
    return ending(path) == ".rst"


def _is_file_name(text: str) -> bool:
    others = (".json", ".toml", ".yaml", ".yml", ".txt", ".ini", ".xml", *_PAGE_FORMS)
    return text.islower() and (bool(language_of(text)) or ending(text) in others)
