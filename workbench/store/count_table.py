"""Running counts of a pot's entities and claims, which the door keeps so that `status` scans nothing.

How many claims are live depends on the time. So a row says by how much a count drops at a moment,
and the count at any time is the sum of the drops still to come. A claim's window adds 1 at its end
and -1 at its start. What never ends, such as an entity, drops at FOREVER.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from plans.batch import Effects
from plans.model import RETRACTED, STATED, Assertion, Entity
from plans.times import FOREVER
from workbench.store.query import Query
from workbench.store.schema import OPEN
from workbench.store.store import Store

Drops = Counter[tuple[str, str]]  # by moment and name
# Every other name is a predicate's, and counts its live claim keys.
_ENTITIES, _INVALIDATED = "(entities)", "(invalidated)"


class _Window(NamedTuple):
    claim_key: str
    id: str
    predicate: str
    status: str
    valid_from: str
    valid_until: str | None


def counts(store: Store, at: str) -> dict[str, int]:
    """Count the entities, the claims and predicates that are live at a time, and the ended claims."""
    sql = "SELECT name, SUM(amount) FROM counts WHERE pot = ? AND moment > ? GROUP BY name"
    sums = {name: int(amount) for name, amount in store.rows(sql, at) if amount}
    entities, invalidated = sums.pop(_ENTITIES, 0), sums.pop(_INVALIDATED, 0)
    return {
        "entities": entities,
        "claims": sum(sums.values()),
        "predicates": len(sums),
        "invalidated": invalidated,
    }


def add_effects(store: Store, effects: Effects) -> None:
    """Count what a commit changes. Call it before the commit's rows are written."""
    drops = Drops()
    drops[FOREVER, _ENTITIES] = sum(_is_live(new) - _is_live(old) for old, new in effects.entities)
    claim_keys = {new.claim_key for _, new in effects.assertions}
    claims: defaultdict[str, dict[str, _Window | Assertion]] = defaultdict(dict)
    for row in _current(store, "claims").among(_Window, "claim_key", claim_keys):
        claims[row.claim_key][row.id] = row
    for rows in claims.values():
        _add_claim(drops, rows.values(), -1)
    for old, new in effects.assertions:
        if old:
            claims[old.claim_key].pop(old.id, None)
        claims[new.claim_key][new.id] = new
    for rows in claims.values():
        _add_claim(drops, rows.values(), 1)
    _save(store, drops)


def recount(store: Store) -> None:
    """Make the counts anew from the tables."""
    store.rows("DELETE FROM counts WHERE pot = ?")
    _save(store, _from_tables(store))


def matches_tables(store: Store) -> bool:
    rows = Query(store, "counts").fetch("moment, name, amount")
    return Drops({(moment, name): amount for moment, name, amount in rows}) == _from_tables(store)


def _from_tables(store: Store) -> Drops:
    drops = Drops()
    entities = _current(store, "entities").where("retracted = 0 AND merged_into IS NULL")
    drops[FOREVER, _ENTITIES] = entities.count()
    windows = _current(store, "claims").stream(_Window, "claim_key")
    for _, rows in groupby(windows, attrgetter("claim_key")):
        _add_claim(drops, list(rows), 1)
    return drops


def _current(store: Store, table: str) -> Query:
    return Query(store, table).where(f"+known_to = {OPEN}")


def _is_live(entity: Entity | None) -> bool:
    return entity is not None and not entity.retracted and entity.merged_into is None


def _add_claim(drops: Drops, rows: Collection[_Window | Assertion], sign: int) -> None:
    """Add or take away the assertions of one claim key. Where their windows overlap, it counts once."""
    counted_until = ""
    for row in sorted(rows, key=attrgetter("valid_from")) if len(rows) > 1 else rows:
        if row.status != STATED:
            drops[FOREVER, _INVALIDATED] += sign
        start, end = max(row.valid_from, counted_until), row.valid_until or FOREVER
        if row.status != RETRACTED and start < end:
            drops[start, row.predicate] -= sign
            drops[end, row.predicate] += sign
            counted_until = end


def _save(store: Store, drops: Drops) -> None:
    store.db.execute_many(
        "INSERT INTO counts (pot, moment, name, amount) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (pot, moment, name) DO UPDATE SET amount = counts.amount + excluded.amount",
        [(store.pot, moment, name, amount) for (moment, name), amount in drops.items() if amount],
    )
