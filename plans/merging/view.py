"""The graph that a set of commits makes."""

from collections.abc import Callable, Collection
from functools import cached_property

from plans.merging.claim_rules import resolve_claim
from plans.merging.clash import Loss
from plans.merging.commit import Commit
from plans.merging.entity_rules import resolve_entity
from plans.merging.history import Claim, History, Log, Write
from plans.model import Assertion, Entity, Fact
from plans.overlay import Overlay


def history_of(log: Log) -> History:
    return History(log, lambda history, commit: View(history, commit.saw))


class View:
    """A Snapshot whose rows are worked out when they are asked for."""

    def __init__(self, history: History, has: Callable[[Commit], bool] = lambda _: True) -> None:
        self.history, self.has = history, has
        self._entities: dict[str, tuple[Entity | None, dict[str, list[Loss]]]] = {}
        self._reviewed: dict[Fact, dict[Commit, list[Claim]]] = {}

    def within(self, has: Callable[[Commit], bool]) -> "View":
        return View(self.history, lambda commit: self.has(commit) and has(commit))

    def unaware_of(self, *commits: Commit) -> "View":
        """Leave out each commit that is, or had seen, all of these."""
        return self.within(lambda commit: not all(map(commit.has, commits)))

    @cached_property
    def state(self) -> Overlay:
        return Overlay(self)

    def entity_writes(self, key: str) -> list[Write[Entity]]:
        return self.history.writes(key, filter(self.has, self.history.entity_writers(key)))

    def claim_writes(self, claim: Claim) -> list[Write[Assertion]]:
        subject, predicate, target, _ = claim.fact
        writers = self.history.claim_writers(subject, predicate, target)[claim]
        return self.history.writes(claim, filter(self.has, writers))

    def reviews_of_entity(self, key: str) -> list[Commit]:
        """Return the reviewed commits that wrote an entity."""
        writers = self.history.entity_writers(key)
        reviewed = (commit for commit in writers if commit.is_reviewed and self.has(commit))
        return [commit for commit in reviewed if self.history.contents(commit).part(key)]

    def reviews_of_fact(self, fact: Fact) -> dict[Commit, list[Claim]]:
        """Return the reviewed commits that may have written a fact, under any key of its ends."""
        if fact not in self._reviewed:
            found = self._reviewed[fact] = {}
            for claim, writers in self.related(fact, any_object=False).items():
                for commit in writers:
                    if commit.is_reviewed and self.has(commit):
                        found.setdefault(commit, []).append(claim)
        return self._reviewed[fact]

    def related(self, fact: Fact, *, any_object: bool) -> dict[Claim, list[Commit]]:
        """Return the claims, with their writers, that merges may make the same fact or slot."""
        history = self.history
        objects = history.family(fact.object)
        target = None if any_object or len(objects) > 1 else fact.object
        return {
            claim: writers
            for subject in sorted(history.family(fact.subject))
            for claim, writers in history.claim_writers(subject, fact.predicate, target).items()
            if claim.fact.environment == fact.environment
            and (any_object or claim.fact.object in objects)
        }

    def resolved_entity(self, key: str) -> tuple[Entity | None, dict[str, list[Loss]]]:
        """Return an entity, and what lost in each of its fields."""
        if key not in self._entities:
            self._entities[key] = resolve_entity(self, key)
        return self._entities[key]

    def entities(self, keys: Collection[str]) -> list[Entity]:
        return [entity for entity, _ in map(self.resolved_entity, keys) if entity]

    def merged_into(self, keys: Collection[str]) -> list[Entity]:
        relatives = {other for key in keys for other in self.history.family(key) - {key}}
        return [one for one in self.entities(sorted(relatives)) if one.merged_into in keys]

    def assertions(
        self, subject: str | None, predicate: str | None, object: str | None
    ) -> list[Assertion]:
        claims = self.history.claim_writers(subject, predicate, object)
        return [row for row, _ in (resolve_claim(self, claim) for claim in claims) if row]

    def spelled_like(self, keys: Collection[str]) -> list[str]:
        return []

    def near_keys(self, key: str) -> list[str]:
        return []
