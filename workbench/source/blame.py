"""How cited text changed since it was pinned, and in which commit."""

from difflib import unified_diff
from functools import cache, cached_property
from typing import NamedTuple

from plans.model import Json
from plans.secrets import mask
from plans.text import clip
from workbench.source.evidence import Pinned, Sources, Verdict
from workbench.source.pinning import COMMIT_LENGTH
from workbench.source.pins.base import Missing
from workbench.source.pins.past import Held, Past
from workbench.source.place import Place

_MOST_LINES = 200  # of a diff
_MOST_COMPARED = 5_000  # lines of either side
_LINE_WIDTH = 300


class Blame(NamedTuple):
    diff: str | None = None  # unified: the cited text then and now
    commit: str | None = None  # the first that changed it
    note: str = ""  # why either is not known


class Blamer:
    """Looks up the history of pins during one command."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._commits_after = cache(self._list_commits_after)

    @cached_property
    def _past(self) -> Past:
        return Past(self._sources.workspace, self._sources.versions)

    def held_since(self, base: str, item: Json) -> bool:
        """Whether the text still held at a commit or after it. In doubt, it did."""
        try:
            pinned = self._sources.pinned(item)
        except Missing:
            return False
        if pinned.pin.get("commit") in self._commits_after(base):
            return True
        verdict = self._sources.check(item)
        holds = pinned.is_same if verdict.is_reworded else pinned.holds
        if self._past.held_since(base, self._places(pinned, verdict), holds):
            return True
        # It may have moved before the base, and on again or away since.
        trail = self._sources.follower_at(base).follow([pinned.place])[pinned.place]
        return trail.place is not None and self._past.held_since(base, [trail.place], holds)

    def _list_commits_after(self, base: str) -> set[str]:
        listed = self._sources.versions.commits_since(base)
        return {commit[:COMMIT_LENGTH] for commit in listed}

    def blame(self, item: Json) -> Blame:
        try:
            pinned = self._sources.pinned(item)
        except Missing:
            return Blame()
        verdict = self._sources.check(item)
        holds = pinned.is_same if verdict.is_reworded else pinned.holds
        held = self._past.last_held(self._places(pinned, verdict), holds) or Held()
        then, is_cut = self._text_then(pinned, held)
        note = f"The commit is not known: {held.reason}." if held.reason else ""
        if then is None:
            return Blame(None, held.changed_by, f"{note} The earlier text was not kept.".strip())
        now = self._sources.lines_of(verdict)
        if is_cut:
            note = f"{note} Only the start of the earlier text was kept.".strip()
            now = now[: len(then)]
        labels = f"{pinned.place} (then)", f"{verdict.place or pinned.place} (now)"
        return Blame(_diff(then, now, *labels), held.changed_by, note)

    def _places(self, pinned: Pinned, verdict: Verdict) -> list[Place]:
        return list(dict.fromkeys([pinned.place, verdict.place or pinned.place]))

    def _text_then(self, pinned: Pinned, held: Held) -> tuple[list[str] | None, bool]:
        """Return the lines as they last held, and whether they are only the first few."""
        if held.file and held.place:
            _, first, last = pinned.find(held.file, held.place)
            return held.file.lines[first - 1 : last], False
        if "text" in pinned.pin:
            return pinned.pin["text"].split("\n"), "cut" in pinned.pin
        return None, False


def _diff(then: list[str], now: list[str], then_label: str, now_label: str) -> str:
    # Masking comes first, since a diff may show half of a credential that spans lines.
    then, now = (
        mask("\n".join(lines[:_MOST_COMPARED])).split("\n") if lines else []
        for lines in (then, now)
    )
    lines = list(unified_diff(then, now, then_label, now_label, lineterm=""))
    shown = [clip(line, _LINE_WIDTH) for line in lines[:_MOST_LINES]]
    if len(lines) > _MOST_LINES:
        shown.append(f"... and {len(lines) - _MOST_LINES:,} more lines")
    return "\n".join(shown)
