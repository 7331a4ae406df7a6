"""Compare the rows that a commit should have written with those that were read."""

from collections.abc import Iterable, Iterator

from plans.model import ENDED, RETRACTED, Assertion, Entity, differing, phrase
from workbench.store.snapshot import StoreSnapshot
from workbench.store.words import claim_words, entity_words

Row = Entity | Assertion
RowPair = tuple[Row, Row | None]  # as it should be, and as it was found
_CLAIM_NAMES = {RETRACTED: "The retraction of", ENDED: "The ending of"}


def mismatched_rows(pairs: Iterable[RowPair], snapshot: StoreSnapshot) -> Iterator[tuple[Row, str]]:
    """Yield each row that differs or is not in the text index, with a sentence that says how."""
    indexed = snapshot.indexed_words("entities", "key") | snapshot.indexed_words("claims", "id")
    for row, found in pairs:
        if isinstance(row, Entity):
            is_indexed = indexed.get(row.key, "") == entity_words(row)
        else:
            is_indexed = indexed.get(row.id, "") == claim_words(row)
        if problem := differing(row, found) or ("" if is_indexed else "is not in the search index"):
            yield row, f"{_name(row)} {problem}."


def _name(row: Row) -> str:
    if isinstance(row, Entity):
        return row.key
    return f"{_CLAIM_NAMES.get(row.status, 'The claim')} {phrase(row.fact)}"
