"""Deciding an assertion: first from its own writes, then against what they had not seen."""

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

from ontology.predicates import PLACE_PREDICATES
from ontology.truth import TRUTH_CLASSES
from plans.approved import RULE_PREFIXES, is_covered
from plans.batch import invalidated
from plans.merging.clash import SIDE_WIDTH, Loss, mark_of
from plans.merging.commit import Commit, latest
from plans.merging.entity_rules import retraction_loss, unseen_retractions
from plans.merging.history import Claim, Write, commit_of
from plans.mismatch import excerpt
from plans.model import (
    ENDED,
    RETRACTED,
    STATED,
    Assertion,
    Fact,
    Json,
    changed_content,
    phrase,
    same,
)
from plans.preconditions import describe_standing
from plans.times import COMMIT, FOREVER

if TYPE_CHECKING:
    from plans.merging.view import View

_WINDOW = ("valid_from", "valid_until", "status", "reason")
# The fields of a group are decided together.
_GROUPS = (
    _WINDOW, ("truth",), ("confidence",), ("description",), ("subgraph",), ("evidence",),
    ("extra",), ("observed_at", "stated_by"), ("approved_by",),
)  # fmt: skip


def resolve_claim(view: "View", claim: Claim) -> tuple[Assertion | None, list[Loss]]:
    """Return an assertion, and what lost in it."""
    writes = view.claim_writes(claim)
    if not writes:
        return None, []
    outcome = _Outcome(view, writes)
    for head in outcome.heads:
        outcome.apply_rule_reviews(head)
        outcome.apply_slot_rivals(head)
    return outcome.row._replace(clash=mark_of(outcome.losses)), outcome.losses


def _values(row: Assertion, names: tuple[str, ...]) -> Json:
    return {name: getattr(row, name) for name in names}


def _is_strong(row: Assertion) -> bool:
    return row.status != RETRACTED and TRUTH_CLASSES[row.truth].displaces


