"""Stored text as the pages show it. It is data: never markup, and a link only to the web."""

import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlencode

from markupsafe import Markup, escape

from plans.model import Json, digest, to_json
from plans.times import COMMIT
from workbench.results.base import Result
from workbench.results.wording import count

# These would hide or reorder the words that a reviewer is judging.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\U000e0000-\U000e007f]"
)


def visible(value: Any) -> Any:
    """Every value passes through here on its way into a page."""
    if not isinstance(value, str) or value.isprintable():
        return value
    return type(value)(_HIDDEN.sub(lambda found: ascii(found[0])[1:-1], value))


def entity_url(key: str) -> str:
    return "/entity?" + urlencode({"key": key}, safe=":/")


def plan_url(plan_id: str) -> str:
    return "/plans/" + quote(plan_id, safe=":")


def item_url(item_id: str) -> str:
    return "/inbox/" + quote(item_id, safe=":")


def is_web(ref: str) -> bool:
    return ref.isprintable() and re.fullmatch(r"(?i)https?://[^\s/\\]\S*", ref) is not None


def when(moment: str | None) -> str:
    if moment is None:
        return "open"
    if moment == COMMIT:
        return "the moment of commit"
    return f"{moment[:10]} {moment[11:16]} UTC".removesuffix(" 00:00 UTC")


def words(name: str) -> str:
    return name.replace("_", " ").replace("-", " ")


def as_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def prose(message: str) -> Markup:
    """One of our own messages, with its `commands` set apart."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(message))))


def proposal(payload: Json, seen_in: Result) -> str:
    """A payload for a form. Sent twice, it gives one plan."""
    key = "console:" + digest(to_json([payload, seen_in.subgraph_versions]), 16)
    return json.dumps({"idempotency_key": key} | payload)


FILTERS: dict[str, Callable[..., Any]] = {
    one.__name__: one
    for one in (entity_url, plan_url, item_url, is_web, when, words, as_json, prose, proposal)
} | {"of": count, "number": "{:,}".format}
