"""A build's plan for the index: made from what each source now says, committed, and read back."""

import marshal
import os
from hashlib import sha256

from plans.batch import MutationBatch, Stamp, apply
from plans.derived import BUILDER, Rules, Statement, lower
from plans.model import Assertion, Entity, Nothing, phrase
from plans.overlay import Overlay
from plans.plan import Plan, Work
from plans.preconditions import Preconditions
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


class IndexPlan:
    def __init__(self, session: Session, index: Store, cache: Cache) -> None:
        self._ontology, self._index, self._cache = session.ontology, index, cache
        self._rules = Rules(session.ontology)
        self._changes: list[tuple[Statement, Statement]] = []
        self._hasher = sha256()

    def state(self, source: str, statement: Statement) -> list[str]:
        """Replace what a source says. Returns why any of it was left out."""
        new, faults = self._rules.valid(statement)
        old, plain = self._cache.get(_STATED, source, ([], [])), new.plain()
        if plain != old:
            blob = marshal.dumps(plain)
            self._hasher.update(blob)
            self._cache.put_raw(_STATED, source, blob if any(plain) else None)
            self._changes.append((Statement.of(old), new))
        return faults

    def commit(self, terms: dict[str, code_text.FileTerms | None], dry_run: bool) -> dict[str, int]:
        """Store what was stated, with the terms of the changed files, and return the counts."""
        index, anew, now = self._index, self._cache.is_blank, clock()
        state = Overlay(Nothing() if anew else StoreSnapshot(index, INDEX_SEQ))
        batch = lower(self._changes, state, self._ontology)
        self._changes.clear()
        removed = sum("retracted" in upsert for upsert in batch.entity_upserts)
        counts = {
            "entity_upserts": len(batch.entity_upserts) - removed,
            "entity_deletes": removed,
            "edge_upserts": len(batch.edge_upserts),
            "edge_deletes": len(batch.edge_deletes),
        }
        if not dry_run:
            # A builder that replaces its own facts is of low risk, so nobody is asked.
            plan = Plan(
                f"mutation-plan:{os.urandom(6).hex()}", "validated", "low", BUILDER, now, now
            )
            work = Work(batch, Preconditions.empty())
            plan = plan._replace(counts=counts, digest=self._hasher.hexdigest()[:32], work=work)
            with index.db.writing(index.pot):
                door.replace(index, plan, now, anew)
                code_text.save(index, terms, anew)
                self._cache.save(index.db)
        return counts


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
