"""Finding the text that is to be erased, however it is cased, spaced, composed or quoted."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from ontology.keys import fold, skeleton
from plans.body_texts import as_text, map_texts, texts_of
from plans.model import Json, to_json
from plans.redaction.record import MARK, PAYLOAD_HASH, Span, with_marks

MIN_CHARACTERS = 4
_KEY_FIELDS = ("key", "subject", "object")
_SHORTEST_HASH = 12
_HASH = re.compile(r"(?:[a-z-]+:)?[0-9a-f]{12,}")
_RECORD_KEY = re.compile(r"\w+:(?P<words>.+)-[0-9a-f]{8}")
_CUT = "..."  # how plans/text.py ends a text that it cut short
# Numbers, times and hashes that the product made. A text among them is there by chance.
_MADE = frozenset((
    "salt", "salts", "erased", "redaction", "signature", "span", "run", "neighbours", "as_text",
    "op_index", "version", "confidence", "at", "proposed_at", "approved_at",
))  # fmt: skip


class Wanted:
    """The texts to find. Each is also found as JSON or Python would quote it."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = set(texts)
        plain = self.texts | {
            unicodedata.normalize(form, text) for text in self.texts for form in ("NFC", "NFD")
        }
        quoted = {
            form[1:-1] for text in plain for form in (to_json(text), json.dumps(text), repr(text))
        }
        self._forms = sorted(plain | quoted, key=lambda form: (-len(form), form))
        words = [form.split() or [form] for form in self._forms]
        patterns = (r"\s+".join(map(re.escape, form)) for form in words)
        self._pattern = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)
        self._stored = {_caseless(to_json(max(form, key=len))[1:-1]) for form in words}
        for slug in filter(None, map(_slug, self.texts)):  # as a key would have it
            self._stored |= {slug, slug.replace("-", "_")}

    def __bool__(self) -> bool:
        return bool(self.texts)

    def spans(self, text: str) -> list[Span]:
        return [list(found.span()) for found in self._pattern.finditer(text)]

    def may_be_in(self, stored_json: str) -> bool:
        """Whether some JSON is worth parsing. This is much quicker than the search itself."""
        caseless = _caseless(stored_json)
        return any(form in caseless for form in self._stored)

    def is_in(self, value: Any) -> bool:
        return any(map(self._pattern.search, strings_in(value)))

    def places(self, body: Json) -> dict[str, list[Span]]:
        """Return the spans that hold the text, by place."""
        found = {place: self.spans(as_text(value)) for place, value in texts_of(body).items()}
        found.pop(PAYLOAD_HASH)
        return {place: spans for place, spans in found.items() if spans}

    def lasting_place(self, body: Json) -> str | None:
        """Describe a place in a body that has the text and cannot be erased, if there is one."""
        slugs = [skeleton(slug) for slug in map(_slug, self.texts) if len(slug) >= MIN_CHARACTERS]
        for name, value in _fields(map_texts(body, lambda place, value: None)):
            # `record` makes a key of a summary's first words, with hyphens between them.
            if name in _KEY_FIELDS and any(one in skeleton(_slug(value)) for one in slugs):
                return f"the key {self.scrub(value)}"
            found = self._pattern.search(value)
            if found and (name == "source_ref" or not _is_chance(found)):
                return f"the field `{name}`" if name else "the name of a field"
        return None

    def keys_with_start(self, body: Json) -> Iterator[str]:
        """Yield the keys in which `record` cut the text short, so that its start stays."""
        slugs = list(map(_slug, self.texts))
        for name, value in _fields(body["batch"]):
            if name in _KEY_FIELDS and (made := _RECORD_KEY.fullmatch(value)):
                words = made["words"]
                ends = (words[start:] for start in range(len(words) - MIN_CHARACTERS + 1))
                if any(slug.startswith(end) for end in ends for slug in slugs):
                    yield value

    def scrub(self, value: Any) -> Any:
        """Return a JSON value with the mark in place of the text, also where a quote cut it short."""
        if isinstance(value, dict):
            return {self.scrub(name): self.scrub(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self.scrub, value))
        if value is None or isinstance(value, bool):
            return value
        text = as_text(value)
        *cut, last = with_marks(text, self.spans(text)).split(_CUT)
        scrubbed = _CUT.join((*map(self._without_start, cut), last))
        return value if scrubbed == text else scrubbed

    def _without_start(self, cut: str) -> str:
        for form in self._forms:
            for size in range(min(len(form), len(cut)), MIN_CHARACTERS - 1, -1):
                if cut.endswith(form[:size]):
                    return cut[:-size] + MARK
        return cut


def strings_in(value: Any) -> Iterator[str]:
    """Yield the strings, numbers and field names of a JSON value, as text."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        for item in value:
            yield from strings_in(item)
    elif not (value is None or isinstance(value, bool)):
        yield as_text(value)


def _fields(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Yield each string with the name of its field, then each field's own name with ""."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, list):
        for item in value:
            yield from _fields(item, name)
    elif isinstance(value, dict):
        for inner in sorted(value.keys() - _MADE):
            yield from _fields(value[inner], inner)
        yield from (("", inner) for inner in value)


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", fold(text)))


def _is_chance(found: re.Match[str]) -> bool:
    """Whether a match is a few digits of a hash."""
    return len(found[0]) < _SHORTEST_HASH and bool(_HASH.fullmatch(found.string))


def _caseless(text: str) -> str:
    # For `re`, the Turkish forms of i are all one letter.
    return text.replace("\u0130", "i").replace("\u0131", "i").casefold()
