"""The words under which a text is indexed. The database stems them as English."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from plans.model import TEXT_FIELDS, Assertion, Entity
from workbench.store import stems

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Only a word with a capital after its first character can have humps.
_MIXED_WORD = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9][a-z0-9]*+[A-Z][A-Za-z0-9]*")
STOP_WORDS = frozenset(
    "a an and are as at be been but by can could did do does for from had has have how i if in"  # noqa: SIM905
    " into is it its me my of on or our please s should so than that the their them then there"
    " these they this to was we were what when where which who why will with would you".split()
)
# The tokenizer drops the accents of Latin letters that Unicode takes apart. These are the others.
_PLAIN_LETTERS = str.maketrans(
    dict(zip("łøđðħŧıёάέήίόύώϊϋ", "loddhtiеαεηιουωιυ", strict=True))  # noqa: RUF001
    | {"æ": "ae", "œ": "oe", "þ": "th"}
)
_text_fields = attrgetter(*TEXT_FIELDS)


class Term(NamedTuple):
    word: str  # one token of `words()`, not stemmed: stemming twice may give another stem
    stem: str


@cache
def _unspaced() -> re.Pattern[str]:
    """Thai, Lao, kana, Han and Hangul: scripts whose words cannot be told by spaces."""
    return re.compile(
        "[\u0e00-\u0eff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f]+"
    )


def _with_parts(found: re.Match[str]) -> str:
    word = found[0]
    if word.isupper():
        return word
    parts = _HUMP.sub(" ", word)
    return word if parts == word else f"{word} {parts}"


def _pairs(found: re.Match[str]) -> str:
    run = found[0]
    return f" {' '.join([*run, *map(str.__add__, run, run[1:])])} "


def _pairs_alone(found: re.Match[str]) -> str:
    run = found[0]
    return f" {' '.join(map(str.__add__, run, run[1:])) or run} "


def words(text: str, is_query: bool = False) -> str:
    """Return a text case-folded, with identifiers whole and in parts, and CJK as characters and pairs.

    A query asks for a single character only where it stands alone: most texts would have it.
    """
    if not text.isascii():
        text = _unspaced().sub(
            _pairs_alone if is_query else _pairs, unicodedata.normalize("NFKC", text)
        )
    if not text.islower():
        text = _MIXED_WORD.sub(_with_parts, text)
    return text.casefold() if text.isascii() else text.casefold().translate(_PLAIN_LETTERS)


def stem_words(text: str, languages: list[str]) -> str:
    """Return a text's stems in some languages, after the markers of those languages."""
    if not languages:
        return ""
    found = stems.marked_stems(unicodedata.normalize("NFKC", text), languages)
    markers = map(stems.markers().__getitem__, languages)
    return words(" ".join((*markers, *(stem for _, stem in found))))


def indexed_words(text: str) -> str:
    """Return a text's words, and then their stems if it seems not to be English."""
    extra = stem_words(text, stems.languages_of(text)) if text else ""
    return f"{words(text)} {extra}" if extra else words(text)


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        # In the order in which JSON is stored, so that a row read back has the same words.
        for item in map(value.get, sorted(value)) if isinstance(value, dict) else value:
            yield from texts_in(item)


def entity_words(entity: Entity) -> str:
    texts = [entity.key.partition(":")[2], *_text_fields(entity)]
    if entity.properties:
        texts += texts_in(entity.properties)
    return indexed_words(" ".join(dict.fromkeys(filter(None, texts))))


def claim_words(row: Assertion) -> str:
    text = row.description or ""
    return indexed_words(" ".join((text, *texts_in(row.extra))).strip() if row.extra else text)
