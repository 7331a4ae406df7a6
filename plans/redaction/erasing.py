"""What a set of redactions leaves of a body. The order in which they came does not matter."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from plans.batch import BadBatch
from plans.body_texts import as_text, map_texts, row_at, texts_of
from plans.entry import is_erased, next_salt, salted_hash, salts_of, seal
from plans.model import Json
from plans.redaction.record import MARK, PAYLOAD_HASH, WHOLE, Erasure, Span, erasures_of, with_marks

_ROW_NAMES = ("key", "id", "claim_key", "subject", "predicate", "object", "environment")


def new_erasures(commit_id: str, body: Json, spans: dict[str, list[Span]]) -> Iterator[Erasure]:
    """Yield the erasures that take these spans, by place, out of a body."""
    texts, salts = texts_of(body), salts_of(body)
    for place, found in sorted(spans.items()):
        value, salt = texts[place], salts[place]
        yield Erasure(
            commit=commit_id,
            place=place,
            row=_row_name(body, place),
            length=len(as_text(value)),
            spans=found,
            was=salted_hash(salt, value),
            becomes=salted_hash(next_salt(salt), with_marks(as_text(value), found)),
        )
    if PAYLOAD_HASH in salts and PAYLOAD_HASH not in spans:
        was = salted_hash(salts[PAYLOAD_HASH], texts[PAYLOAD_HASH])
        yield Erasure(commit_id, PAYLOAD_HASH, {}, 0, [], was, WHOLE)


def whole_erasures(commit_id: str, body: Json) -> Iterator[Erasure]:
    """Yield erasures that vouch for an erased body whose redaction is lost.

    Nobody can prove what is left at its erased places, so all of that goes.
    """
    for place, original in sorted(body["erased"].items()):
        yield Erasure(commit_id, place, _row_name(body, place), 0, [], original, WHOLE)


def _row_name(body: Json, place: str) -> Json:
    row = row_at(body, place)
    return {name: row[name] for name in _ROW_NAMES if name in row}


def remainder(erasure: Erasure, texts: Json, salts: dict[str, str]) -> str | None:
    """Return what an erasure leaves of a body's text, or None if another has changed that since."""
    place = erasure.place
    if erasure.becomes == WHOLE or place not in salts:
        return MARK
    text, present = as_text(texts[place]), salted_hash(salts[place], texts[place])
    if present == erasure.was:
        return with_marks(text, erasure.spans)
    return text if present == erasure.becomes else None


class Redactions:
    """Some redactions, by the commits and places that they name."""

    def __init__(self, redactions: Iterable[Json]) -> None:
        self._erasures: dict[str, dict[str, list[Erasure]]] = defaultdict(dict)
        self._seals: dict[str, set[str]] = defaultdict(set)
        for redaction in redactions:
            for erasure in erasures_of(redaction):
                self._erasures[erasure.commit].setdefault(erasure.place, []).append(erasure)
            for commit_id, sealed in redaction["seals"].items():
                self._seals[commit_id].add(sealed)

    def __contains__(self, commit_id: str) -> bool:
        return commit_id in self._erasures

    def erase(self, commit_id: str, body: Json) -> Json:
        """Return a body without what the redactions name. Raises BadBatch if they do not fit it."""
        if commit_id not in self:
            return body
        if body["format"] == 1 and self._seals[commit_id] != {seal(body)}:
            raise BadBatch(f"it vouches for another commit than {commit_id}")
        texts, salts, erased = texts_of(body), salts_of(body), dict(body.get("erased", {}))
        for place, erasures in self._erasures[commit_id].items():
            if place not in texts:
                raise BadBatch(f"{commit_id} has no text at {place}")
            if place not in salts:
                continue  # nothing is left of it
            erased.setdefault(place, salted_hash(salts[place], texts[place]))
            steps = _steps(erased[place], erasures)
            if steps is None:
                texts[place] = MARK
                del salts[place]
            elif steps:
                texts[place], salts[place] = _advance(texts[place], salts[place], steps)
            else:
                raise BadBatch(f"{commit_id} has another text at {place}")
        new = map_texts(body, lambda place, _: texts[place]) | {"salts": salts, "erased": erased}
        new.pop("salt", None)
        if body["format"] == 1:
            new["id"] = commit_id  # it can no longer be worked out
        return new

    def vouch_for(self, commit_id: str, body: Json) -> bool:
        """Whether a body lacks all that the redactions name, and differs from its id in no more."""
        if not is_erased(body):
            return commit_id not in self
        named = self._erasures.get(commit_id, {})
        if not named or named.keys() != body["erased"].keys():
            return False
        if body["format"] == 1 and self._seals[commit_id] != {seal(body)}:
            return False
        texts, salts = texts_of(body), body["salts"]
        for place, original in body["erased"].items():
            steps = _steps(original, named[place])
            found = salted_hash(salts[place], texts[place]) if place in salts else WHOLE
            if steps == [] or found != (WHOLE if steps is None else steps[-1].becomes):
                return False
        return True

    def texts_for(self, erasure: Erasure, texts: Json, salts: dict[str, str]) -> Iterator[str]:
        """Yield what a new erasure takes out, so far as a body's texts still have it.

        One of these redactions may have moved it, by erasing another part of the same text.
        """
        place = erasure.place
        if place not in salts:
            return
        present, gone = salted_hash(salts[place], texts[place]), []
        if present != erasure.was:
            others = self._erasures.get(erasure.commit, {}).get(place, ())
            twins = [one for one in others if (one.was, one.becomes) == (erasure.was, present)]
            if not twins:
                return
            gone = list(twins[0].spans)
        for start, end in erasure.spans:
            if all(last <= start or end <= first for first, last in gone):
                shift = sum(len(MARK) - (last - first) for first, last in gone if last <= start)
                yield as_text(texts[place])[start + shift : end + shift]


def _steps(original: str, erasures: Sequence[Erasure]) -> list[Erasure] | None:
    """Return the erasures of one place in their order, or None if all of its text goes.

    It does when two redactions that had not seen each other disagree. Each vouches for a rest that
    holds the other's text, and none for what both would leave.
    """
    steps: list[Erasure] = []
    left, current = list(erasures), original
    while following := [one for one in left if one.was == current]:
        current = following[0].becomes
        if current == WHOLE or any(one.becomes != current for one in following):
            return None
        steps.append(following[0])
        left = [one for one in left if one not in following]
    return steps


def _advance(value: Any, salt: str, steps: Sequence[Erasure]) -> tuple[Any, str]:
    """Return a text and its salt after those of the steps that it has not been through."""
    for step in steps:
        if salted_hash(salt, value) == step.was:
            value, salt = with_marks(as_text(value), step.spans), next_salt(salt)
            if salted_hash(salt, value) != step.becomes:
                raise BadBatch(f"it vouches for another rest of {step.place} in {step.commit}")
    return value, salt
