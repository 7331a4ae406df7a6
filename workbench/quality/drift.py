"""Where the log was altered, or the tables or the search index differ from it."""

import json
from collections.abc import Iterator

from ontology.keys import skeleton
from plans.batch import BadBatch
from plans.entry import has_id
from plans.merging.arrival import effects_here
from plans.merging.history import History
from plans.model import Assertion, Entity, differing, phrase
from workbench.quality.finding import Finding, Options
from workbench.read.graph import Graph
from workbench.store import count_table, integrity, log, redactions
from workbench.store.merging import stored_history
from workbench.store.row_checksum import TABLES, row_checksum
from workbench.store.snapshot import StoreSnapshot
from workbench.store.store import Store
from workbench.store.unicode_versions import depends_on_unicode_version
from workbench.store.words import claim_words, entity_words, texts_in


def scan(graph: Graph, options: Options) -> Iterator[Finding]:
    yield from chain_breaks(graph.session.memory, trust_ids=True)
    yield from table_drift(graph.session.memory, trust_checksums=True)
    if options.mirror:  # it copies the tables, so their findings and their remedy come first
        from workbench.quality.mirror import compare

        yield from compare(graph.session, options.mirror)


def _drift(summary: str, *keys: str) -> Finding:
    return Finding(
        "projection-drift",
        (summary,),
        "error",
        summary,
        "Run `graph repair`.",
        keys,
        remedy=("check",),
    )


def chain_breaks(store: Store, trust_ids: bool) -> Iterator[Finding]:
    """Where the log was altered. Unless `trust_ids`, each id is also worked out from its body."""

    def broken(summary: str) -> Finding:
        return _drift(summary)._replace(action="Restore a backup.", classification="log")

    previous, in_force = log.Entry(), redactions.in_force(store)
    for entry, text in log.entries(store):
        is_intact = log.follows(previous, entry, text)
        if is_intact and (not trust_ids or entry.erased or entry.id in in_force):
            body = json.loads(text)
            is_intact = has_id(body, text, entry.id)
            if is_intact and not in_force.vouch_for(entry.id, body):
                yield broken(f"Entry {entry.seq} is not erased as the log's redactions say.")
        if not is_intact:
            yield broken(
                f"The log's chain breaks at entry {entry.seq}: it was altered, or one before it removed."
            )
        previous = entry
    for plan_id in integrity.unlogged_plans(store):
        yield broken(f"{plan_id} was committed, but its entry is gone from the log.")


def table_drift(store: Store, trust_checksums: bool) -> Iterator[Finding]:
    checksums, replaced = integrity.checksums(store), integrity.replaced_rows(store)
    for table in TABLES:
        if strays := integrity.stray_rows(store, table, max(checksums, default=0)):
            yield _drift(f"{strays} rows of {table} come from no commit.")
        if strays := store.db.stray_words(table, store.pot):
            yield _drift(f"The search index has {strays} entries that belong to no row of {table}.")
    if strays := sum(count for seq, count in replaced.items() if seq not in checksums):
        yield _drift(f"{strays} rows were closed by no commit.")
    for plan_id in integrity.unmarked_plans(store):
        yield _drift(f"{plan_id} is in the log, but is not marked as committed.")
    history = stored_history(store)
    for seq, checksum in sorted(checksums.items()):
        if not trust_checksums or row_checksum(store, seq, replaced[seq]) != checksum:
            try:
                yield from _replay(store, history, seq, replaced[seq])
            except (BadBatch, ValueError, TypeError, KeyError, AttributeError) as fault:
                yield _drift(f"Commit {seq} cannot be replayed on the rows before it: {fault}.")
    if not trust_checksums and not count_table.matches_tables(store):
        yield _drift("The counts that `status` gives differ from the tables.")


def _replay(store: Store, history: History, seq: int, replaced: int) -> Iterator[Finding]:
    """Replay one commit on the rows before it, and yield where the rows that it wrote differ."""
    body, snapshot = json.loads(log.text(store, seq)), StoreSnapshot(store, seq)
    entry = log.by_seq(store, seq)
    if entry != log.placed(store, log.by_seq(store, seq - 1), entry, body):
        yield _drift(f"The log's notes on what commit {seq} had seen differ from the commit.")
        return
    effects = effects_here(history, entry.commit, body)
    entities, claims = snapshot.written()
    found: dict[str, Entity | Assertion] = {
        **{one.key: one for one in entities},
        **{row.id: row for row in claims},
    }
    words = snapshot.indexed_words("entities", "key") | snapshot.indexed_words("claims", "id")
    skeletons = integrity.skeletons(store, seq)
    if len(found) < len(entities) + len(claims):
        yield _drift(f"A row of commit {seq} is there twice.")
    changes: list[tuple[object, Entity | Assertion]] = [*effects.entities, *effects.assertions]
    for _, row in changes:
        name, text = (
            (row.key, entity_words(row)) if isinstance(row, Entity) else (row.id, claim_words(row))
        )
        if problem := differing(row, found.pop(name, None)):
            yield _about(row, f"{problem} in the tables, unlike commit {seq} of the log")
            continue
        is_same = words.get(name, "") == text
        is_same &= name not in skeletons or skeletons[name] == skeleton(name)
        # Another Python may have written the row, and found other words in the same text.
        if not is_same and not any(map(depends_on_unicode_version, texts_in(list(row)))):
            yield _about(
                row, f"has other words in the search index than in commit {seq} of the log"
            )
    yield from (
        _about(row, f"is in the tables, but not in commit {seq} of the log")
        for row in found.values()
    )
    if replaced != sum(old is not None for old, _ in changes):
        yield _drift(f"Commit {seq} replaced other rows than the tables say.")


def _about(row: Entity | Assertion, problem: str) -> Finding:
    if isinstance(row, Entity):
        return _drift(f"{row.key} {problem}.", row.key)
    return _drift(f"{phrase(row.fact)} {problem}.", row.subject, row.object)._replace(claims=[row])
