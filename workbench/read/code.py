"""The index's code: finding a file or symbol as it was typed, and the edges that meet it."""

import json
import os
from collections.abc import Iterator
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from ontology import keys
from ontology.keys import short as short
from plans.issues import did_you_mean, near
from plans.model import Entity, Json
from plans.secrets import mask
from plans.text import clip
from workbench.errors import GraphError
from workbench.read import arguments
from workbench.results.wording import language_gap_sentences
from workbench.session import Session
from workbench.source import paths
from workbench.source.cited_files import CitedFiles
from workbench.source.languages.export_names import export_key
from workbench.source.languages.table import LANGUAGES, Language, ending, language_of
from workbench.source.pins.base import Missing
from workbench.source.repo import repo_name
from workbench.store.cache import Cache
from workbench.store.query import Query
from workbench.store.snapshot import INDEX_SEQ, StoreSnapshot

if TYPE_CHECKING:
    from workbench.results.code import CitedEdge, Place

DEPENDENCIES = ("CALLS", "EXTENDS", "REFERENCES", "IMPORTS")  # the most telling first
PREDICATES = (*DEPENDENCIES, "CONTAINS")
CODE_RANGE = "code:", "code;"  # all code keys lie between these
_MOST_CANDIDATES = 20
_TEXT_WIDTH = 100


class Row(NamedTuple):
    subject: str
    predicate: str
    object: str
    confidence: float
    evidence: str

    def plain(self) -> Json:
        item = json.loads(self.evidence)[0]
        _, _, line = item["source_ref"].partition("#L")
        (from_path, from_symbol), (to_path, to_symbol) = map(
            keys.code_place, (self.subject, self.object)
        )
        return {
            "predicate": self.predicate,
            "kind": item["metadata"]["kind"],
            "from_path": from_path,
            "from_symbol": from_symbol,
            "to_path": to_path,
            "to_symbol": to_symbol,
            "line": int(line) if line else None,
            "confidence": self.confidence,
        }


def file_of(key: str) -> str:
    return key.partition("#")[0]


def holds(outer: str, inner: str) -> bool:
    """Whether a key is another, or lies in it: a file in a folder, a method in a class."""
    if "#" not in outer and outer.endswith(":."):
        return True
    marks = "." if "#" in outer else "#/"
    return inner.startswith(outer) and (inner == outer or inner[len(outer)] in marks)


def key_range(key: str) -> tuple[str, str]:
    """Bounds that take in all that a key holds, and a few neighbours that `holds` tells apart."""
    return (key[:-1], key[:-2] + ";") if key.endswith(":.") and "#" not in key else (key, key + "0")


