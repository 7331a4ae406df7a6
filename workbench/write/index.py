"""A build's plan for the index: made from what each source now says, committed, and read back."""

import marshal
import os
from collections import Counter
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from hashlib import sha256

from plans.batch import MutationBatch, Stamp, apply
from plans.derived import BUILDER, Rules, Statement, lower
from plans.model import Assertion, Entity, Nothing, phrase
from plans.overlay import Overlay
from plans.plan import Plan
from workbench.results.code import IndexVerification
from workbench.session import INDEX_POT, Session, clock
from workbench.store import code_text, door
from workbench.store.cache import Cache
from workbench.store.read_back import RowPair, mismatched_rows
from workbench.store.snapshot import INDEX_SEQ, StoreSnapshot
from workbench.store.sqlite import IndexFile
from workbench.store.store import Store

_STATED = "stated"
_MOST_LISTED = 50
_BATCH_OPS = 2000


class IndexPlan:
    """What a build changes. Its methods are called inside `transaction`.

    A new index is written in batches as the builders run, so the graph is never held whole. For
    that, code must be described no later than a claim names it. An update is one batch, since only
    all of its changes together tell whether an entity is still in use.
    """

    def __init__(self, session: Session, index: Store, cache: Cache, dry_run: bool) -> None:
        self._ontology, self._index, self._cache = session.ontology, index, cache
        self._is_new, self._dry_run = cache.is_blank, dry_run
        self._rules = Rules(session.ontology)
        self._stamp = Stamp(clock(), BUILDER)
        self._state = Overlay(Nothing() if self._is_new else StoreSnapshot(index, INDEX_SEQ))
        self._changes: list[tuple[Statement, Statement]] = []
        self._sources: dict[str, None] = {}  # those that made the changes
        self._waiting_ops = 0
        self._counts = Counter[str]()
        self._hasher = sha256()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Store all that is done in the block, or nothing. Readers see the old index until then."""
        if self._dry_run:
            yield
            return
        try:
            with door.replacing(self._index, self._is_new):
                yield
        finally:
            code_text.remove_draft(self._index)

    def state(self, source: str, statement: Statement) -> list[str]:
        """Replace what a source says. Returns why any of it was left out."""
        new, faults = self._rules.valid(statement)
        old, plain = self._cache.get(_STATED, source, ([], [])), new.plain()
        if plain != old:
            blob = marshal.dumps(plain)
            self._hasher.update(blob)
            self._cache.put_raw(_STATED, source, blob if any(plain) else None)
            self._changes.append((Statement.of(old), new))
            self._sources[source] = None
            self._waiting_ops += len(new.upserts) + len(new.claims)
            if self._is_new and self._waiting_ops >= _BATCH_OPS:
                self._write_batch()
        return faults

    def finish(self, changed: Set[str], finish_draft: Callable[[], None]) -> dict[str, int]:
        """Store the rest, with the draft of the changed files' terms, and return the counts."""
        self._write_batch()
        counts, now = dict(self._counts), self._stamp.at
        if not self._dry_run:
            # A builder that replaces its own facts is of low risk, so nobody is asked.
            plan = Plan(
                f"mutation-plan:{os.urandom(6).hex()}", "validated", "low", BUILDER, now, now
            )
            digest = self._hasher.hexdigest()[:32]
            door.record_build(self._index, plan._replace(counts=counts, digest=digest))
            finish_draft()
            code_text.save(self._index, changed, self._is_new)
            self._cache.save(self._index.db)
        return counts

    def _write_batch(self) -> None:
        state = self._state
        batch = lower(self._changes, state, self._ontology)
        if self._dry_run:
            effects = apply(batch, state, self._stamp)
        else:
            effects = door.replace(self._index, batch, state, self._stamp)
            self._cache.save_early(self._index.db, _STATED, self._sources)
        self._changes, self._sources, self._waiting_ops = [], {}, 0
        removed = sum("retracted" in upsert for upsert in batch.entity_upserts)
        # In a new index, an entity that an earlier batch made bare has been counted already.
        counted = sum(old is not None for old, _ in effects.entities) if self._is_new else 0
        self._counts.update(
            entity_upserts=len(batch.entity_upserts) - removed - counted,
            entity_deletes=removed,
            edge_upserts=len(batch.edge_upserts),
            edge_deletes=len(batch.edge_deletes),
        )
        # Sources never share a claim, and only one describes an entity. So all that a later batch
        # needs to know is which entities exist, and which of those are bare.
        for _, entity in effects.entities:
            state.put_entity(Entity(entity.key, entity.type, entity.name))


def verify_index(session: Session) -> IndexVerification:
    """Read the whole index back on a new connection, against all that the builders last said."""
    with (
        session.events.step("verify", actor=session.actor or BUILDER) as event,
        IndexFile.open(session.workspace.index_file, create=False) as db,
        db.reading(),
    ):
        cache, snapshot = Cache(db), StoreSnapshot(Store(db, INDEX_POT), INDEX_SEQ)
        changes = (
            (Statement(), Statement.of(cache.loads(blob))) for _, blob in cache.every(_STATED)
        )
        batch = lower(changes, Overlay(Nothing()), session.ontology)
        mismatches = _mismatches(batch, snapshot)
        result = IndexVerification(
            ok=not mismatches,
            status="degraded" if mismatches else "ok",
            effects_checked=len(batch.entity_upserts) + len(batch.edge_upserts),
            mismatches=mismatches[:_MOST_LISTED],
            total=len(mismatches),
        )
        event |= {"effects": result.effects_checked, "outcome": result.status}
        return result


def _mismatches(batch: MutationBatch, snapshot: StoreSnapshot) -> list[str]:
    effects = apply(batch, Overlay(Nothing()), Stamp("", BUILDER))
    stored_entities, stored_claims = snapshot.written()
    entities: dict[str, Entity] = {entity.key: entity for entity in stored_entities}
    claims: dict[str, Assertion] = {row.id: row for row in stored_claims}
    pairs: list[RowPair] = [
        (entity._replace(version=0), entities.pop(entity.key, None))
        for _, entity in effects.entities
    ]
    for _, row in effects.assertions:
        if stored := claims.pop(row.id, None):
            # Each row has the time of the build that wrote it.
            row = row._replace(
                observed_at=stored.observed_at, valid_from=row.valid_from or stored.valid_from
            )
        pairs.append((row, stored))
    found = [problem for _, problem in mismatched_rows(pairs, snapshot)]
    strays = [*entities, *(phrase(row.fact) for row in claims.values())]
    return found + [f"{stray} is there, though no source states it." for stray in strays]
