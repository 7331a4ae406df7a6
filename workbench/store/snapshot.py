"""The tables as they were known at one log entry."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ontology.keys import skeleton
from plans.issues import near
from plans.model import RETRACTED, Assertion, Entity, Fact
from workbench.store.query import CLAIM_COLUMNS, Query, Row, assertion_of, layout
from workbench.store.store import Store

if TYPE_CHECKING:
    from workbench.store.read_ahead import ReadAhead

INDEX_SEQ = 1  # the index has no log: all its rows are known from this one entry
_NEAR_CANDIDATES = 20_000
_MANY_KEYS = 100  # for more, it pays to ask first whether anything was ever merged
_HAS_PIN = '%"pin":%'
_PREDICATE = Assertion._fields.index("predicate")


class _Key(NamedTuple):
    key: str


class StoreSnapshot:
    def __init__(self, store: Store, seq: int) -> None:
        self.store = store
        self.seq = seq
        # The plus signs keep the planner off the index by commit, which would scan the pot.
        self.known = f"pot = ? AND +known_from <= {seq:d} AND +known_to > {seq:d}"
        self.entity_rows = Query(store, "entities", self.known)
        self.claim_rows = Query(store, "claims", self.known)
        self.unretracted = self.entity_rows.where("retracted = 0")
        self.live_entities = self.unretracted.where("merged_into IS NULL")
        self._merged = self.entity_rows.where("merged_into > ''")
        self._keys_by_prefix: dict[str, list[str]] = {}
        self._ahead: dict[str, ReadAhead] = {}
        if store.db.is_remote:
            from workbench.store import read_ahead

            for end in ("subject", "object"):
                self._ahead[end] = read_ahead.ReadAhead(store, self.known, CLAIM_COLUMNS, end)

    def entities(self, keys: Collection[str]) -> list[Entity]:
        for ahead in self._ahead.values():
            ahead.expect(keys)
        return self.entity_rows.among(Entity, "key", keys)

    def merged_into(self, keys: Collection[str]) -> list[Entity]:
        if len(keys) > _MANY_KEYS and not self._has_merges:
            return []
        return self.entity_rows.where("merged_into IS NOT NULL").among(Entity, "merged_into", keys)

    @cached_property
    def _has_merges(self) -> bool:
        return bool(self._merged.column("key", 1))

    @cached_property
    def merged_keys(self) -> set[str]:
        return set(self._merged.column("key"))

    def spelled_like(self, keys: Collection[str]) -> list[str]:
        found = self.live_entities.among(_Key, "skeleton", set(map(skeleton, keys)))
        return sorted(row.key for row in found)

    def assertions(
        self, subject: str | None, predicate: str | None, object: str | None
    ) -> list[Assertion]:
        if self._ahead and (found := self._fetched(subject, predicate, object)) is not None:
            return found
        query = self.claim_rows.equal(subject=subject, predicate=predicate, object=object)
        return query.rows(Assertion)

    def _fetched(
        self, subject: str | None, predicate: str | None, object: str | None
    ) -> list[Assertion] | None:
        """Answer `assertions` from what was read ahead, or return None if only hubs are named."""
        for end, key, other in (("subject", subject, object), ("object", object, subject)):
            if key is None:
                continue
            ahead = self._ahead[end]
            rows = ahead.rows(key) if other is None else ahead.rows_between(key, other)
            if rows is not None:
                return [assertion_of(row) for row in rows if predicate in (None, row[_PREDICATE])]
        return None

    def with_claim_key(self, claim_key: str) -> list[Assertion]:
        return self.claim_rows.equal(claim_key=claim_key).rows(Assertion)

    def near_keys(self, key: str) -> list[str]:
        prefix, colon, _ = key.partition(":")
        start = f"{prefix}:" if colon else ""
        if start not in self._keys_by_prefix:
            same_type = self.unretracted.between("key", start, f"{prefix};" if colon else "~")
            self._keys_by_prefix[start] = same_type.column("key", _NEAR_CANDIDATES)
        bodies = {one.removeprefix(start): one for one in self._keys_by_prefix[start] if one != key}
        matches = [bodies[body] for body in near(key.removeprefix(start), bodies, cutoff=60)]
        return [one for one in dict.fromkeys(self.spelled_like([key]) + matches) if one != key][:3]

    def of_type(self, prefix: str) -> Query:
        """Select the unretracted entities whose keys have a prefix."""
        return self.unretracted.between("key", f"{prefix}:", f"{prefix};")

    def unended(self, at: str) -> Query:
        """Select the claims that hold at a time, or will later."""
        condition = f"status <> '{RETRACTED}' AND (valid_until IS NULL OR valid_until > ?)"
        return self.claim_rows.where(condition, at)

    def ended(self, at: str) -> Query:
        """Select the claims that were retracted, or had ended by a time."""
        return self.claim_rows.where(f"(status = '{RETRACTED}' OR valid_until <= ?)", at)

    def live(self, at: str) -> Query:
        """Select the claims that hold at a time."""
        return self.unended(at).where("valid_from <= ?", at)

    @property
    def pinned(self) -> Query:
        """Select the claims that pin some of their evidence."""
        return self.claim_rows.where("evidence LIKE ?", _HAS_PIN)

    def ageing_claims(self, at: str, observed_before: str) -> list[Assertion]:
        """Return the live claims last observed before a time, which may have no watched pin."""
        condition = "observed_at < ? AND (evidence NOT LIKE ? OR evidence LIKE ?)"
        query = self.live(at).where(condition, observed_before, _HAS_PIN, '%"replaced_by":%')
        return query.rows(Assertion)

    def unlinked_keys(self, at: str) -> list[str]:
        """Return the keys of the live entities that no unended claim names."""
        query, claims = self.live_entities, self.unended(at)
        for end in ("subject", "object"):
            condition = f"NOT EXISTS ({claims.sql('1')} AND {end} = entities.key)"
            query = query.where(condition, self.store.pot, *claims.values)
        return query.column("key")

    def links(
        self,
        end: str,
        keys: Collection[str],
        at: str,
        most: int | None = None,
        predicates: Collection[str] = (),
    ) -> list[Fact]:
        """The live claims whose `end`, subject or object, is one of the keys."""
        live = self.live(at).one_of("predicate", predicates)
        if most is None:
            return live.among(Fact, end, keys)
        found: list[Fact] = []
        if ahead := self._ahead.get(end):
            ahead.expect(keys)
        for key in keys:
            if ahead and (rows := ahead.rows(key)) is not None:
                found += [
                    row.fact
                    for row in map(Assertion._make, rows)
                    if row.live(at) and (not predicates or row.predicate in predicates)
                ][:most]
            else:
                found += live.equal(**{end: key}).rows(Fact, most)
        return found

    def written(self) -> tuple[list[Entity], list[Assertion]]:
        """The rows that this snapshot's last commit wrote."""
        entities, claims = (
            Query(self.store, table).equal(known_from=self.seq) for table in ("entities", "claims")
        )
        return entities.rows(Entity, order="num"), claims.rows(Assertion, order="num")

    def written_between(self, shape: type[Row], since: int, until: int) -> Iterator[Row]:
        """Yield this snapshot's entities or claims from the commits after one and up to another."""
        columns, make = layout(shape)
        query = Query(self.store, "entities" if shape is Entity else "claims").where(
            "known_from > ? AND known_from <= ? AND known_to > ?", since, until, self.seq
        )
        return map(make, query.fetch(columns, order="known_from, num"))

    def indexed_words(self, table: str, column: str) -> dict[str, str]:
        """What the text index holds for the rows that this snapshot's last commit wrote."""
        sql = (
            f"SELECT t.{column}, w.words FROM {table} t JOIN {table}_words w ON w.rowid = t.num"
            " WHERE t.pot = ? AND t.known_from = ?"
        )
        return dict(self.store.rows(sql, self.seq))
