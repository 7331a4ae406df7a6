"""From the lines of a memory file to entities and claims, with an account of every line."""

from collections import defaultdict
from functools import partial
from pathlib import Path

from ontology import keys
from plans.model import Fact, Json, digest
from plans.text import clip
from workbench.builders.ingest_files import NAME_WIDTH, some, valid_key
from workbench.builders.mcp_memory.reading import EntityLine, MemoryFile, RelationLine
from workbench.builders.mcp_memory.vocabulary import GENERIC, predicate_for, prefix_for
from workbench.read.graph import Graph
from workbench.session import Session
from workbench.source.paths import relative
from workbench.source.repo import repo_name
from workbench.write.extraction import Extraction, Part, Said, version_of_text

SOURCE = "mcp-memory:"
TYPES, NAMES = "mcp_types", "mcp_names"  # properties of an entity
_clipped = partial(clip, width=NAME_WIDTH)


def translate(session: Session, memory: MemoryFile, out: Extraction) -> None:
    """Add what a memory file says to an extraction."""
    _Translation(session, memory, out).run()


def _source(session: Session, file: Path) -> str:
    """Name a file as a source. The server renames `memory.json`, so the ending is no part of it."""
    path = file.resolve().with_suffix("")
    if inside := relative(session.workspace.root, str(path)):
        return f"{SOURCE}{repo_name(session)}:{inside}"
    # Memory is shared, and a path outside the workspace is one person's own.
    return f"{SOURCE}{path.name}@{digest(str(path), 8)}"


