"""Finding what a node names among the entities that the graph already has."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property

from ontology import keys
from plans.model import Entity
from workbench.read.code import Code, spans_of
from workbench.read.graph import Graph
from workbench.session import Session
from workbench.write.extraction import ID
from workbench.write.ingest import entities_with


def as_id(*parts: str) -> str:
    """Spell text as graphify does in an id."""
    text = "_".join(parts)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.casefold())
        text = unicodedata.normalize("NFKC", text.casefold())  # normalising can bring capitals
    return re.sub(r"[\W_]+", "_", text.lower()).strip("_")


def stem(path: str) -> str:
    return posixpath.splitext(path)[0]


def ids_of(path: str, symbol: str = "") -> list[str]:
    """Return the id of a file or symbol, then the shorter ones that older files give it."""
    parts = stem(path).split("/")
    return [as_id(*parts[-size:], symbol) for size in (len(parts), 2, 1)]


class Known:
    def __init__(self, session: Session) -> None:
        self.code, self.memory = Code(session), Graph.of_memory(session).memory
        self.symbols = cache(self._symbols)
        self.documents = cache(self._documents)
        self.by_id = cache(self._by_id)

    def key(self, path: str, symbol: str | None = None) -> str:
        return keys.code_key(self.code.repo, path, symbol)

    def _symbols(self, path: str) -> dict[str, Entity]:
        inside = [key for key in self.code.keys_within(self.key(path)) if "#" in key]
        found = self.code.snapshot.entities(inside)
        places = {keys.code_place(entity.key): entity for entity in found}
        return {name: entity for (file, name), entity in places.items() if name and file == path}

    def symbol(self, path: str, name: str, id_: str, line: int | None) -> str | None:
        """Find a file's symbol, by the first test that leaves just one."""
        symbols = self.symbols(path)
        if name in symbols and ("." in name or line is None or _holds(symbols[name], line)):
            return name
        bare, last = as_id(name).replace("_", ""), name.rpartition(".")[2]
        tests: list[Callable[[str], bool]] = [
            lambda one: f".{one}".endswith(f".{name}"),
            lambda one: bool(as_id(one)) and id_ in ids_of(path, one),
            # graphify passes over some scopes, such as a class inside a function.
            lambda one: one.endswith(f".{last}") and _holds(symbols[one], line or 0),
            # Models write labels as words: "Validate Token".
            lambda one: " " in name and as_id(one.rpartition(".")[2]).replace("_", "") == bare,
        ]
        for test in tests:
            found = list(filter(test, symbols))
            for narrowed in (
                [one for one in found if id_ in ids_of(path, one)],
                [one for one in found if line and _holds(symbols[one], line)],
                [one for one in found if one == name],
                found,
            ):
                if len(narrowed) == 1:
                    return narrowed[0]
        return None

    def _documents(self, path: str) -> list[Entity]:
        """Return the document that the index made of a file, then its sections."""
        found: list[str] = []
        level = [self.key(path)]
        while level:
            rows = (self.code.snapshot.assertions(key, "CONTAINS", None) for key in level)
            level = [row.object for some in rows for row in some if row.object not in found]
            level = [key for key in level if key.startswith("document:")]
            found += level
        entities = {entity.key: entity for entity in self.code.snapshot.entities(found)}
        return [entities[key] for key in found if key in entities]

    def section(self, path: str, label: str, line: int | None) -> str | None:
        """Find the key of a section by its heading; of several, the nearest to the line."""
        documents, wanted = self.documents(path), as_id(label)
        named = [one for one in documents if as_id(one.title or one.name or "") == wanted]
        named.sort(key=lambda one: abs(one.properties.get("line", 0) - (line or 0)))
        return named[0].key if named and wanted else None

    def _by_id(self, id_: str) -> dict[str, str]:
        """Map each key in the index that has this id to its file."""
        found = {}
        for cut in (*(mark.start() for mark in re.finditer("_", id_)), len(id_)):
            for path in self._files.get(id_[:cut], ()):
                if cut == len(id_):
                    found[next((one.key for one in self.documents(path)), self.key(path))] = path
                for name, entity in self.symbols(path).items():
                    if as_id(name) == id_[cut + 1 :]:
                        found[entity.key] = path
        return found

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        code = self.code.snapshot.entity_rows.equal(type="CodeAsset")
        found = defaultdict(list)
        for key in code.containing("properties", '"kind":"file"').column("key"):
            path, _ = keys.code_place(key)
            found[as_id(stem(path))].append(path)
        return found

    @cached_property
    def ingested(self) -> dict[str, dict[str, str]]:
        """For each id of earlier extractions, the keys that it got, each with its source file."""
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for entity in entities_with(self.memory, ID):
            key, properties = entity.key, entity.properties
            is_ours = key.partition(":")[2].startswith(f"{self.code.repo}:")
            if is_ours or "source_file" not in properties:
                found[as_id(str(properties[ID]))][key] = str(properties.get("source_file", ""))
        return found


def _holds(symbol: Entity, line: int) -> bool:
    return any(first <= line <= last for first, last in spans_of(symbol))
