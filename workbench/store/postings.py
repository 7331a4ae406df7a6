"""Which rows hold a stem, for PostgreSQL. A commit stores one posting for each stem that it has.

The stems come from SQLite's tokenizer, so both databases find the same rows. PostgreSQL's own
text search splits and stems in other ways, and its index cannot give the newest rows first.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from hashlib import sha256

from workbench.store.sqlite import TOKENIZER

STEM_LENGTH = 200  # longer ones are cut, to fit in a row of an index

# A posting's share of `checksum`, in SQL.
CHECKSUM = (
    "('x' || left(encode(sha256(convert_to(stem, 'UTF8')), 'hex'), 8))::bit(32)::bigint"
    " * (SELECT SUM((first + place)::numeric * times) FROM unnest(places, counts) u(place, times))"
)


def of(texts: Sequence[str]) -> tuple[dict[str, dict[int, int]], Counter[int]]:
    """How often each stem is in each text, the last text first; and the tokens of each text."""
    found: dict[str, list[int]] = defaultdict(list)
    sizes: Counter[int] = Counter()
    with closing(sqlite3.connect(":memory:")) as db:
        # The stemmer works on bytes, and may cut a character in two.
        db.text_factory = lambda raw: raw.decode(errors="replace")
        db.execute(f"CREATE VIRTUAL TABLE texts USING fts5(words, content = '', {TOKENIZER})")
        db.execute("CREATE VIRTUAL TABLE tokens USING fts5vocab(texts, instance)")
        db.executemany("INSERT INTO texts (rowid, words) VALUES (?, ?)", enumerate(texts))
        db.commit()
        for stem, listed in db.execute("SELECT term, group_concat(doc) FROM tokens GROUP BY term"):
            places = list(map(int, listed.split(",")))
            sizes.update(places)
            if stem:  # an accent on its own leaves nothing
                found[stem[:STEM_LENGTH]] += places
    return {stem: Counter(sorted(places, reverse=True)) for stem, places in found.items()}, sizes


def checksum(rows: Sequence[tuple[int, str]]) -> int:
    """Return an additive checksum of the postings that rows of `num` and words should have."""
    return sum(
        int(sha256(stem.encode()).hexdigest()[:8], 16)
        * sum(rows[place][0] * times for place, times in at.items())
        for stem, at in of([words for _, words in rows])[0].items()
    )