class _Translation:
    def __init__(self, session: Session, memory: MemoryFile, out: Extraction) -> None:
        self.session, self.memory, self.out = session, memory, out
        self.state = Graph.of_memory(session).state
        self.source = _source(session, memory.file)
        self.keys: dict[str, str] = {}  # by name
        self.names: dict[str, list[str]] = defaultdict(list)  # by key
        self.types: dict[str, list[str]] = defaultdict(list)
        self.sentences: dict[Said, set[str]] = defaultdict(set)
        self.objects: dict[tuple[str, str], set[str]] = defaultdict(set)  # by subject and predicate
        for fact, _ in out.claims:  # those of the other files
            self._reserve(fact)

    def run(self) -> None:
        lines = self.memory.lines.items()
        entities = {number: line for number, line in lines if isinstance(line, EntityLine)}
        relations = {number: line for number, line in lines if isinstance(line, RelationLine)}
        for entity in entities.values():
            self._name(entity.name, entity.entity_type)
        ends = [name for line in relations.values() for name in (line.source, line.target)]
        missing = self._name_ends(ends)
        self.state.load(self.names)
        for key in self.names:
            self._entity(key)
        for number, entity in entities.items():
            self._note("node", f"line {number}", self.keys[entity.name])
            self._observations(number, entity)
        for number, relation in relations.items():
            self._note("edge", f"line {number}", self._relation(relation))
        for said, sentences in self.sentences.items():
            op = self.out.claims[said]
            op["description"] = "; ".join(sorted(sentences))
            # A version for each claim, so that a change to the file leaves the other claims alone.
            op["evidence"][0]["metadata"]["extraction"] = version_of_text(op["description"])
        self.out.covered.add(self.source)
        self._warn(missing)

    def _name(self, name: str, entity_type: str) -> None:
        """Give a name its key. Of lines that repeat a name, the first decides the type."""
        if name not in self.keys:
            prefix = prefix_for(self.session.ontology, entity_type)
            self.keys[name] = valid_key(f"{prefix}:{keys.fold(name) or digest(name, 12)}")
            self.names[self.keys[name]].append(name)
        if entity_type:
            self.types[self.keys[name]].append(entity_type)

    def _name_ends(self, names: list[str]) -> set[str]:
        """Give keys to the ends of relations, and return the names that no entity line has."""
        by_fold = {keys.fold(name): key for name, key in reversed(self.keys.items())}
        missing = set()
        for name in names:
            if name in self.keys:
                continue
            if key := by_fold.get(keys.fold(name)):
                self.keys[name] = key
            else:
                missing.add(_clipped(name))
                self._name(name, "")
        return missing

    def _entity(self, key: str) -> None:
        names = self.names[key]
        name = _clipped(names[0])
        entity = self.out.entities.setdefault(key, {"properties": {}})
        if name:
            entity.setdefault("name", name)
        stored = self.state.entity(key)
        for field, texts in ((TYPES, self.types[key]), (NAMES, [] if names == [name] else names)):
            # Several files may name one entity, so each only adds to these lists.
            known = entity["properties"].get(field) or (stored and stored.properties.get(field))
            known = known if isinstance(known, list) else []
            if texts:
                new = [text for text in dict.fromkeys(texts) if text not in known]
                entity["properties"][field] = known + new

    def _observations(self, number: int, entity: EntityLine) -> None:
        for index, text in enumerate(entity.observations):
            path = f"line {number}, observations.{index}"
            if text:
                self._note("observation", path, self._observation(self.keys[entity.name], text))
            else:
                file, why = str(self.memory.file), ("blank", "The observation has no text.")
                self.out.parts.append(Part("observation", file, path, "left_out", why=why))

    def _observation(self, key: str, text: str) -> Said:
        value = f"observation:{digest(text, 12)}"
        said = self._claim(Fact(key, GENERIC, value), text)
        self.out.claims[said]["object"] = {"key": value, "summary": text}
        return said

    def _relation(self, line: RelationLine) -> Said:
        subject, target = self.keys[line.source], self.keys[line.target]
        words = _clipped(line.source), line.relation_type.replace("_", " "), _clipped(line.target)
        sentence = " ".join(words).strip() or GENERIC
        if self.state.canonical(subject) == self.state.canonical(target):
            return self._observation(subject, sentence)  # few predicates link a thing to itself
        predicate = predicate_for(self.session.ontology, subject, line.relation_type, target)
        if not self._reserve(Fact(subject, predicate, target)):
            predicate = GENERIC
        said = self._claim(Fact(subject, predicate, target), sentence)
        extra = self.out.claims[said].setdefault("extra", {"relations": []})
        extra["relations"] = sorted({*extra["relations"], line.relation_type})
        return said

    def _reserve(self, fact: Fact) -> bool:
        """Note a fact, unless an earlier line rules it out, as a first owner does a second."""
        row = self.session.ontology.predicates[fact.predicate]
        subject, target = map(self.state.canonical, fact.ends)
        if row.singleton and self.objects[subject, row.name] - {target}:
            return False
        if row.contradicts and target in self.objects[subject, row.contradicts]:
            return False
        self.objects[subject, row.name].add(target)
        return True

    def _claim(self, fact: Fact, sentence: str) -> Said:
        """Add a claim. Lines that state one fact share it, and its description has them all."""
        op: Json = {
            "op": "assert_claim",
            "subject": fact.subject,
            "predicate": fact.predicate,
            "object": fact.object,
            "truth": "agent_claim",
            "evidence": [{"source_ref": self.source, "metadata": {}}],
        }
        said = fact, self.source
        self.out.claims.setdefault(said, op)
        self.sentences[said].add(sentence)
        return said

    def _note(self, kind: str, path: str, stored_as: str | Said) -> None:
        self.out.parts.append(Part(kind, str(self.memory.file), path, "stored", stored_as))

    def _warn(self, missing: set[str]) -> None:
        lines = self.memory.lines.values()
        shared = {key for key, names in self.names.items() if len(names) > 1}
        ignored = {_clipped(name) for line in lines for name in line.model_extra or ()}
        for names, what in (
            (missing, "Names that only relations have, which became concepts"),
            (shared, "Keys that stand for several names, which differ only in case or spacing"),
            (ignored, "Fields that the memory server does not have, which were ignored"),
        ):
            if names:
                self.session.warnings.append(f"{self.memory.file}: {what}: {some(names)}.")
        if not lines:
            self.session.warnings.append(f"{self.memory.file} is empty.")
