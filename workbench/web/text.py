"""Stored text as the pages show it. It is data: never markup, and a link only to the web."""

import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlencode

from markupsafe import Markup, escape

from ontology.entity_types import RETIRED_STATES
from ontology.keys import short
from plans.model import digest
from plans.times import COMMIT
from workbench.results.base import Model, Result
from workbench.results.invisible import escape_json, escape_text
from workbench.results.wording import count


def visible(value: Any) -> Any:
    """Escape invisible characters. Every value passes through here on its way into a page."""
    if not isinstance(value, str):
        return value
    return type(value)(escape_text(value, keep="\t\n\r"))  # Markup stays Markup


def verbatim(text: str) -> Markup:
    """Return a form field's value as character references, so that it is sent back unchanged."""
    return Markup(escape(text).encode("ascii", "xmlcharrefreplace").decode())


def entity_url(key: str, as_of: str | None = None) -> str:
    return with_query("/entity", {"key": key, "as_of": as_of} if as_of else {"key": key})


def claim_url(claim_key: str) -> str:
    return "/claims/" + quote(claim_key, safe=":")


def finding_url(finding_id: str) -> str:
    return "/findings/" + quote(finding_id, safe=":")


def plan_url(plan_id: str, filters: dict[str, str] | None = None) -> str:
    return with_query("/plans/" + quote(plan_id, safe=":"), filters)


def with_query(path: str, query: dict[str, str] | None) -> str:
    return f"{path}?{urlencode(query, safe=':/')}" if query else path


def commit_url(mutation_id: str) -> str:
    return "/commits/" + quote(mutation_id, safe=":")


def item_url(item_id: str) -> str:
    return "/inbox/" + quote(item_id, safe=":")


def is_web(ref: str) -> bool:
    return escape_text(ref) == ref and re.fullmatch(r"(?i)https?://[^\s/\\]\S*", ref) is not None


def when(moment: str | None) -> str:
    if moment is None:
        return "open"
    if moment == COMMIT:
        return "the moment of commit"
    return f"{moment[:10]} {moment[11:16]} UTC".removesuffix(" 00:00 UTC")


def ends_in_hash(name: str) -> bool:
    """Whether a name was made from a hash, which tells a reader nothing."""
    return re.search("[0-9a-f]{8}$", name) is not None


def is_retired(state: str | None) -> bool:
    return state in RETIRED_STATES


def words(name: str) -> str:
    return name.replace("_", " ").replace("-", " ")


def as_json(value: Any, indent: int | None = None) -> str:
    return escape_json(json.dumps(value, ensure_ascii=False, indent=indent))


def checksum(shown: Model) -> str:
    """Return a hash of what a page shows, by which its form can tell that it has changed."""
    return digest(shown.model_dump_json(exclude=set(Result.model_fields)), 16)


FILTERS: dict[str, Callable[..., Any]] = {
    "entity_url": entity_url,
    "plan_url": plan_url,
    "item_url": item_url,
    "is_web": is_web,
    "when": when,
    "words": words,
    "as_json": as_json,
    "checksum": checksum,
    "commit_url": commit_url,
    "claim_url": claim_url,
    "finding_url": finding_url,
    "ends_in_hash": ends_in_hash,
    "short": short,
    "is_retired": is_retired,
    "visible": visible,
    "with_query": with_query,
    "of": count,
    "verbatim": verbatim,
    "number": "{:,}".format,
}
