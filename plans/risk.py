"""How risky a batch is. This is the only place that decides it.

It looks at the batch and the stored graph, never at the ops, so every route is rated alike: a
proposal, the same plan again at its commit, and a commit that comes in from another clone.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from ontology import keys
from ontology.predicates import PLACE_PREDICATES
from ontology.truth import weaker
from plans.approved import (
    DISMISSAL_PREFIX,
    approved_twin,
    is_approved_rule,
    is_covered,
    is_record,
)
from plans.batch import MutationBatch, fact_of, find, named_fields, stated, upserted
from plans.model import (
    ENDED,
    RETRACTED,
    STATED,
    Assertion,
    Entity,
    Fact,
    Json,
    Snapshot,
    changed_fields,
    is_reviewed_clash,
    is_thin,
    phrase,
)
from plans.overlay import Overlay
from plans.statements import Statements
from plans.times import format_time

Risk = Literal["low", "medium", "high"]
RISKS: tuple[Risk, ...] = ("low", "medium", "high")


class RiskReason(NamedTuple):
    risk: Risk
    reason: str
    op_index: int | None = None
    key: str | None = None  # the entity that it is about
    kind: str | None = None  # such as merge; commits of format 1 have neither key nor kind


class Always(NamedTuple):
    """What `[review] always` lists. Every change to it needs review."""

    prefixes: Collection[str] = ()  # of the keys of the listed types
    predicates: Collection[str] = ()
    has_path: Callable[[str], bool] | None = None


class Surroundings(NamedTuple):
    """What bears on risk from outside the memory. For another clone's commit, neither is known."""

    always: Always = Always()
    derived: Snapshot | None = None  # the index


class _FactHistory(NamedTuple):
    """A summary of the stored assertions of a fact, made once for all its sources."""

    is_retracted: bool = False
    is_live: bool = False
    last_end: str | None = None  # of those that were ended
    approved: Sequence[Assertion] = ()


# With one of these, even an upsert that creates its entity may be risky.
_RISKY_FIELDS = frozenset(("retracted", "merged_into", "patched", "from_state", "description"))
_HIGH_KINDS = ("retract_entity", "merge", "unmerge", "supersede", "displace")  # others are medium
_Reasons = Iterator[tuple[str, str]]  # the kind, and a sentence


def rate(batch: MutationBatch, state: Overlay, now: str, around: Surroundings) -> list[RiskReason]:
    """Return why the batch needs review, the gravest reason first. No reason means low risk."""
    state.load(batch.keys())
    rater = _Rater(batch, state, now, around)
    found = [
        RiskReason(
            risk="high" if kind in _HIGH_KINDS else "medium",
            reason=reason,
            op_index=item.get("op_index"),
            key=item.get("key") or item["subject"],
            kind=kind,
        )
        for items, check in (
            (batch.entity_upserts, rater.entity),
            (batch.invalidations, rater.invalidation),
            (batch.edge_upserts, rater.claim),
            (batch.edge_settlements, rater.settlement),
        )
        for item in items
        for kind, reason in check(item)
    ]
    return sorted(dict.fromkeys(found), key=lambda one: (-RISKS.index(one.risk), one.op_index or 0))


def unreviewed_risks(body: Json, seen: Overlay) -> list[RiskReason]:
    """Return why a logged commit that is recorded as low risk needed review, on what it had seen."""
    if body["risk"] != "low":
        return []
    return rate(MutationBatch(**body["batch"]), seen, body["at"], Surroundings())


def highest(reasons: Iterable[RiskReason]) -> Risk:
    return RISKS[max((RISKS.index(reason.risk) for reason in reasons), default=0)]


