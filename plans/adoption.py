"""Check whether a commit from another clone fits this graph."""

from collections.abc import Iterator

from ontology.vocabulary import Ontology
from plans.batch import IDENTITY, TIMES, Effects, MutationBatch, check_effects, find
from plans.entry import batch_of, replay
from plans.model import RETRACTED, Assertion, Entity, Json, Snapshot, phrase, same
from plans.overlay import Overlay
from plans.preconditions import Clash, assertion_clashes, entity_clashes, excerpt
from plans.recheck import risen, unshown_content
from plans.risk import RiskReason, Surroundings, rate
from plans.singletons import new_rivals, slot_of, strong_rivals

_UNCOMPARED = (*IDENTITY, *TIMES, "stated_by", "status", "op_index")


def unreviewed_risks(body: Json, snapshot: Snapshot) -> list[RiskReason]:
    """Why a commit that is recorded as low risk would need review on this graph."""
    if body["risk"] != "low":
        return []
    return rate(batch_of(body), Overlay(snapshot), body["at"], Surroundings())


def rehearse_entry(
    body: Json, snapshot: Snapshot, seen: Snapshot, ontology: Ontology
) -> tuple[Effects, list[Clash]]:
    """What the entry would do here, and where it clashes with what is here.

    `seen` is the graph as the entry had seen it. It is `snapshot` itself if it had seen all.
    """
    batch, before, state = batch_of(body), body["before"], Overlay(snapshot)
    state.load(batch.keys())
    found = [
        *entity_clashes(batch, before, state, strict=True),
        *_claim_clashes(batch, body, state),
    ]
    found += _key_clashes(batch, body, state)
    if seen is not snapshot and not found:
        found += _review_clashes(body, state, seen)
    if found:
        return Effects([], [], []), list(dict.fromkeys(found))
    effects = replay(body, state)
    check_effects(effects, state)
    after = Overlay(state)
    after.put(effects.entities, effects.assertions)
    return effects, list(dict.fromkeys(_broken_rules(effects, state, after, ontology)))


def _review_clashes(body: Json, state: Overlay, seen: Snapshot) -> Iterator[Clash]:
    """Where the entry would undo a review that it had not seen, or approve what it had not shown."""
    if body["risk"] != "low":
        yield from unshown_content(
            batch_of(body), body["before"], state, body["at"], can_apply=True
        )
    at_home = set(unreviewed_risks(body, seen))
    for risk in unreviewed_risks(body, state):
        if risk not in at_home:
            yield risen(risk, "low")


def _claim_clashes(batch: MutationBatch, body: Json, state: Overlay) -> Iterator[Clash]:
    def is_agreed(edge: Json) -> bool:
        return (
            edge["status"] == RETRACTED
            and (row := find(state, edge)) is not None
            and row.status == RETRACTED
        )

    open_ = batch._replace(
        invalidations=[edge for edge in batch.invalidations if not is_agreed(edge)]
    )
    yield from assertion_clashes(open_, body["before"], state, body["at"])
    for edge in batch.edge_upserts:
        if (was := body["before"]["assertions"].get(edge["id"])) and (row := find(state, edge)):
            for name in edge.keys() - _UNCOMPARED:
                expected, found = getattr(Assertion(**was), name), getattr(row, name)
                if not same(found, expected) and not same(found, edge[name]):
                    yield Clash(
                        f"The {name} of {phrase(row.fact)}",
                        excerpt(expected),
                        excerpt(found),
                        row.subject,
                    )


def _key_clashes(batch: MutationBatch, body: Json, state: Overlay) -> Iterator[Clash]:
    for loser, winner in body["redirects"].items():
        if winner not in state.chain(loser):
            yield Clash(loser, f"a redirect to {winner}", "none", loser)
    made = {upsert["key"] for upsert in batch.entity_upserts}
    needed = batch.keys() | {
        upsert["merged_into"] for upsert in batch.entity_upserts if upsert.get("merged_into")
    }
    for key in sorted(needed - made):
        if state.entity(key) is None:
            yield Clash(key, "an entity", "none", key)
    for upsert in batch.entity_upserts:
        key, entity = upsert["key"], state.entity(upsert["key"])
        was = body["before"]["entities"].get(key, {}).get("merged_into")
        if (
            entity
            and "merged_into" in upsert
            and entity.merged_into not in (was, upsert["merged_into"])
        ):
            yield Clash(f"The redirect of {key}", excerpt(was), excerpt(entity.merged_into), key)


def _broken_rules(
    effects: Effects, before: Overlay, after: Overlay, ontology: Ontology
) -> Iterator[Clash]:
    singletons = [row.name for row in ontology.predicates.values() if row.singleton]
    for old, row in effects.assertions:
        if row.status == RETRACTED:
            continue
        for key in row.fact.ends:
            if (entity := after.entity(after.canonical(key))) and entity.retracted:
                yield Clash(entity.key, "an entity in use", "it retracted", key)
        if row.predicate in singletons:
            yield from (_taken(row, rival) for rival in new_rivals(old, row, after))
    for was, entity in effects.entities:
        if entity.retracted:
            left = [row for row in after.touching(entity.key) if row.status != RETRACTED]
            yield from (
                Clash(entity.key, "no other claims", phrase(row.fact), entity.key)
                for row in left[:5]
            )
        if entity.merged_into and not (was and was.merged_into):
            yield from _merge_clashes(entity, before, after, singletons)


def _merge_clashes(
    loser: Entity, before: Overlay, after: Overlay, singletons: list[str]
) -> Iterator[Clash]:
    winner = before.entity(before.canonical(loser.merged_into or ""))
    if winner and (winner.key == loser.key or winner.retracted):
        yield Clash(
            loser.merged_into or "", "an entity of its own", "it merged or retracted", loser.key
        )
        return
    own = before.names(loser.key)
    for predicate in singletons:
        for row in after.about(loser.key, predicate, None):
            others = [
                other for other in slot_of(row, after).rows(after) if other.subject not in own
            ]
            yield from (
                _taken(row, rival) for rival in strong_rivals(row, others, loser.merged_at or "")
            )


def _taken(row: Assertion, rival: Assertion) -> Clash:
    return Clash(
        f"{row.subject} {row.predicate}", f"room for {row.object}", rival.object, row.subject
    )
