"""Semantic search: find candidates by sentence vectors, and fill the cache of those."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import islice

from plans.model import Assertion, Entity
from workbench.errors import GraphError
from workbench.read.graph import Graph
from workbench.read.search.hit import Hit, Hits
from workbench.read.search.model import Model, ModelUnavailable, load
from workbench.read.search.selection import Selection
from workbench.results.search import SemanticIndex
from workbench.store import log
from workbench.store.query import Query
from workbench.store.store import Store
from workbench.store.vectors import CacheUnavailable, Holder, Vectors, memory_side, text_hash

_TOP_UP_SECONDS = 3.0
_LEAST = 0.25  # unrelated sentences score below this
_AS_OBJECT = 0.8  # a claim says more about its subject


def entity_text(entity: Entity) -> str:
    """Return the text to embed. Bare names of code and bare ids mean nothing to the model."""
    name = entity.title or entity.name or entity.key.partition(":")[2]
    texts = [entity.summary, entity.description]
    if not any(texts) and entity.key.startswith("code:"):
        return ""
    is_wordy = sum(map(str.isalpha, name)) > 2 * sum(map(str.isdigit, name))
    return ". ".join(dict.fromkeys(filter(None, [name if is_wordy else None, *texts])))


@contextmanager
def _cache(graph: Graph, model: Model) -> Iterator[Vectors]:
    session = graph.session
    with Vectors.open(session.workspace.folder / f"vectors-{model.id}.db") as vectors:
        head, side = log.head(session.memory), memory_side(session.pot)
        seq, _, chain = (vectors.mark(side) or "0:").partition(":")
        if chain != head.chain:
            # A mark on another chain was made for another store.
            after = int(seq) if log.by_seq(session.memory, int(seq)).chain == chain else 0
            if after and log.redacting(session.memory, after):
                vectors.forget(side)  # it was committed in another checkout of a shared store
                after = 0
            vectors.note(side, f"{head.seq}:{head.chain}", _texts(session.memory, after), not after)
        if graph.index and vectors.mark("index") != (
            built := graph.index.store.setting("built_at")
        ):
            vectors.note("index", built or "", _texts(graph.index.store, 0), True)
        yield vectors


def _texts(store: Store, after: int) -> Iterator[tuple[Holder, str]]:
    for entity in Query(store, "entities").written_after(Entity, after):
        if text := entity_text(entity):
            yield Holder(entity.key, ""), text
    for row in Query(store, "claims").filled("description").written_after(Assertion, after):
        yield Holder("", row.claim_key), row.description or ""


def _embed(vectors: Vectors, model: Model, texts: list[str]) -> None:
    vectors.save(
        zip(texts, (row.astype("<f2").tobytes() for row in model.embed(texts)), strict=True)
    )


def fill(graph: Graph, progress: Callable[[int, int], None] | None) -> SemanticIndex:
    """Give every text a vector. What is done survives a stop."""
    session, name = graph.session, graph.session.config.search_model
    if not session.config.search_semantic:
        message = (
            "Semantic search is off. Set semantic = true under [search] in .graph/config.toml."
        )
        raise GraphError("semantic_off", message)
    try:
        added = _fill(graph, load(name, session.workspace.root), progress)
    except (ModelUnavailable, CacheUnavailable) as error:
        raise GraphError("semantic_unavailable", f"No vectors were made, because {error}") from None
    step = session.command("search-entities", "WORDS")
    return SemanticIndex(model=name, added=added, recommended_next_action=step)


def _fill(graph: Graph, model: Model, progress: Callable[[int, int], None] | None) -> int:
    with _cache(graph, model) as vectors:
        vectors.prune()
        done, total = 0, vectors.lacking()
        while texts := vectors.pending(512):
            _embed(vectors, model, texts)
            done += len(texts)
            if progress:
                progress(done, total)
        return done


class Meaning:
    def __init__(self, selection: Selection, text: str) -> None:
        self._selection, self._graph, self._text = selection, selection.graph, text
        self.partial_reason: str | None = None
        self.is_loaded, self.is_complete = False, True
        self._rows: dict[bytes, int] = {}

    def recall(self, hits: Hits, wanted: int) -> None:
        session = self._graph.session
        try:
            model = load(session.config.search_model, session.workspace.root)
            with _cache(self._graph, model) as vectors:
                self._embed_pending(vectors, model)
                self._load(vectors, model)
                self._take(vectors, hits, wanted)
        except (ModelUnavailable, CacheUnavailable) as error:
            self.partial_reason = f"only words were matched, because {error}"
        else:
            self.is_loaded = True

    def _embed_pending(self, vectors: Vectors, model: Model) -> None:
        deadline = time.monotonic() + _TOP_UP_SECONDS
        while time.monotonic() < deadline and (texts := vectors.pending(32)):
            _embed(vectors, model, texts)
        if lacking := vectors.lacking():
            command = self._graph.session.command("repair", "--semantic-index")
            self.partial_reason = f"{lacking:,} texts have no vector yet; `{command}` makes them."

    def _load(self, vectors: Vectors, model: Model) -> None:
        import numpy as np

        self._hashes, blob = vectors.everything()
        self._rows = {one: row for row, one in enumerate(self._hashes)}
        self._matrix = np.frombuffer(blob, "<f2").reshape(-1, model.size)
        self._query = model.embed([self._text])[0]
        self._similarities = np.einsum("ij,j->i", self._matrix, self._query, dtype=np.float32)

    def _take(self, vectors: Vectors, hits: Hits, wanted: int) -> None:
        selection, graph, taken = self._selection, self._graph, set[str]()
        near = (self._similarities >= _LEAST).nonzero()[0]
        stream = (self._hashes[row] for row in near[(-self._similarities[near]).argsort()])
        memory = f"memory:{graph.session.pot}"
        sides = [memory, "index"] if graph.index else [memory]
        while batch := list(islice(stream, wanted)):
            if len(taken) >= wanted:
                self.is_complete = False
                return
            holders = vectors.holders(sides, batch)
            claim_keys = {holder.claim_key for holder in holders} - {""}
            for key in selection.admit(one.key for one in holders if one.key):
                taken.add(hits[key].key)
            live: list[Assertion] = []
            for side in graph.sides:
                live += selection.passing(side).among(Assertion, "claim_key", claim_keys)
            selection.admit(key for row in live for key in (row.subject, row.object))
            for row in sorted(live, key=lambda row: -self._nearness(row.description)):
                for key in selection.admit((row.subject, row.object)) if graph.fact_of(row) else ():
                    taken.add(key)
                    if len(hits[key].claims) < 2:  # the text stage needs a place too
                        hits[key].add(row)

    def _nearness(self, text: str | None) -> float:
        row = self._rows.get(text_hash(text or ""))
        return -1.0 if row is None else float(self._similarities[row])

    def score(self, hits: Collection[Hit]) -> list[Hit]:
        """Set each hit's similarity, and return the similar ones. Only the texts that an entity has now count."""
        for hit in hits if self.is_loaded else ():
            entity = self._graph.state.entity(hit.key)
            own = entity_text(entity) if entity else ""
            found = [self._nearness(own)]
            for row in hit.claims:
                if self._graph.winner(row.subject) == hit.key:
                    found.append(self._together(own, row.description))
                else:
                    found.append(_AS_OBJECT * self._nearness(row.description))
            hit.similarity = max(found) if max(found) >= _LEAST else None
        return [hit for hit in hits if hit.similarity]

    def _together(self, own: str, said: str | None) -> float:
        """Return the similarity of an entity and its claim together, or of the claim if higher."""
        rows = [self._rows.get(text_hash(text or ""), -1) for text in (own, said)]
        if -1 in rows:
            return self._nearness(said)
        both = self._matrix[rows].astype("f4").sum(0)
        return max(float(both @ self._query / (both @ both) ** 0.5), self._nearness(said))