class _Rater:
    def __init__(
        self, batch: MutationBatch, state: Overlay, now: str, around: Surroundings
    ) -> None:
        self.state, self.now = state, now
        self.always, self.index = around
        self.has_always = any(self.always)
        self.retracted = {item["key"] for item in batch.entity_upserts if item.get("retracted")}
        # A new event may tell of a person's decision, but it makes none.
        self.events = {
            item["key"]
            for item in batch.entity_upserts
            if item["type"] == "Activity" and "verb" in item.get("properties", ())
        }
        self.claims_lost = Counter(edge.get("with_entity") for edge in batch.invalidations)
        self.histories: dict[Statements, _FactHistory] = {}
        self.approved_rules: dict[str, bool] = {}

    # Entities

    def entity(self, upsert: Json) -> _Reasons:
        key = upsert["key"]
        old = self.state.entity(key)
        may_be_protected = old or self.has_always or key.startswith(("decision:", DISMISSAL_PREFIX))
        if not may_be_protected and _RISKY_FIELDS.isdisjoint(upsert):
            return
        for name in sorted(named_fields(upsert) & old.clashes.keys()) if old else ():
            if old and is_reviewed_clash(old.clashes[name]):
                yield _settling(f"the {name} of {key}")
        if upsert.get("retracted") and not (old and old.retracted and old.clashes):
            lost = self.claims_lost[key]
            yield "retract_entity", f"It retracts the whole entity {key}, with its claims ({lost})."
            return
        new = upserted(old, upsert, self.now)
        changed = changed_fields(old.content if old else {}, new.content)
        yield from self._lifecycle(old or Entity(key, new.type), new, upsert)
        if patched := upsert.get("patched"):
            yield "rewrite", f"It rewrites the {' and '.join(patched)} of {key}."
        elif "description" in changed and self._is_cut_short(old, new):
            yield (
                "shorten_description",
                f"It replaces the description of {key} with a very short one.",
            )
        if changed:
            yield from self._protected_fields(old, key, changed)
        if new is not old and self.has_always and self._is_listed(key):
            yield "always_reviewed", f"It changes {key}, and the config always has that reviewed."

    def _lifecycle(self, old: Entity, new: Entity, upsert: Json) -> _Reasons:
        key = old.key
        if new.merged_into and (new.merged_into, new.merged_at) != (old.merged_into, old.merged_at):
            yield "merge", f"It merges {key} into {new.merged_into}."
        elif old.merged_into and not new.merged_into:
            yield "unmerge", f"It undoes the merge of {key} into {old.merged_into}."
        # Reads never lost what the checkout has, so naming it again undoes no review.
        is_from_checkout = self.index is None or bool(old.retracted and self.index.entities([key]))
        if old.retracted and not new.retracted and (old.content or not is_from_checkout):
            yield "restore", f"It brings back {key}, which was retracted."
        if (left := upsert.get("from_state", old.state)) and new.state != old.state:
            yield "transition", f"It moves {key} from {left} to {new.state}."

    def _is_cut_short(self, old: Entity | None, new: Entity) -> bool:
        if not is_thin(new.description or ""):
            return False
        if old and old.description:
            return True
        # In reads, a description in memory covers that of the checkout.
        return (
            any(one.description for one in self.index.entities([new.key])) if self.index else False
        )

    def _protected_fields(self, old: Entity | None, key: str, changed: list[str]) -> _Reasons:
        if approved := [name for name in changed if old and name in old.approved]:
            yield (
                "change_approved",
                f"It changes the {_listed(approved)} of {key}, which a person approved.",
            )
        added = [name for name in changed if name not in approved]
        if key.startswith(DISMISSAL_PREFIX):
            yield "dismiss", f"It dismisses finding:{key.removeprefix(DISMISSAL_PREFIX)}."
        elif added and (whose := self._protection(key)):
            yield "extend_rule", f"It sets the {_listed(added)} of {key}, {whose}."

    def _protection(self, key: str) -> str | None:
        """Return why additions to a decision or policy need review, or None if they do not."""
        if is_record(key):
            return "which comes from a decision record"
        if key not in self.approved_rules:
            self.approved_rules[key] = is_approved_rule(self.state, key)
        return "which a person approved" if self.approved_rules[key] else None

    def _is_listed(self, key: str) -> bool:
        return key.partition(":")[0] in self.always.prefixes or self._is_on_listed_path(key)

    def _is_on_listed_path(self, key: str) -> bool:
        has_path = self.always.has_path
        is_code = key.startswith(keys.CODE)
        return has_path is not None and is_code and has_path(keys.code_place(key)[0])

    # Claims

    def invalidation(self, edge: Json) -> _Reasons:
        what = phrase(fact_of(edge))
        if "superseded_by" in edge:
            yield "supersede", f"It supersedes {what} with {edge['superseded_by']}."
        elif "displaced_by" in edge:
            yield "displace", f"It displaces {what}."
        elif "with_entity" in edge:
            if edge["with_entity"] not in self.retracted:  # a later op brought the entity back
                yield "retract_entity", f"It retracts every claim of {edge['with_entity']}."
        else:
            yield (
                "close_claim",
                f"It {'retracts' if edge['status'] == RETRACTED else 'ends'} {what}.",
            )

    def settlement(self, edge: Json) -> _Reasons:
        if (row := find(self.state, edge)) and is_reviewed_clash(row.clash):
            yield _settling(phrase(row.fact))

    def claim(self, edge: Json) -> _Reasons:
        subject, predicate = self.state.canonical(edge["subject"]), edge["predicate"]
        is_place = predicate in PLACE_PREDICATES
        # Unless one of these holds, the first claim of a fact is never risky.
        is_sensitive = is_place or self.has_always or edge.get("truth") == "user_decision"
        if not (is_sensitive or self.state.may_have_claims(subject)):
            return
        fact = fact_of(edge)
        target = self.state.canonical(fact.object)
        earlier = self.state.statements(Fact(subject, predicate, target, fact.environment))
        if not (is_sensitive or earlier):
            return
        what = phrase(fact)
        old = earlier.by_id.get(edge["id"]) if earlier else None
        history = self._history(earlier) if earlier else _FactHistory()
        new = stated(old, edge, self.now, "")
        if approved_twin(self.state, edge, self.now):
            yield "change_approved", f"It changes {what}, which a person approved."
        elif new.truth == "user_decision" and (old or not self._is_of_new_event(new)):
            is_reworded = (
                old and old.truth == new.truth and changed_fields(old.content, new.content)
            )
            if is_reworded:
                yield "user_decision", f"It changes {what}, which a person decided."
            elif "truth" in edge:
                yield "user_decision", f"It records {what} as a person's decision."
        if old:
            yield from self._restatement(old, new, what)
            yield from self.settlement(edge)
        yield from self._revival(old, new, history, "valid_from" in edge, what)
        if is_place and (whose := self._protection(subject)) and self._widens(old, new, history):
            yield "extend_rule", f"It adds {target} to the places of {subject}, {whose}."
        if self.has_always and (
            predicate in self.always.predicates
            or self._is_listed(subject)
            or self._is_on_listed_path(target)
        ):
            yield "always_reviewed", f"It states {what}, and the config always has that reviewed."

    def _is_of_new_event(self, row: Assertion) -> bool:
        return (row.object if row.predicate == "PERFORMED" else row.subject) in self.events

    def _history(self, statements: Statements) -> _FactHistory:
        if statements not in self.histories:
            rows = statements.by_id.values()
            self.histories[statements] = _FactHistory(
                is_retracted=all(row.status == RETRACTED for row in rows),
                is_live=any(row.status == STATED and row.live(self.now) for row in rows),
                last_end=max((row.end for row in rows if row.status == ENDED), default=None),
                approved=[row for row in rows if row.approved_by and row.status != RETRACTED],
            )
        return self.histories[statements]

    def _restatement(self, old: Assertion, new: Assertion, what: str) -> _Reasons:
        if new.end < old.end or new.valid_from > old.valid_from:
            yield "shorten_window", f"It shortens the window of {what}."
        elif new.status != old.status or (old.status != STATED and new.reason != old.reason):
            yield "change_status", f"It changes whether or why {what} is closed."
        if weaker(new.truth, old.truth):
            yield "weaken", f"It weakens {what} from {old.truth} to {new.truth}."
        if old.description and not is_thin(old.description) and is_thin(new.description or ""):
            yield (
                "shorten_description",
                f"It replaces the description of {what} with a very short one.",
            )

    def _revival(
        self,
        old: Assertion | None,
        new: Assertion,
        history: _FactHistory,
        is_dated: bool,
        what: str,
    ) -> _Reasons:
        """Flag a closed fact that is stated again, which would bypass the review that closed it."""
        if history.is_retracted:
            yield "restore", f"It states again {what}, which was retracted."
            return
        last_end = history.last_end
        if last_end is None or (old and is_covered(new, [old])):
            return
        if old:
            is_return = (new.valid_from if new.valid_from < old.valid_from else old.end) < last_end
        elif is_dated:
            is_return = new.valid_from < last_end
        else:
            is_return = not history.is_live
        if is_return:
            yield "restore", f"It states again {what}, which was ended at {format_time(last_end)}."

    def _widens(self, old: Assertion | None, new: Assertion, history: _FactHistory) -> bool:
        """Whether a rule would hold at a place or time for which nobody approved it."""
        if (old and is_covered(new, [old])) or is_covered(new, history.approved):
            return False
        if not is_record(new.subject):
            return True
        if self.index is None:
            return False  # what the record said in another clone's checkout is not known here
        in_record = self.index.assertions(new.subject, new.predicate, new.object)
        return bool(new.environment) or not is_covered(new, in_record)


def _settling(what: str) -> tuple[str, str]:
    return "settle_clash", f"It settles a clash over {what}, of which a person approved a side."


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 5:,} more fields" if len(names) > 5 else ""
    return " and ".join(name[:80] for name in names[:5]) + more
