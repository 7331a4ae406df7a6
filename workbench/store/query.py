"""Queries over one table of one pot, so that the layers above write no SQL.

Each condition returns a new query, as with Django's query sets. Rows come back as a named tuple of
the caller's choice, whose fields name the columns to read.
"""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

from plans.model import Assertion, Entity
from workbench.store.store import Store

Row = TypeVar("Row", bound=tuple[Any, ...])

ENTITY_COLUMNS = ", ".join(Entity._fields)
CLAIM_COLUMNS = ", ".join(Assertion._fields)
_PAGE = 5000
_BATCH_KEYS, _BATCH_ROWS = 500, 3000


def entity_of(row: Sequence[Any]) -> Entity:
    *plain, retracted, properties, approved, clashes = row
    properties = {} if properties == "{}" else json.loads(properties)
    approved = tuple(json.loads(approved)) if approved else ()
    clashes = json.loads(clashes) if clashes else {}
    return Entity._make((*plain, bool(retracted), properties, approved, clashes))


def assertion_of(row: Sequence[Any]) -> Assertion:
    *plain, evidence, extra = row
    evidence = () if evidence == "[]" else json.loads(evidence)
    return Assertion._make((*plain, evidence, {} if extra == "{}" else json.loads(extra)))


@cache
def layout(shape: Any) -> tuple[str, Callable[[Sequence[Any]], Any]]:
    """Return the columns of a named tuple, and the function that makes one from a row."""
    decoders = {Entity: entity_of, Assertion: assertion_of}
    return ", ".join(shape._fields), decoders.get(shape, shape._make)


def marks(values: Collection[object]) -> str:
    return ",".join("?" * len(values))


class Query:
    def __init__(
        self, store: Store, table: str, condition: str = "pot = ?", values: Sequence[object] = ()
    ) -> None:
        self.store, self.table, self.condition = store, table, condition
        self.values = values  # the parameters after the pot

    def where(self, condition: str, *values: object) -> "Query":
        """Add a condition in SQL. It is for store/ alone."""
        both = f"{self.condition} AND {condition}"
        return Query(self.store, self.table, both, (*self.values, *values))

    def equal(self, **values: object) -> "Query":
        """Keep the rows with these values. None stands for any value."""
        query = self
        for column, value in values.items():
            if value is not None:
                query = query.where(f"{column} = ?", value)
        return query

    def one_of(self, column: str, values: Collection[object]) -> "Query":
        """Keep the rows with one of a few values. An empty list stands for any value."""
        return self.where(f"{column} IN ({marks(values)})", *values) if values else self

    def between(self, column: str, low: str, high: str, *, inclusive: bool = False) -> "Query":
        sign = "<=" if inclusive else "<"
        return self.where(f"{column} >= ? AND {column} {sign} ?", low, high)

    def outside(self, column: str, low: str, high: str) -> "Query":
        return self.where(f"({column} < ? OR {column} > ?)", low, high)

    def below(self, column: str, value: object) -> "Query":
        return self.where(f"{column} < ?", value)

    def filled(self, column: str) -> "Query":
        return self.where(f"{column} <> ''")

    def starting(self, column: str, text: str) -> "Query":
        """Keep the rows that start with a text. Unlike `between`, it never draws an index."""
        return self.where(f"substr({column}, 1, {len(text)}) = ?", text)

    def ending(self, column: str, text: str) -> "Query":
        return self.where(f"substr({column}, length({column}) + 1 - {len(text)}) = ?", text)

    def containing(self, column: str, *texts: str) -> "Query":
        """Keep the rows that contain any of the texts."""
        # LIKE differs between the databases in letter case, and takes wildcards.
        either = " OR ".join(f"replace({column}, ?, '') <> {column}" for _ in texts)
        return self.where(f"({either})", *texts)

    def sql(self, columns: str) -> str:
        return f"SELECT {columns} FROM {self.table} WHERE {self.condition}"

    def fetch(self, columns: str, most: int | None = None, order: str = "") -> list[Any]:
        """Return bare rows. It is for store/ alone."""
        sql = self.sql(columns)
        if order:
            sql += f" ORDER BY {order}"
        if most is not None:
            sql += f" LIMIT {most:d}"
        return self.store.rows(sql, *self.values)

    def count(self) -> int:
        return int(self.store.value(self.sql("COUNT(*)"), *self.values))

    def column(self, name: str, most: int | None = None) -> list[Any]:
        return [value for (value,) in self.fetch(name, most)]

    def rows(self, shape: type[Row], most: int | None = None, order: str = "") -> list[Row]:
        columns, make = layout(shape)
        return list(map(make, self.fetch(columns, most, order)))

    def stream(self, shape: type[Row], *order: str) -> Iterator[Row]:
        """Yield the rows in the order of some columns, without holding them all."""
        columns, make = layout(shape)
        sql = f"{self.sql(columns)} ORDER BY {', '.join(order)}"
        return map(make, self.store.db.execute(sql, (self.store.pot, *self.values)))

    def among(self, shape: type[Row], column: str, items: Collection[object]) -> list[Row]:
        """Return the rows with one of any number of values."""
        columns, make = layout(shape)
        sql = f"{self.sql(columns)} AND {column} IN"
        return list(map(make, self.store.among(sql, items, *self.values)))

    def sample(self, shape: type[Row], column: str, keys: Sequence[str], most: int) -> list[Row]:
        """Like `among`, but where the rows are very many, return only `most` for each key."""
        found: list[Row] = []
        for start in range(0, len(keys), _BATCH_KEYS):
            part = keys[start : start + _BATCH_KEYS]
            rows = self.one_of(column, part).rows(shape, _BATCH_ROWS)
            if len(rows) == _BATCH_ROWS:
                rows = [
                    row for key in part for row in self.equal(**{column: key}).rows(shape, most)
                ]
            found += rows
        return found

    def numbered(self, shape: type[Row], nums: Collection[int]) -> dict[int, Row]:
        """Return the rows with these numbers, by number."""
        columns, make = layout(shape)
        sql = self._by_num().sql(f"num, {columns}") + " AND num IN"
        return {num: make(row) for num, *row in self.store.among(sql, nums, *self.values)}

    def newest(self, shape: type[Row], most: int) -> list[Row]:
        return self._by_num().rows(shape, most, "num DESC")

    def _by_num(self) -> "Query":
        """Steer the planner to find or order rows by `num`. SQLite would rather read the whole pot."""
        if self.store.db.is_remote:
            return self
        return Query(self.store, self.table, f"+{self.condition}", self.values)

    def written_after(self, shape: type[Row], seq: int) -> Iterator[Row]:
        """Yield the rows that the commits after a log entry wrote, reading a page at a time."""
        columns, make = layout(shape)
        [(first,)] = Query(self.store, self.table).where("known_from > ?", seq).fetch("MIN(num)")
        # The expression keeps both planners off the indexes by pot, which are not in this order.
        condition = self.condition.replace("pot", "(pot || '')", 1)
        unindexed = Query(self.store, self.table, condition, self.values)
        while first is not None:
            page = unindexed.where("num >= ?", first).fetch(f"num, {columns}", _PAGE, "num")
            for num, *row in page:
                first = num + 1
                yield make(row)
            if len(page) < _PAGE:
                return
