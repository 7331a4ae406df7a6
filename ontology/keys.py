"""Entity keys: `prefix:body`, normalised here alone, for writes and reads alike."""

import re
import unicodedata
from functools import lru_cache

MAX_KEY_BYTES = 1000  # two keys must fit in one PostgreSQL index row
CODE = "code:"

# Marks that come along with pasted text and cannot be seen.
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_BARE_PERCENT = re.compile("%(?!2[35])")
_SEPARATORS = re.compile(r"(?<![0-9])[-_.\s]+|[-_.\s]+(?![0-9])")


class BadKey(ValueError):
    pass


def fold(text: str) -> str:
    """Return a name in NFC and lower case, with `_` for each run of white space."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE).lower())
    return "_".join(text.lower().split())


@lru_cache(maxsize=32768)
def normalize(key: str) -> str:
    """Return the normal form of a key, which normalises to itself.

    One pass can uncover work for another: dropping the `#` of `a.py #` leaves a space at the end.
    """
    while (normal := _normalize_once(key)) != key:
        key = normal
    return key


def _normalize_once(key: str) -> str:
    prefix, colon, body = key.partition(":")
    prefix = fold(prefix)
    if not colon or not prefix:
        raise BadKey(f"{key!r} is not of the form prefix:name")
    body = _code_body(body) if prefix == "code" else fold(body)
    if not body:
        raise BadKey(f"{key!r} has nothing after its prefix")
    key = f"{prefix}:{body}"
    if _CONTROL.search(key):
        raise BadKey(f"{key!r} holds a control character")
    if len(key.encode(errors="replace")) > MAX_KEY_BYTES:
        raise BadKey(f"the key {key[:40]!r}... is longer than {MAX_KEY_BYTES} bytes")
    return key


def _code_body(body: str) -> str:
    repo, colon, rest = body.partition(":")
    if not colon:
        return fold(body)
    rest = _BARE_PERCENT.sub("%25", unicodedata.normalize("NFC", rest.strip()))
    path, _, symbol = rest.partition("#")
    if not fold(repo) or not path:
        raise BadKey(f"{CODE + body!r} is not of the form code:<repo>:<path>")
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    symbol = symbol.replace("#", "%23")
    return f"{fold(repo)}:{'/'.join(parts) or '.'}" + (f"#{symbol}" if symbol else "")


def code_key(repo: str, path: str, symbol: str | None = None) -> str:
    """The key of a folder, file or symbol. `repo` is folded already, and `path` relative."""
    parts = (path, symbol) if symbol else (path,)
    key = f"{CODE}{repo}:" + "#".join(
        part.replace("%", "%25").replace("#", "%23") for part in parts
    )
    return key if key.isascii() else unicodedata.normalize("NFC", key)


def code_place(key: str) -> tuple[str, str | None]:
    """The path and symbol of a code key."""
    path, _, symbol = key.split(":", 2)[-1].partition("#")
    if "%" in key:
        path, symbol = (part.replace("%23", "#").replace("%25", "%") for part in (path, symbol))
    return path, symbol or None


def body_of(key: str) -> str:
    """Return the part of a key after its prefix."""
    return key.partition(":")[2]


def spelling(key: str) -> str:
    """The body of a key as it was typed, for display."""
    return unicodedata.normalize("NFC", body_of(key).strip())


@lru_cache(maxsize=8192)  # a write asks three times for each new key
def skeleton(key: str) -> str:
    """Return the key without separators, which is the same for its spelling variants.

    A separator between two digits counts, so `v1.2` is not `v12`. Code keys have no variants.
    """
    if key.startswith(CODE):
        return key
    if not key.isascii():
        key = unicodedata.normalize("NFKC", key).casefold()
    return _SEPARATORS.sub("", key).replace("_", "-").replace(".", "-")


def short(key: str) -> str:
    """Return a code key as people type it: path, or path#symbol."""
    path, symbol = code_place(key)
    return f"{path}#{symbol}" if symbol else path
