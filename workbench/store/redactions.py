"""The redactions in the log, and the bodies that they leave."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache

from plans.batch import BadBatch
from plans.body_texts import texts_of
from plans.entry import batch_of, salts_of
from plans.model import Json, to_json
from plans.redaction.erasing import Redactions, remainder
from plans.redaction.finding import MIN_CHARACTERS
from plans.redaction.record import Erasure, commits_named, erasures_of
from workbench.store import log
from workbench.store.store import Store


def stored(store: Store, after: int = 0) -> Iterator[tuple[log.Entry, Json]]:
    """Yield each redaction after an entry, with its own. One that cannot be read is left to `check`."""
    for entry in log.redacting(store, after):
        if (text := log.intact_text(store, entry)) and (found := json.loads(text).get("redaction")):
            yield entry, found


def in_force(store: Store) -> Redactions:
    return Redactions(redaction for _, redaction in stored(store))


def named_entries(store: Store, redaction: Json) -> list[log.Entry]:
    return sorted(log.among(store, "id", commits_named(redaction)))


def texts_named(store: Store, redaction: Json) -> set[str]:
    """Return what a redaction will erase, read from the bodies that still have it."""
    earlier, found = in_force(store), set[str]()
    for entry in named_entries(store, redaction):
        body = log.body(store, entry.seq)
        texts, salts = texts_of(body), salts_of(body)
        for erasure in erasures_of(redaction):
            if erasure.commit == entry.id:
                found.update(earlier.texts_for(erasure, texts, salts))
    return {text for text in found if len(text) >= MIN_CHARACTERS}


def remainders(store: Store) -> Callable[[Erasure], str | None]:
    """Return a function that reads from the log what an erasure leaves of its text."""

    @lru_cache(maxsize=1)  # a redaction lists each commit's erasures together
    def texts_and_salts(commit_id: str) -> tuple[Json, dict[str, str]] | None:
        for entry in log.by_id(store, commit_id):
            body = log.body(store, entry.seq)
            return texts_of(body), salts_of(body)
        return None

    def read(erasure: Erasure) -> str | None:
        found = texts_and_salts(erasure.commit)
        return remainder(erasure, *found) if found else None

    return read


def erased_bodies(store: Store, entry: log.Entry, body: Json) -> list[tuple[log.Entry, str]]:
    """Return the entries that a new commit changes, each with its new body. Nothing is written.

    Raises BadBatch if the commit is a redaction that is malformed or does not fit them.
    """
    if (redaction := body.get("redaction")) is None:
        return []
    if body["risk"] != "high" or any(batch_of(body)):
        raise BadBatch("a redaction has high risk, and changes nothing else")
    named = named_entries(store, redaction)
    wanted = commits_named(redaction)
    if unseen := wanted.difference(one.id for one in named if entry.commit.saw(one.commit)):
        raise BadBatch(f"it erases from {min(unseen)}, which it had not seen")
    if redaction["seals"].keys() != {one.id for one in named if one.format == 1}:
        raise BadBatch("it does not vouch for just the commits of format 1 that it erases from")
    redactions = Redactions([*(one for _, one in stored(store)), redaction])
    changed = []
    for target in named:
        # Rewriting a damaged body would hide the damage.
        if (text := log.intact_text(store, target)) is None:
            raise BadBatch(f"it erases from {target.id}, which was altered; see `graph check`")
        if (new := to_json(redactions.erase(target.id, json.loads(text)))) != text:
            changed.append((target, new))
    return changed