class _Outcome:
    """An assertion as its own writes and concurrent retractions or endings leave it."""

    def __init__(self, view: "View", writes: list[Write[Assertion]]) -> None:
        self.view, self.contents = view, view.history.contents
        self.heads = latest(writes, commit_of)
        self.row = self.heads[0].after
        self.losses: list[Loss] = []
        if len(self.heads) > 1:
            self._join(writes)
        for head in self.heads:
            self._apply_closings(head)
            self._apply_entity_retractions(head)

    # Its own writes

    def _join(self, writes: list[Write[Assertion]]) -> None:
        """Take each group of fields from the greatest write that changed it."""
        lost: dict[tuple[Commit, Commit], Json] = {}
        for group in _GROUPS:
            writers = [write for write in writes if self._writes_group(write, group)]
            winner, *others = latest(writers, commit_of)
            self.row = self.row._replace(**self._last_values(winner, group))
            for other in others:
                # `_apply_closings` reports what lost to a retraction or an ending.
                if group != _WINDOW or not (self._closes(winner) or self._closes(other)):
                    fields = lost.setdefault((winner.commit, other.commit), {})
                    fields |= self._last_values(other, group)
        for (won, loser), fields in lost.items():
            wanted = self.row._replace(**fields)
            if names := tuple(changed_content(self.row, wanted)):
                kept, other_way = (_describe(row, names) for row in (self.row, wanted))
                self.losses.append(
                    Loss(phrase(wanted.fact), won, loser, kept, other_way, claims=[wanted])
                )

    def _writes_group(self, write: Write[Assertion], group: tuple[str, ...]) -> bool:
        commit, before, after = write
        if before is None or before.clash:
            return True
        # A claim is approved whole.
        is_stated = bool(self.contents(commit).upsert(after.id))
        if commit.is_reviewed and (is_stated or after.approved_by != before.approved_by):
            return True
        return not same(_values(before, group), _values(after, group))

    def _last_values(self, write: Write[Assertion], group: tuple[str, ...]) -> Json:
        """Return a group's values as the latest write that follows from this one had them."""
        last = next((head for head in self.heads if head.commit.has(write.commit)), write)
        return _values(last.after, group)

    def _closes(self, write: Write[Assertion]) -> bool:
        return self.contents(write.commit).closing(write.after.id) is not None

    # What they had not seen

    def _close(self, head: Write[Assertion], by: Commit, closing: Json) -> Loss | None:
        """End or retract the row, and return the loss if that goes against what `head` said."""

        def is_shortened(row: Assertion) -> bool:
            if closing["status"] == RETRACTED:
                return row.status != RETRACTED
            return row.overlaps(by.at if closing["at"] == COMMIT else closing["at"], FOREVER)

        wanted = self.row._replace(**_values(head.after, _WINDOW))
        if is_shortened(self.row):
            self.row = invalidated(self.row, closing, by.at)
        if self._closes(head) or not is_shortened(wanted):
            return None
        kept = "retracted" if closing["status"] == RETRACTED else "ended"
        return Loss(phrase(wanted.fact), by, head.commit, kept, "it holds", claims=[wanted])

    def _apply_closings(self, head: Write[Assertion]) -> None:
        """A retraction or ending covers every claim of its fact that had not seen it."""
        own = self.row.fact
        unseen = filter(head.commit.is_concurrent, self.view.reviews_of_fact(own))
        for commit in sorted(unseen, key=lambda one: one.rank):
            for fact, closing in self._closings(commit):
                if fact != own:
                    canonical = self.view.unaware_of(head.commit, commit).state.canonical
                    if list(map(canonical, fact.ends)) != list(map(canonical, own.ends)):
                        continue
                if self._is_undone(commit, fact, head.commit):
                    continue
                if loss := self._close(head, commit, closing):
                    self.losses.append(loss)

    def _closings(self, commit: Commit) -> list[tuple[Fact, Json]]:
        """Return how a commit closes the facts that merges may make this one."""
        family, own = self.view.history.family, self.row.fact
        closings = self.contents(commit).closings
        facts = (
            own._replace(subject=subject, object=target)
            for subject, target in product(sorted(family(own.subject)), sorted(family(own.object)))
        )
        return [(fact, closings[fact]) for fact in facts if fact in closings]

    def _is_undone(self, closer: Commit, fact: Fact, head: Commit) -> bool:
        """Whether a review that had seen a closing, but not `head`, states the fact again."""
        return any(
            write.commit == commit and write.after.status == STATED and write.after.end == FOREVER
            for commit, claims in self.view.reviews_of_fact(self.row.fact).items()
            if commit.saw(closer) and not commit.has(head)
            for claim in claims
            if claim.fact == fact and self.contents(commit).upsert(claim.id)
            for write in self.view.claim_writes(claim)
        )

    def _apply_entity_retractions(self, head: Write[Assertion]) -> None:
        for end in dict.fromkeys(self.row.fact.ends):
            for key, retraction in self._retractions_of(end, head):
                reason = self.contents(retraction).upsert(key).get("reason")
                if loss := self._close(head, retraction, {"status": RETRACTED, "reason": reason}):
                    of_entity = retraction_loss(key, retraction, head.commit)
                    self.losses.append(of_entity._replace(claims=loss.claims))

    def _retractions_of(self, end: str, head: Write[Assertion]) -> Iterator[tuple[str, Commit]]:
        view, commit = self.view, head.commit
        for key in sorted(view.history.family(end)):
            for retraction in unseen_retractions(view, key, commit):
                if key == end or key in view.unaware_of(commit, retraction).state.chain(end):
                    yield key, retraction
        if commit.format == 1 and head.after.status == STATED:
            # It counts as having seen all older commits, but its author may not have.
            older = view.within(commit.has).entity_writes(end)
            if older and older[-1].after.retracted:
                turns = (one for one in older if not (one.before and one.before.retracted))
                yield end, list(turns)[-1].commit

    def apply_rule_reviews(self, head: Write[Assertion]) -> None:
        """A rule is approved with its places, so one that was added beside its review loses."""
        row, view = self.row, self.view
        is_place = row.predicate in PLACE_PREDICATES and row.subject.startswith(RULE_PREFIXES)
        if not is_place or row.approved_by or head.commit.is_reviewed:
            return
        reviews = filter(head.commit.is_concurrent, view.reviews_of_entity(row.subject))
        for review in sorted(reviews, key=lambda commit: commit.rank):
            stated = view.within(review.has).state.claims_of(row.fact)
            if self.row.overlaps(review.at, FOREVER) and not is_covered(
                self.row, (one for one in stated if one.approved_by), review.at
            ):
                reason = f"{row.subject} was approved without this place."
                if loss := self._close(head, review, {"status": RETRACTED, "reason": reason}):
                    self.losses.append(loss._replace(kept="the rule is approved without it"))

    def apply_slot_rivals(self, head: Write[Assertion]) -> None:
        """Of two strong values of a singleton, the lesser ends where the greater starts."""
        fact = self.row.fact

        def declares(commit: Commit) -> bool:
            return fact.predicate in self.contents(commit).singletons

        if not (_is_strong(self.row) and declares(head.commit)):
            return
        view = self.view.within(declares)
        for rival, commit in self._rivals(view, head.commit):
            canonical = view.unaware_of(head.commit, commit).state.canonical
            is_rival = (
                canonical(rival.subject) == canonical(fact.subject)
                and canonical(rival.object) != canonical(fact.object)
                and rival.overlaps(self.row.valid_from, self.row.end)
            )
            own = bool(self.row.approved_by), head.commit.at, head.commit.id
            if not is_rival or (bool(rival.approved_by), commit.at, commit.id) < own:
                continue
            start = self.row.valid_from
            if loss := self._close(head, commit, _displacement(rival.object, rival.valid_from)):
                displaced = invalidated(rival, _displacement(fact.object, start), start)
                thing = f"the {fact.predicate} of {fact.subject}"
                claims = [*loss.claims, displaced]
                self.losses.append(
                    loss._replace(thing=thing, kept=rival.object, lost=fact.object, claims=claims)
                )

    def _rivals(self, view: "View", head: Commit) -> Iterator[tuple[Assertion, Commit]]:
        """Yield the slot's other strong claims, each with a last writer concurrent with `head`."""
        unaware = view.unaware_of(head)
        for claim, writers in view.related(self.row.fact, any_object=True).items():
            is_other = claim.fact.object != self.row.object
            may_be_unseen = is_other and any(map(head.is_concurrent, writers))
            if may_be_unseen and (writes := unaware.claim_writes(claim)):
                other = _Outcome(unaware, writes)
                unseen = [one.commit for one in other.heads if one.commit.is_concurrent(head)]
                if unseen and _is_strong(other.row):
                    yield other.row, unseen[0]


def _displacement(successor: str, at: str) -> Json:
    return {"status": ENDED, "at": at, "reason": f"Displaced by {successor}."}


def _describe(row: Assertion, names: tuple[str, ...]) -> str:
    parts = []
    for name in names:
        if name == "evidence":
            parts.append("evidence " + ", ".join(item["source_ref"] for item in row.evidence))
        elif name in ("valid_from", "valid_until", "status"):
            parts.append(describe_standing(row))
        else:
            parts.append(f"{name} {excerpt(getattr(row, name), SIDE_WIDTH)}")
    return "; ".join(dict.fromkeys(parts))
