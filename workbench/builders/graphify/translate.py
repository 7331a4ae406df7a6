"""From checked fragments to ops, with an account of every node and edge."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from ontology import keys
from plans.model import Fact, Json
from plans.text import clip
from workbench.builders.context import cite
from workbench.builders.extract.answers import Answer
from workbench.builders.extract.done import Records
from workbench.builders.graphify import relations, schema
from workbench.builders.graphify.known import Known
from workbench.builders.graphify.nodes import Node, Nodes
from workbench.builders.graphify.places import is_here, place_sources
from workbench.builders.graphify.reading import Fragment, Items
from workbench.builders.ingest_files import MOST_NAMED, NAME_WIDTH, some
from workbench.read.graph import Graph
from workbench.session import Session
from workbench.write.extraction import ID, SOURCE, Doubt, Extraction, Part, Said

# Where no score is given. The one for INFERRED is the lowest of graphify's scale.
_SCORES = {schema.INFERRED: 0.55, schema.AMBIGUOUS: 0.2}
_clipped = partial(clip, width=NAME_WIDTH)


class _Item(NamedTuple):
    kind: str
    fragment: int
    path: str


class _Link(NamedTuple):
    """An edge, or a hyperedge's tie to one member."""

    item: _Item
    fields: Json
    source: str  # the file that it was read from
    relation: str
    subject: Node
    target: Node

    @property
    def is_doubt(self) -> bool:
        return self.fields.get("confidence") == schema.AMBIGUOUS

    @property
    def is_within_one(self) -> bool:
        """Whether both ends are one indexed entity, as a document and its title are."""
        return self.subject.is_joined and self.subject.key == self.target.key

    @property
    def explains(self) -> bool:
        is_rationale = (
            relations.normalize_relation(self.relation) == "rationale_for" and not self.is_doubt
        )
        return is_rationale and self.subject.is_sentence and not self.target.is_sentence


class _LeftOut(Exception):
    """Raised for an item that cannot be stored, with a code and the reason."""


def translate(session: Session, fragments: Sequence[Fragment]) -> Extraction:
    return _Translation(session, fragments).run()


