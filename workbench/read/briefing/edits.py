"""Which stale claims an edit is to blame for."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from plans.model import Assertion, Json, phrase
from plans.text import clip_line
from workbench.read.briefing.reminders import WIDTH
from workbench.read.graph import Graph, deciding
from workbench.results.briefing import StaleClaim
from workbench.source.evidence import Sources
from workbench.source.git import git
from workbench.source.pins.base import Missing, blob_of
from workbench.source.place import Place

if TYPE_CHECKING:
    from workbench.source.pins.file import CitedFile

Pins = Sequence[tuple[Assertion, Json]]


def found_stale(graph: Graph, pins: Pins) -> list[str]:
    """Return the ids that note which pins are stale now, so that no later edit is blamed."""
    return [f"found {_id(row, item)}" for row, item, _ in _stale(graph, pins)]


def made_stale(
    graph: Graph, path: str, pins: Pins, before: bytes | None, said: Container[str]
) -> Iterator[StaleClaim]:
    """Yield the claims that an edit of one file made stale, and that were not said yet.

    Args:
        graph: The graph now.
        path: The file, from the root.
        pins: The claims that cite it, each with that evidence.
        before: Its content before the edit. If that is not known, a claim counts unless it was
            stale when the file was read, or in the last commit.
        said: The ids that the conversation has had.
    """
    earlier = _Earlier(graph.staleness.sources, path, before)
    unsaid = [(row, item) for row, item in pins if _id(row, item) not in said]
    if before is None:
        unsaid = [(row, item) for row, item in unsaid if f"found {_id(row, item)}" not in said]
    for row, item, reason in _stale(graph, unsaid):
        if earlier.may_hold(item):
            fact = phrase(graph.fact_of(row) or row.fact)
            text = clip_line(row.description or "", WIDTH)
            yield StaleClaim(_id(row, item), row.claim_key, fact, text, reason, row.approved_by)


def _id(row: Assertion, item: Json) -> str:
    """Identify a claim's pin. Once it is confirmed, it can go stale anew."""
    return f"stale {row.claim_key} {item['pin'].get('hash')}"


def _stale(graph: Graph, pins: Pins) -> Iterator[tuple[Assertion, Json, str]]:
    """Yield the stale pins of the claims that count, each with the reason."""
    sources = graph.staleness.sources
    sources.check_all(item for _, item in pins if sources.is_touched(item))
    for row, item in pins:
        if not (reason := sources.change(item)):
            continue
        fact = graph.fact_of(row)
        if fact is None or not all(map(graph.stands, graph.state.entities(fact.ends))):
            continue
        if any(one.claim_key == row.claim_key for one in deciding(graph.claims(fact))):
            yield row, item, reason


class _Earlier:
    """A file as it was before an edit, or else as it is in the last commit."""

    def __init__(self, sources: Sources, path: str, before: bytes | None) -> None:
        self._sources, self._path, self._before = sources, path, before

    def may_hold(self, item: Json) -> bool:
        """Whether the pinned text was still there, or nothing shows that it was not."""
        pin, sources = item["pin"], self._sources
        # A pin that is newer than the last commit may be on text that no commit has.
        if self._before is None and (sources.versions.head or "").startswith(
            pin.get("commit", "-")
        ):
            return True
        if self._content is None or blob_of(self._content) == pin.get("blob"):
            return True
        pinned, now = sources.pinned(item), sources.check(item).place
        symbols = {pinned.place.symbol, now.symbol if now else pinned.place.symbol}
        with suppress(Missing):
            return any(pinned.holds(self._file, Place(self._path, one)) for one in symbols)
        return False

    @cached_property
    def _content(self) -> bytes | None:
        if self._before is not None:
            return self._before
        return git(self._sources.workspace.root, "cat-file", "blob", f"HEAD:{self._path}")

    @cached_property
    def _file(self) -> "CitedFile":
        from workbench.source.pins.file import CitedFile

        return CitedFile(self._path, self._content or b"")
