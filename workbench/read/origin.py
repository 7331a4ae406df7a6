"""Who stands behind the text that an agent is shown. Context packs and hooks mark it alike."""

from collections.abc import Sequence
from typing import NamedTuple

from plans.approved import is_record
from plans.model import Assertion, Entity, is_derived
from workbench.read.graph import Graph
from workbench.results.briefing import Origin


class Passage(NamedTuple):
    """A part of an item's text, and whether a person approved all that it shows."""

    text: str
    is_approved: bool


def field_passages(entity: Entity, *names: str) -> list[Passage]:
    """Return a passage for each of these fields that holds text."""
    content = entity.content
    return [
        Passage(text, name in entity.approved)
        for name in names
        if isinstance(text := content.get(name), str) and text
    ]


def origin_of(
    graph: Graph,
    key: str,
    passages: Sequence[Passage],
    shown: Sequence[Assertion],
    nearest: Sequence[Assertion],
) -> Origin:
    """Say where a fresh item's text came from. Only approval makes it a person's.

    Args:
        graph: The graph that was read.
        key: The item's entity.
        passages: All of its text.
        shown: The claims behind the links that the text names.
        nearest: The claims of the fact that led to it.
    """
    if passages and all(passage.is_approved for passage in passages):
        return "decided_by_person"
    is_indexed = graph.is_indexed(key)
    if is_indexed and is_record(key):
        is_from_checkout = all(is_derived(row) or row.approved_by for row in shown)
    elif nearest:
        is_from_checkout = all(map(is_derived, nearest))
    else:
        is_from_checkout = is_indexed
    return "derived_from_code" if is_from_checkout else "inferred_by_agent"
