"""The tables as they were known at one log entry."""

import json
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ontology.keys import skeleton
from plans.issues import near
from plans.model import RETRACTED, Assertion, Entity, Fact
from workbench.store.store import Store

if TYPE_CHECKING:
    from workbench.store.read_ahead import ReadAhead

ENTITY_COLUMNS = ", ".join(Entity._fields)
CLAIM_COLUMNS = ", ".join(Assertion._fields)
INDEX_SEQ = 1  # the index has no log: all its rows are known from this one entry
_NEAR_CANDIDATES = 20_000
_MANY_KEYS = 100  # for more, it pays to ask first whether anything was ever merged
_PREDICATE = Assertion._fields.index("predicate")


def entity_of(row: Sequence[Any]) -> Entity:
    *plain, retracted, properties, approved = row
    properties = {} if properties == "{}" else json.loads(properties)
    approved = tuple(json.loads(approved)) if approved else ()
    return Entity._make((*plain, bool(retracted), properties, approved))


def assertion_of(row: Sequence[Any]) -> Assertion:
    evidence = () if row[-2] == "[]" else json.loads(row[-2])
    return Assertion._make((*row[:-2], evidence, {} if row[-1] == "{}" else json.loads(row[-1])))


class StoreSnapshot:
    def __init__(self, store: Store, seq: int) -> None:
        self.store = store
        self.seq = seq
        # The plus signs keep the planner off the index by commit, which would scan the pot.
        self.known = f"pot = ? AND +known_from <= {seq:d} AND +known_to > {seq:d}"
        self._keys_by_prefix: dict[str, list[str]] = {}
        self._ahead: dict[str, ReadAhead] = {}
        if store.db.is_remote:
            from workbench.store import read_ahead

            for end in ("subject", "object"):
                self._ahead[end] = read_ahead.ReadAhead(store, self.known, CLAIM_COLUMNS, end)

    def _entities(self, column: str, values: Collection[str]) -> list[Entity]:
        sql = f"SELECT {ENTITY_COLUMNS} FROM entities WHERE {self.known} AND {column} IN"
        return [entity_of(row) for row in self.store.among(sql, values)]

    def entities(self, keys: Collection[str]) -> list[Entity]:
        for ahead in self._ahead.values():
            ahead.expect(keys)
        return self._entities("key", keys)

    def merged_into(self, keys: Collection[str]) -> list[Entity]:
        if len(keys) > _MANY_KEYS and not self._has_merges:
            return []
        return self._entities("merged_into IS NOT NULL AND merged_into", keys)

    @cached_property
    def _has_merges(self) -> bool:
        sql = f"SELECT 1 FROM entities WHERE {self.known} AND merged_into > '' LIMIT 1"
        return bool(self.store.rows(sql))

    @cached_property
    def merged_keys(self) -> set[str]:
        sql = f"SELECT key FROM entities WHERE {self.known} AND merged_into > ''"
        return {key for (key,) in self.store.rows(sql)}

    def spelled_like(self, keys: Collection[str]) -> list[str]:
        sql = (
            f"SELECT key FROM entities WHERE {self.known}"
            " AND retracted = 0 AND merged_into IS NULL AND skeleton IN"
        )
        return sorted(key for (key,) in self.store.among(sql, set(map(skeleton, keys))))

    def assertions(
        self, subject: str | None, predicate: str | None, object: str | None
    ) -> list[Assertion]:
        if self._ahead and (found := self._fetched(subject, predicate, object)) is not None:
            return found
        sql, values = f"SELECT {CLAIM_COLUMNS} FROM claims WHERE {self.known}", []
        for column, value in (("subject", subject), ("predicate", predicate), ("object", object)):
            if value is not None:
                sql += f" AND {column} = ?"
                values.append(value)
        return [assertion_of(row) for row in self.store.rows(sql, *values)]

    def _fetched(
        self, subject: str | None, predicate: str | None, object: str | None
    ) -> list[Assertion] | None:
        """The same from what was read ahead, unless only hubs are named."""
        for end, key, other in (("subject", subject, object), ("object", object, subject)):
            if key is None:
                continue
            ahead = self._ahead[end]
            rows = ahead.rows(key) if other is None else ahead.rows_between(key, other)
            if rows is not None:
                return [assertion_of(row) for row in rows if predicate in (None, row[_PREDICATE])]
        return None

    def with_claim_key(self, claim_key: str) -> list[Assertion]:
        sql = f"SELECT {CLAIM_COLUMNS} FROM claims WHERE {self.known} AND claim_key = ?"
        return list(map(assertion_of, self.store.rows(sql, claim_key)))

    def near_keys(self, key: str) -> list[str]:
        prefix, colon, _ = key.partition(":")
        start = f"{prefix}:" if colon else ""
        if start not in self._keys_by_prefix:
            sql = (
                f"SELECT key FROM entities WHERE {self.known} AND retracted = 0"
                f" AND key > ? AND key < ? LIMIT {_NEAR_CANDIDATES}"
            )
            rows = self.store.rows(sql, start, f"{prefix};" if colon else "~")
            self._keys_by_prefix[start] = [one for (one,) in rows]
        bodies = {one.removeprefix(start): one for one in self._keys_by_prefix[start] if one != key}
        matches = [bodies[body] for body in near(key.removeprefix(start), bodies, cutoff=60)]
        return [one for one in dict.fromkeys(self.spelled_like([key]) + matches) if one != key][:3]

    def live(self, at: str) -> tuple[str, tuple[str, str]]:
        """The condition for claims that hold at a time, and its parameters after the pot."""
        return (
            f"{self.known} AND status <> '{RETRACTED}' AND valid_from <= ?"
            " AND (valid_until IS NULL OR valid_until > ?)"
        ), (at, at)

    def links(
        self,
        end: str,
        keys: Collection[str],
        at: str,
        most: int | None = None,
        predicates: Collection[str] = (),
    ) -> list[Fact]:
        """The live claims whose `end`, subject or object, is one of the keys."""
        live, times = self.live(at)
        values = *times, *predicates
        if predicates:
            live += f" AND predicate IN ({','.join('?' * len(predicates))})"
        sql = f"SELECT {', '.join(Fact._fields)} FROM claims WHERE {live} AND {end}"
        if most is None:
            return list(map(Fact._make, self.store.among(f"{sql} IN", keys, *values)))
        sql += f" = ? LIMIT {most:d}"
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
                found += map(Fact._make, self.store.rows(sql, *values, key))
        return found

    def by_num(self, sql: str) -> str:
        """A statement that finds or orders rows by `num`. SQLite would rather read the whole pot."""
        return sql if self.store.db.is_remote else sql.replace("pot = ?", "+pot = ?", 1)

    def claims_numbered(self, nums: Collection[int]) -> dict[int, Assertion]:
        sql = self.by_num(f"SELECT num, {CLAIM_COLUMNS} FROM claims WHERE {self.known} AND num IN")
        return {row[0]: assertion_of(row[1:]) for row in self.store.among(sql, nums)}

    def written(self) -> tuple[list[Entity], list[Assertion]]:
        """The rows that this snapshot's last commit wrote."""
        where = "WHERE pot = ? AND known_from = ? ORDER BY num"
        entities = self.store.rows(f"SELECT {ENTITY_COLUMNS} FROM entities {where}", self.seq)
        claims = self.store.rows(f"SELECT {CLAIM_COLUMNS} FROM claims {where}", self.seq)
        return list(map(entity_of, entities)), list(map(assertion_of, claims))

    def live_claims(self, at: str, condition: str, *values: object) -> list[Assertion]:
        live, times = self.live(at)
        sql = f"SELECT {CLAIM_COLUMNS} FROM claims WHERE {live} AND {condition}"
        return list(map(assertion_of, self.store.rows(sql, *times, *values)))

    def indexed_words(self, table: str, column: str) -> dict[str, str]:
        """What the text index holds for the rows that this snapshot's last commit wrote."""
        sql = (
            f"SELECT t.{column}, w.words FROM {table} t JOIN {table}_words w ON w.rowid = t.num"
            " WHERE t.pot = ? AND t.known_from = ?"
        )
        return dict(self.store.rows(sql, self.seq))