class _Translation:
    def __init__(self, session: Session, fragments: Sequence[Fragment]) -> None:
        self.session, self.fragments, self.out = session, fragments, Extraction()
        self.state = Graph.of_memory(session).state
        self.is_here = cache(partial(is_here, session.workspace.root))
        self.places = [place_sources(session, one.file, set(_paths(one))) for one in fragments]
        self.answers = {
            number: Answer(session.workspace.root, fragment.chunk)
            for number, fragment in enumerate(fragments)
            if fragment.chunk
        }
        given = [
            Node(fields, self._source(number, fields), number, path)
            for number, fragment in enumerate(fragments)
            for path, fields in fragment.nodes
        ]
        known = Known(session)
        self.nodes, self.repo = Nodes(given, known), known.code.repo
        self.folded: set[str] = set()
        self.edge_sources: set[str] = set()  # the source files that edges were read from
        self.linked_keys: set[str] = set()  # the keys at the ends of edges

    def run(self) -> Extraction:
        edges = [
            (_Item("edge", number, path), fields)
            for number, fragment in enumerate(self.fragments)
            for path, fields in fragment.edges
        ]
        for item, fields in edges:
            source = self._source(item.fragment, fields)
            self.nodes.nest(item.fragment, fields["relation"], *_ends(fields), source)
        self.nodes.name_all()
        links = [link for edge in edges if (link := self._edge(*edge))]
        self.folded = {link.subject.key for link in links if link.explains}
        for node in self.nodes.all:
            self._node(node, "node")
        for link in links:
            self._link(link)
        for number, fragment in enumerate(self.fragments):
            for path, fields in fragment.hyperedges:
                self._hyperedge(number, path, fields)
        self._cover()
        self._warn()
        return self.out

    def _source(self, fragment: int, fields: Json) -> str:
        return self.places[fragment].get(fields.get("source_file", ""), "")

    def _origin(self, source: str) -> str:
        """Qualify a source file by its repository, as several may share a memory."""
        return f"{self.repo}:{source}"

    def _note(self, item: _Item, outcome: str, name: str | Said | None = None) -> None:
        file = str(self.fragments[item.fragment].file)
        self.out.parts.append(Part(item.kind, file, item.path, outcome, name))

    def _omit(self, item: _Item, why: _LeftOut) -> None:
        file = str(self.fragments[item.fragment].file)
        self.out.parts.append(Part(item.kind, file, item.path, "left_out", why=why.args))

    def _find(self, id_: str, fragment: int, source: str) -> Node:
        found = self.nodes.meant_by(id_, fragment, source)
        if not found:
            raise _LeftOut("missing_node", f"There is no node {id_}.")
        if len(found) > 1:
            listed = ", ".join(sorted(node.key for node in found)[:MOST_NAMED])
            raise _LeftOut("ambiguous_id", f"The id {id_} fits {len(found)} things: {listed}.")
        return found[0]

    def _node(self, node: Node, kind: str) -> None:
        out, fields, item = self.out, node.fields, _Item(kind, node.fragment, node.path)
        if (answer := self.answers.get(node.fragment)) and node.source in answer.changed:
            self._omit(item, _LeftOut(*answer.objection(node.source) or ()))
            return
        if node.key in self.folded:
            self._note(item, "folded")
            return
        properties = {name: fields[name] for name in schema.FRONT_MATTER if name in fields}
        entity = out.entities.setdefault(node.key, {"properties": {}})
        if not node.is_joined:
            entity.setdefault("name", _clipped(node.name))
            if len(node.name) > NAME_WIDTH:
                entity.setdefault("summary", node.name)
            properties |= {ID: node.id, "file_type": node.kind, "source_file": node.source}
            properties["source_location"] = fields.get("source_location")
        entity["properties"] = {k: v for k, v in properties.items() if v} | entity["properties"]
        texts = fields.get("rationale", [])
        for text in texts if isinstance(texts, list) else [str(texts)]:
            self._explain(node, node.source or self.fragments[node.fragment].file.name, text)
        self._note(item, "joined" if node.is_joined else "stored", node.key)

    def _explain(self, node: Node, source: str, text: str) -> None:
        self.out.rationales[node.key].setdefault(self._origin(source), []).append(text)

    def _edge(self, item: _Item, fields: Json) -> _Link | None:
        source = self._source(item.fragment, fields)
        self.edge_sources.add(source)
        try:
            subject, target = (self._find(id_, item.fragment, source) for id_ in _ends(fields))
            source = source or subject.source or self.fragments[item.fragment].file.name
            self._check_source(item, source)
        except _LeftOut as why:
            self._omit(item, why)
            return None
        return _Link(item, fields, source, fields["relation"], subject, target)

    def _check_source(self, item: _Item, source: str) -> None:
        """Leave out what the output of a chunk says of a file that it cannot speak for."""
        if (answer := self.answers.get(item.fragment)) and (why := answer.objection(source)):
            raise _LeftOut(*why)

    def _link(self, link: _Link) -> None:
        self.edge_sources.add(link.source)
        self.linked_keys |= {link.subject.key, link.target.key}
        if link.explains:
            self._explain(link.target, link.source, link.subject.label)
            self._note(link.item, "folded")
        elif link.relation == "contains" and link.subject is not link.target and link.is_within_one:
            self._note(link.item, "joined")
        elif op := self._op(link):
            if link.is_doubt:
                origin, ends = self._origin(link.source), [link.subject.key, link.target.key]
                self.out.doubts.append(Doubt(op["description"], origin, ends, [op]))
                self._note(link.item, "inbox")
            else:
                self._claim(link, op)

    def _claim(self, link: _Link, op: Json) -> None:
        """Add a claim. Edges that state one fact from one file merge, as sure as the surest."""
        fact = Fact(op["subject"], op["predicate"], op["object"])
        said = fact, SOURCE + self._origin(link.source)
        if earlier := self.out.claims.get(said):
            names = {*earlier["extra"]["relations"], *op["extra"]["relations"]}
            op = max(
                earlier, op, key=lambda one: (one["truth"] != "agent_claim", one["confidence"])
            )
            op["extra"]["relations"] = sorted(names)
        self.out.claims[said] = op
        self._note(link.item, "stored", said)

    def _op(self, link: _Link) -> Json | None:
        """Return the op for a link, or None if it is left out."""
        try:
            predicate = self._predicate(link)
        except _LeftOut as why:
            self._omit(link.item, why)
            return None
        fields, subject, target = link.fields, link.subject, link.target
        confidence = fields.get("confidence", schema.INFERRED)
        is_seen = confidence == schema.EXTRACTED
        metadata = {"location": fields["source_location"]} if "source_location" in fields else {}
        if answer := self.answers.get(link.item.fragment):
            # What is said again of a file that has changed is stated again, and so pinned anew.
            metadata["checksum"] = answer.chunk.checksums[link.source]
        evidence = [{"source_ref": SOURCE + self._origin(link.source), "metadata": metadata}]
        if self.is_here(link.source):
            ends = (target, subject) if predicate == "CONTAINS" else (subject, target)
            evidence.append({"source_ref": _cited(link.source, ends)})
        words = subject.name, _phrase(link.relation), target.name
        return {
            "op": "assert_claim",
            "subject": subject.key,
            "predicate": predicate,
            "object": target.key,
            "truth": "source_observation" if is_seen else "agent_claim",
            "confidence": 1.0 if is_seen else fields.get("confidence_score", _SCORES[confidence]),
            "description": " ".join(map(_clipped, words)),
            "evidence": evidence,
            "extra": {"relations": [fields.get("relation", link.relation)]},
        }

    def _predicate(self, link: _Link) -> str:
        ontology, ends = self.session.ontology, (link.subject.key, link.target.key)
        summary = " ".join(map(_clipped, (link.subject.name, link.relation, link.target.name)))
        if self.folded.intersection(ends):
            raise _LeftOut("folded_node", f"{summary}: one end is a sentence that became text.")
        predicate = relations.PREDICATES.get(
            relations.normalize_relation(link.relation), relations.GENERIC
        )
        one, other = (ontology.type_of(key).name for key in ends)
        if not ontology.allows(one, predicate, other):
            predicate = relations.GENERIC
        if predicate == "CALLS":
            (caller, _), (callee, _) = map(keys.code_place, ends)
            if relations.crosses_languages(caller, callee):
                message = f"{summary}: {caller} and {callee} are in different languages."
                raise _LeftOut("cross_language_call", message)
        is_loop = self.state.canonical(link.subject.key) == self.state.canonical(link.target.key)
        if is_loop and not ontology.predicates[predicate].reflexive:
            raise _LeftOut(
                "self_link", f"{summary}: {predicate} cannot link {link.subject.key} to itself."
            )
        return predicate

    def _hyperedge(self, fragment: int, path: str, fields: Json) -> None:
        source = self._source(fragment, fields)
        label = fields.get("label", fields.get("id"))
        if label is None:
            ids = {str(id_) for name in schema.MEMBER_LISTS for id_ in fields.get(name, ())}
            label = f"Group of {', '.join(sorted(ids))}"
        group = Node(fields | {"label": label}, source, fragment, path)
        self.nodes.name(group)
        source = source or self.fragments[fragment].file.name
        self.edge_sources.add(source)
        item, members = _Item("hyperedge", fragment, path), []
        for name in schema.MEMBER_LISTS:
            for at, id_ in enumerate(fields.get(name, ())):
                member = _Item("member", fragment, f"{path}.{name}[{at}]")
                try:
                    self._check_source(member, source)
                    node = self._find(str(id_), fragment, source)
                except _LeftOut as why:
                    self._omit(member, why)
                    continue
                self.linked_keys.add(node.key)
                link = _Link(member, fields, source, "participate_in", node, group)
                if op := self._op(link):
                    members.append((link, op))
        if not members:
            why_not = _LeftOut("no_members", f"{_clipped(group.name)} has no member that is there.")
            self._omit(item, why_not)
        elif fields.get("confidence") == schema.AMBIGUOUS:
            ops = [{"op": "upsert_entity", "subject": {"key": group.key, "name": group.name}}]
            summary = f"{len(members)} things take part in {_clipped(group.name)}"
            ends = [link.subject.key for link, _ in members]
            ops += [op for _, op in members]
            self.out.doubts.append(Doubt(summary, self._origin(source), ends, ops))
            self._note(item, "inbox")
            for link, _ in members:
                self._note(link.item, "inbox")
        else:
            self._node(group, "hyperedge")
            for link, op in members:
                self._claim(link, op)

    def _cover(self) -> None:
        """Record which files were extracted. A node that is only an edge's end does not count."""
        covered = self.edge_sources | {
            node.source
            for node in self.nodes.all
            if self.fragments[node.fragment].is_whole or node.key not in self.linked_keys
        }
        read: set[str] = set()
        for fragment, places in zip(self.fragments, self.places, strict=True):
            read |= {places[path] for path in fragment.read}
            covered -= {places[path] for path in fragment.unread}
        covered |= read
        for number, answer in self.answers.items():
            # A chunk's output covers the files that are done, whichever others it names.
            covered -= set(self.places[number].values())
            self._judge(number, answer)
        covered |= self.out.done.keys()
        self.out.covered = {SOURCE + self._origin(source) for source in covered if source}

    def _judge(self, number: int, answer: Answer) -> None:
        """Record which of a chunk's files are done."""
        fragment, places = self.fragments[number], self.places[number]
        asked = answer.chunk.checksums

        def sources(items: Items) -> set[str]:
            return {self._source(number, fields) for _, fields in items} - {""}

        # A node may stand for code or for another document, but a link is read in the chunk.
        strays = sources([*fragment.edges, *fragment.hyperedges]) | {
            node.source
            for node in self.nodes.all
            if node.fragment == number and node.kind != "code" and not self.is_here(node.source)
        }
        not_done = answer.not_done(
            named=sources(_items(fragment)),
            strays=strays - {"", *asked},
            read={places[path] for path in fragment.read},
            unread={places[path] for path in fragment.unread},
        )
        self.out.not_done |= not_done
        for path in asked.keys() - not_done.keys():
            self.out.done.setdefault(path, {}).update(self._records.updates(path, answer.chunk))

    @cached_property
    def _records(self) -> Records:
        return Records(self.session)

    def _warn(self) -> None:
        nodes, warnings = self.nodes.all, self.session.warnings
        for fragment in self.fragments:
            if fragment.fenced:
                warnings.append(f"The JSON of {fragment.file} was taken out of a Markdown fence.")
        if bare := {node.id for node in nodes if not node.has_label}:
            warnings.append(f"Nodes with no label, which go by their id: {some(bare)}.")
        sources = self.edge_sources | {node.source for node in nodes}
        named = {path for places in self.places for path in places.values()} & sources
        if absent := {path for path in named if not self.is_here(path)}:
            warnings.append(
                "Source files that are not in the workspace, so that nothing from them is joined"
                f" to the index or watched: {some(absent)}."
            )
        code = (node for node in nodes if node.key.startswith(keys.CODE) and not node.is_joined)
        if unknown := {node.key for node in code if node.source not in absent}:
            warnings.append(f"Code that the index does not have: {some(unknown)}.")


def _items(fragment: Fragment) -> Items:
    return [*fragment.nodes, *fragment.edges, *fragment.hyperedges]


def _paths(fragment: Fragment) -> Iterator[str]:
    yield from (*fragment.read, *fragment.unread)
    for _, fields in _items(fragment):
        if "source_file" in fields:
            yield fields["source_file"]


def _ends(edge: Json) -> tuple[str, str]:
    """Return an edge's source and target. An undirected graph has them in `_src` and `_tgt`."""
    start, end = ("_src", "_tgt") if "_src" in edge and "_tgt" in edge else ("source", "target")
    return str(edge[start]), str(edge[end])


def _cited(source: str, ends: tuple[Node, Node]) -> str:
    """Cite the symbol that a claim rests on, else its file. Lines would go stale with an edit."""
    for node in ends:
        if node.is_joined and node.key.startswith(keys.CODE):
            path, symbol = keys.code_place(node.key)
            if path == source:
                return cite(source) + (f"#{symbol}" if symbol else "")
    return cite(source)


def _phrase(relation: str) -> str:
    words = {"method": "has the method", "participate_in": "takes part in"}
    return words.get(relation) or relation.replace("_", " ")
