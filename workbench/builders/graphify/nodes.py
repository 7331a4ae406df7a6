"""The entity that each node stands for, and the node that each id means."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass

from ontology import keys
from plans.model import Json, digest
from workbench.builders.graphify.known import Known, as_id, ids_of
from workbench.builders.graphify.relations import normalize_relation
from workbench.builders.ingest_files import valid_key
from workbench.source.languages.table import ending

_DOCUMENTS = ("document", "paper", "image")
_PROSE = (".md", ".mdx", ".rst", ".txt", ".pdf", ".png", ".jpg", ".jpeg", ".svg")
_NESTING = ("method", "contains", "case_of")


@dataclass(eq=False)
class Node:
    fields: Json
    source: str  # its source file; "" if it names none
    fragment: int = -1  # the file that gave it, if one did
    path: str = ""  # its JSON path there
    key: str = ""
    name: str = ""
    is_joined: bool = False  # the index has its entity
    parent: "Node | None" = None
    has_methods: bool = False

    @property
    def id(self) -> str:
        return str(self.fields.get("id", ""))

    @property
    def label(self) -> str:
        return str(self.fields.get("label", self.id))

    @property
    def has_label(self) -> bool:
        return "label" in self.fields

    @property
    def kind(self) -> str:
        kind = str(self.fields.get("file_type")).lower()
        return kind if kind in ("code", "rationale", *_DOCUMENTS) else "concept"

    @property
    def line(self) -> int | None:
        found = re.match(r"L?([0-9]{1,9})\b", str(self.fields.get("source_location")))
        return int(found[1]) if found else None

    @property
    def is_sentence(self) -> bool:
        return self.kind == "rationale" and (len(self.label) > 80 or len(self.label.split()) > 8)

    @property
    def is_named_as_file(self) -> bool:
        return f"/{self.source}".endswith("/" + self.label.replace("\\", "/"))


class Nodes:
    def __init__(self, nodes: list[Node], known: Known) -> None:
        self.all, self._known = nodes, known
        self._sources = {node.source for node in nodes}
        self._by_id: dict[str, list[Node]] = defaultdict(list)
        self._by_plain_id: dict[str, list[Node]] = defaultdict(list)
        for node in nodes:
            self._by_id[node.id].append(node)
            self._by_plain_id[as_id(node.id) or node.id].append(node)

    def nest(self, fragment: int, relation: str, outer: str, inner: str, source: str) -> None:
        """Note an edge that qualifies the name of its target."""
        if normalize_relation(relation) in _NESTING:
            outers, inners = (self._given(id_, fragment, source) for id_ in (outer, inner))
            for node in inners if outers and len({one.source for one in inners}) == 1 else ():
                if node.parent is None or normalize_relation(relation) == "method":
                    node.parent = outers[0]
                    node.parent.has_methods |= normalize_relation(relation) == "method"

    def name_all(self) -> None:
        for node in sorted(self.all, key=lambda node: not node.has_label):
            chain = [node]
            while (outer := chain[-1].parent) and not outer.key and outer not in chain:
                chain.append(outer)
            for one in reversed(chain):
                if not one.key:
                    self.name(one)

    def name(self, node: Node) -> None:
        node.name = node.label
        if not node.has_label and (same := self._same_id(node)):
            node.key, node.name, node.is_joined = same.key, same.name, same.is_joined
        elif node.kind == "code" and node.source and ending(node.source) not in _PROSE:
            self._name_code(node)
        elif node.kind in _DOCUMENTS:
            self._name_document(node)
        elif node.kind == "code" and (key := self._mentioned_code(node)):
            node.key, node.is_joined = key, True
        else:
            node.key = self._key("concept:", node.source, node.label)

    def _same_id(self, node: Node) -> Node | None:
        """Find the one thing that has the id of a node with no label, in the input or before it."""
        found = [one for one in self._by_id.get(node.id, ()) if one.has_label and one.key]
        found = found or self._known_by(node.id)
        fitting = {one.key: one for one in found if node.source in ("", one.source)}
        return next(iter(fitting.values())) if len(fitting) == 1 else None

    def _name_code(self, node: Node) -> None:
        known, path, id_ = self._known, node.source, as_id(node.id)
        name = _symbol_in(node.label)
        outer = node.parent.key if node.parent else ""
        _, holder = keys.code_place(outer) if outer.startswith(keys.CODE) else ("", None)
        if holder:
            name = name if name.startswith(f"{holder}.") else f"{holder}.{name}"
        symbol = None if node.is_named_as_file else known.symbol(path, name, id_, node.line)
        # Models give a file a label of their own, such as "Session module".
        is_symbol = symbol or outer or node.has_methods or node.label.endswith(")")
        is_file = node.is_named_as_file or (not is_symbol and id_ in ids_of(path))
        node.name = posixpath.basename(path) if is_file else symbol or name
        node.key = valid_key(known.key(path, None if is_file else node.name))
        node.is_joined = bool(known.code.entity(node.key) if is_file else symbol)

    def _name_document(self, node: Node) -> None:
        known, path = self._known, node.source
        is_file = bool(path) and (node.is_named_as_file or as_id(node.id) in ids_of(path))
        if is_file:
            key = next((one.key for one in known.documents(path)), None)
        else:
            key = known.section(path, node.label, node.line) if path else None
        node.is_joined = key is not None
        node.key = key or self._key("document:", path, "" if is_file else node.label)

    def _key(self, prefix: str, source: str, label: str) -> str:
        """Make a key as the index does for a document, so that one added later joins it."""
        place = source and self._known.key(source).removeprefix(keys.CODE)
        body = "#".join(filter(None, (place, label)))
        return valid_key(prefix + (keys.fold(body) or digest(body, 12)))

    def _mentioned_code(self, node: Node) -> str | None:
        """Find the code that a document's node mentions; such a node has the code's id."""
        name = "." + _symbol_in(node.label)
        found = self._known.by_id(as_id(node.id))
        found_keys = [key for key in found if key.replace("#", ".").endswith(name)]
        return found_keys[0] if len(found_keys) == 1 else None

    def _given(self, id_: str, fragment: int, source: str) -> list[Node]:
        """Return the input nodes with an id. Ids are lossy, so those nearest to the edge count."""
        found = self._by_id.get(id_) or self._by_plain_id.get(as_id(id_)) or []
        if len(found) > 1:
            found = [node for node in found if node.fragment == fragment] or found
            found = [node for node in found if node.source == source] or found
        return found

    def meant_by(self, id_: str, fragment: int, source: str) -> list[Node]:
        """Return a node for each entity that an id may mean: in the input, the index, or memory."""
        if given := self._given(id_, fragment, source):
            return list({node.key: node for node in given}.values())
        return self._known_by(id_)

    def _known_by(self, id_: str) -> list[Node]:
        indexed = self._known.by_id(as_id(id_))
        # A node that the new extraction of its file lacks is gone.
        found = indexed or {
            key: path
            for key, path in self._known.ingested.get(as_id(id_), {}).items()
            if not (path and path in self._sources)
        }
        return [
            Node({"id": id_}, path, key=key, name=_name_in(key), is_joined=bool(indexed))
            for key, path in found.items()
        ]


def _symbol_in(label: str) -> str:
    """Turn a label such as `.get()` or `Client::get(url)` into `get` or `Client.get`."""
    name = re.sub(r"(?<=\S)\(.*\)$", "", label).replace("::", ".").replace("->", ".")
    return name.lstrip(".") or label


def _name_in(key: str) -> str:
    if key.startswith(keys.CODE):
        path, symbol = keys.code_place(key)
        return symbol or path
    return key.partition(":")[2].rpartition("#")[2].replace("_", " ")
