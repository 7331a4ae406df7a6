"""What a commit does to the rows of a store that holds the commits before it."""

from collections.abc import Iterator

from plans.approved import RULE_PREFIXES
from plans.batch import BadBatch, Effects, MutationBatch, fact_of, find
from plans.entry import batch_of, replay
from plans.merging.claim_rules import resolve_claim
from plans.merging.commit import Commit, Contents
from plans.merging.history import Claim, History
from plans.merging.view import View
from plans.model import STATED, Assertion, Entity, Json, differing
from plans.overlay import Overlay


def effects_here(
    history: History, commit: Commit, body: Json, home: tuple[Effects, Overlay] | None = None
) -> Effects:
    """Return the row versions that a commit adds to the store.

    `home` is what `effects_at_home` gave, if the caller has asked it already.
    """
    batch = batch_of(body)
    if commit.saw_all:
        effects, state = home or effects_at_home(history, commit, body)
        if commit.format > 1 or _is_plain(batch, effects, state):
            return with_unchanged_rows(effects, batch, state)
    history.append(commit, body)
    state = Overlay(history.log.state_after(commit.seq - 1))
    view, contents = View(history), history.contents(commit)
    keys = sorted({other for key in _entity_keys(batch) for other in history.family(key)})
    state.load(batch.keys().union(keys))
    entities = [(state.entity(new.key), new) for new in view.entities(keys)]
    assertions = []
    for claim in sorted(_affected_claims(view, commit, contents)):
        subject, predicate, target, _ = claim.fact
        new, _ = resolve_claim(view, claim)
        if new:
            assertions.append((state.assertion(claim.id, subject, predicate, target), new))
    changed = Effects(
        [(old, new) for old, new in entities if differing(new, old)],
        [(old, new) for old, new in assertions if differing(new, old)],
        [],
    )
    return with_unchanged_rows(changed, batch, state)


def effects_at_home(history: History, commit: Commit, body: Json) -> tuple[Effects, Overlay]:
    """Return what a commit did where it was made, and the graph that it had seen there."""
    if commit.saw_all:
        seen = Overlay(history.log.state_after(commit.seq - 1))
    else:
        history.append(commit, body)
        seen = history.seen_by(commit)
    return replay(body, seen), seen


def with_unchanged_rows(effects: Effects, batch: MutationBatch, state: Overlay) -> Effects:
    """Add a version for each row that a batch names but leaves as it is.

    The versions of a row tell which commits wrote it, and a write that changes nothing in this
    store may matter once other commits have arrived.
    """
    entities: list[tuple[Entity | None, Entity]] = list(effects.entities)
    for key in sorted(_entity_keys(batch).difference(new.key for _, new in entities)):
        if entity := state.entity(key):
            entities.append((entity, entity))
    assertions: list[tuple[Assertion | None, Assertion]] = list(effects.assertions)
    written = {new.id for _, new in assertions}
    for edge in batch.edges():
        if edge["id"] not in written:
            if (row := find(state, edge)) is None:
                raise BadBatch(f"it names the assertion {edge['id']}, which is not there")
            written.add(row.id)
            assertions.append((row, row))
    return effects._replace(entities=entities, assertions=assertions)


def _entity_keys(batch: MutationBatch) -> set[str]:
    return {item["key"] for item in (*batch.entity_upserts, *batch.entity_approvals)}


def _is_plain(batch: MutationBatch, effects: Effects, state: Overlay) -> bool:
    """Whether a commit of format 1 fits the older ones, which its author may not have seen."""
    if batch.merges() or any(old and old.clashes for old, _ in effects.entities):
        return False
    made = {new.key: new for _, new in effects.entities}
    for old, new in effects.assertions:
        ends = (made.get(key) or state.entity(key) for key in new.fact.ends)
        if (old and old.clash) or (
            new.status == STATED and any(end and end.retracted for end in ends)
        ):
            return False
    return True


def _affected_claims(view: View, commit: Commit, contents: Contents) -> set[Claim]:
    """Return the claims that the rules may decide differently now that this commit is there."""
    claims = {Claim(edge["id"], fact_of(edge)) for edge in contents.batch.edges()}
    if commit.is_reviewed:
        for fact in {claim.fact for claim in claims}:
            claims.update(view.related(fact, any_object=False))
    claims.update(_claims_of_reshaped(view.history, commit, contents))
    for fact in {claim.fact for claim in claims if claim.fact.predicate in contents.singletons}:
        claims.update(view.related(fact, any_object=True))
    return claims


def _claims_of_reshaped(history: History, commit: Commit, contents: Contents) -> Iterator[Claim]:
    """Yield the claims of each entity that a commit retracts, restores, merges or approves."""
    keys: set[str] = set()
    for key in _entity_keys(contents.batch):
        is_approval = commit.is_reviewed and key.startswith(RULE_PREFIXES)
        if is_approval or not {"retracted", "merged_into"}.isdisjoint(contents.upsert(key)):
            keys |= history.family(key)
    for key in keys:
        yield from history.claim_writers(key, None, None)
        yield from history.claim_writers(None, None, key)