class Code:
    def __init__(self, session: Session) -> None:
        if session.index is None:
            message = "There is no index yet."
            raise GraphError("not_found", message, next_action=session.command("build"))
        self.session, self.store = session, session.index
        self.snapshot = StoreSnapshot(self.store, INDEX_SEQ)
        self._entities, self._claims = Query(self.store, "entities"), Query(self.store, "claims")
        self._code = self._entities.between("key", *CODE_RANGE)
        self.repo = repo_name(session)
        self._files = CitedFiles(session.workspace.root)

    def entity(self, key: str) -> Entity | None:
        return next(iter(self.snapshot.entities([key])), None)

    def language(self, path: str) -> Language | None:
        """Return a file's language. The index knows that of a script with no ending."""
        if ending(path):
            return language_of(path)
        entity = self.entity(keys.code_key(self.repo, path))
        return LANGUAGES.get(entity.properties.get("language", "")) if entity else None

    def rows(self, end: str, key: str, within: bool = True) -> list[Row]:
        """The dependencies whose `end`, subject or object, is the key or lies within it."""
        bounds = key_range(key) if within else (key, key)
        query = self._claims.between(end, *bounds, inclusive=True).one_of("predicate", DEPENDENCIES)
        near_end, far_end = attrgetter(end), attrgetter("object" if end == "subject" else "subject")
        return [
            row
            for row in query.rows(Row)
            if far_end(row).startswith(keys.CODE) and holds(key, near_end(row))
        ]

    def keys_within(self, key: str) -> list[str]:
        found = self._entities.between("key", *key_range(key)).column("key")
        return [one for one in found if holds(key, one)]

    def all_rows(self, predicates: list[str], within: str) -> Iterator[Row]:
        query = self._claims.between("subject", *key_range(within))
        for row in query.stream(Row, "subject", "predicate", "object"):
            is_wanted = row.predicate in predicates and row.object.startswith(keys.CODE)
            if is_wanted and holds(within, row.subject):
                yield row

    def cited(self, row: Row) -> "CitedEdge":
        from workbench.results.code import CitedEdge

        edge = CitedEdge.model_validate(row.plain() | {"text": None})
        try:
            text = mask(self._files.open(edge.from_path).lines[(edge.line or 1) - 1].strip())
        except (Missing, IndexError):
            return edge
        edge.text = clip(text, _TEXT_WIDTH)
        return edge

    def find(self, typed: str) -> str:
        """The key of a folder, file or symbol. A name that fits several is refused with them all."""
        text = typed.strip()
        if not text:
            raise arguments.bad("A target cannot be empty.")
        found = self._exact(text) or self._by_ending(text)
        if len(found) == 1:
            return found[0]
        command = self.session.command
        if found:
            is_cut = len(found) > _MOST_CANDIDATES
            candidates = [place(key).model_dump() for key in found[:_MOST_CANDIDATES]]
            listed = ", ".join(map(short, found[:_MOST_CANDIDATES]))
            raise GraphError(
                "ambiguous",
                f"{text} fits {len(found):,} things: {listed}{', ...' if is_cut else ''}",
                detail={
                    "candidates": candidates,
                    "total": len(found),
                    "truncated": is_cut,
                },
                next_action=command("impact", short(found[0])),
            )
        from workbench.source.language_gaps import list_gaps, stored_gaps

        matches = self._near(text)
        help_ = did_you_mean(matches, "")
        path = paths.relative(self.session.workspace.root, text)
        if path is None:
            help_ = "It is outside the workspace."
        elif os.path.lexists(self.session.workspace.root / path):
            help_ = f"It is on disk, but {self.session.gaps.get(path, 'it is ignored, excluded or empty')}."
        gaps = list_gaps(stored_gaps(Cache(self.store.db)))
        unread = language_gap_sentences([gap for gap in gaps if gap.status != "outline"])
        raise GraphError(
            "not_found",
            " ".join(filter(None, [f"The index has no file or symbol {text}.", help_, *unread])),
            detail={"near_matches": matches},
            next_action=command("impact", matches[0]) if matches else command("build"),
        )

    def _splits(self, text: str) -> Iterator[tuple[str, str]]:
        """Each way to take a text as a path and a symbol."""
        yield text, ""
        for mark in ("#", "::", ":"):
            path, found, symbol = text.partition(mark)
            if found and path:
                yield path, symbol.replace("::", ".").removesuffix("()")

    def _exact(self, text: str) -> list[str]:
        if text.lower().startswith(keys.CODE):
            try:
                key = keys.normalize(text)
            except keys.BadKey:
                return []
            return [one for one in (key, export_key(key)) if self.entity(one)][:1]
        root = self.session.workspace.root
        for typed, symbol in self._splits(text):
            # As in a shell, a path starts at the current folder. Replies give paths from the root.
            for start in dict.fromkeys((self.session.workspace.start, root)):
                path = paths.relative(root, os.path.join(start, typed))
                if path is None or not self.entity(file := keys.code_key(self.repo, path)):
                    continue
                if symbol.lstrip("L").isdecimal():
                    return [self._at_line(file, int(symbol.lstrip("L")))]
                key = keys.code_key(self.repo, path, symbol)
                for one in (key, export_key(key)):
                    if self.entity(one):
                        return [one]
                ending = "." + key.partition("#")[2]
                if found := [
                    one for one in self.keys_within(file) if "#" in one and one.endswith(ending)
                ]:
                    return found
        return []

    def _at_line(self, file: str, line: int) -> str:
        spans = [
            (last - first, entity.key)
            for entity in self.snapshot.entities(self.keys_within(file))
            for first, last in spans_of(entity)
            if first <= line <= last
        ]
        return min(spans)[1] if spans else file

    def _by_ending(self, text: str) -> list[str]:
        """A symbol's name, with any part of its class and module before it, or the end of a path."""
        name = text.removesuffix("()").replace("::", ".").replace("\\", ".").replace("->", ".")
        name = name.replace("#", ".").strip(".")
        last = name.rpartition(".")[2]
        found = self._code.ending("key", last).column("key") if last else []
        symbols = [key for key in found if key.partition("#")[2] == name]
        symbols += [key for key in found if key.partition("#")[2].endswith(f".{name}")]
        dotted = [key for key in found if f".{_dotted(key)}".endswith(f".{name.replace('/', '.')}")]
        files = [key for key in found if key.endswith(f"/{text}")]
        return sorted(symbols or files or [key for key in dotted if "#" in key])

    def _near(self, text: str) -> list[str]:
        known = list(map(short, self._code.column("key")))
        if "#" in text:
            return near(text, known, cutoff=80)
        by_name = {one.rpartition("#")[2]: one for one in known}
        by_name = {
            name.rpartition(".")[2]: one for name, one in by_name.items() if "#" in one
        } | by_name
        return list(dict.fromkeys(by_name[name] for name in near(text, by_name, cutoff=75)))


def spans_of(entity: Entity) -> list[list[int]]:
    found = entity.properties
    return found.get("spans") or ([[found["line"], found["end_line"]]] if "line" in found else [])


def _dotted(key: str) -> str:
    path, symbol = keys.code_place(key)
    module = path.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")
    # A Java or PHP class is named like its file.
    is_named = (
        symbol and module.rpartition(".")[2] == symbol.partition(".")[0] and path[-3:] != ".py"
    )
    return f"{module.rpartition('.')[0] if is_named else module}.{symbol}"


def place(key: str) -> "Place":
    from workbench.results.code import Place

    path, symbol = keys.code_place(key)
    return Place(key=key, path=path, symbol=symbol)
