"""Evidence that is watched: judging what became of pinned text."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from plans.model import Json, digest, to_json
from workbench.errors import GraphError
from workbench.session import Session
from workbench.source.cited_files import CitedFiles, Reader
from workbench.source.pinning import Pinner
from workbench.source.pins.base import Match, Missing, Span
from workbench.source.place import Place, Trail
from workbench.source.refs import Ref, literal_ref

if TYPE_CHECKING:
    from workbench.source.following import Follower
    from workbench.source.pins.branches import Branches
    from workbench.source.pins.file import CitedFile
    from workbench.source.pins.versions import Versions

_FEWEST_TOKENS = 6  # distinct ones; less than that may be another place's by chance


class Verdict(NamedTuple):
    """What became of pinned text."""

    status: Literal["fresh", "moved", "changed", "gone", "elsewhere"]
    reason: str = ""  # why it is stale, or where else it holds
    place: Place | None = None  # where it is now
    span: Span | None = None
    ref: Ref | None = None  # cites the same code where it is now, even if it has changed
    is_reworded: bool = False  # only the words of its comments differ

    @property
    def is_stale(self) -> bool:
        return self.status in ("changed", "gone")


class Pinned(NamedTuple):
    """A pin of either format, and the place where it was made."""

    pin: Json
    place: Place
    lines: str = ""  # of format 1: the fragment, if it names lines

    def find(self, file: "CitedFile", place: Place) -> Match:
        if "path" in self.pin:
            return file.find(self.pin, place.symbol)
        return file.find_format_1(self.pin, self.lines or place.symbol or "")

    def holds(self, file: "CitedFile", place: Place) -> bool:
        return self.find(file, place).status in ("same", "reworded")

    def is_same(self, file: "CitedFile", place: Place) -> bool:
        """Like `holds`, with the words of its comments too."""
        return self.find(file, place).status == "same"


def is_watched(item: Json) -> bool:
    """Whether an item of evidence has a pin that no later evidence has replaced."""
    return "pin" in item and "replaced_by" not in item


class Sources:
    """The cited code as it is during one command.

    Args:
        session: Gives the checkout and its cache.
        root: Another worktree to read instead of the session's.
        tip: A commit that counts as now instead of the working tree. `reader` reads its files.
    """

    def __init__(
        self,
        session: Session,
        root: Path | None = None,
        tip: str | None = None,
        reader: Reader | None = None,
    ) -> None:
        self._session, self._tip = session, tip
        self.workspace = session.workspace._replace(root=root or session.workspace.root)
        self._is_checkout = tip is None and self.workspace.git_common is not None
        self.files = CitedFiles(self.workspace.root, reader)
        self.cite = Pinner(session, self.workspace, self.files).cite
        self._verdicts: dict[str, Verdict] = {}
        self._followers: dict[str | None, Follower] = {}

    def pinned(self, item: Json) -> Pinned:
        pin = item["pin"]
        if "path" in pin:
            return Pinned(pin, Place(pin["path"], pin.get("symbol")))
        ref = literal_ref(self.workspace.root, item["source_ref"])
        if ref.span:
            return Pinned(pin, Place(ref.path), ref.fragment)
        return Pinned(pin, Place(ref.path, ref.fragment or None))

    def change(self, item: Json) -> str | None:
        """Return why a pinned item of evidence no longer holds, if it does not."""
        if not self.is_touched(item):
            return None
        verdict = self.check(item)
        return f"{item['source_ref']}: {verdict.reason}" if verdict.is_stale else None

    def is_touched(self, item: Json) -> bool:
        """Whether a watched item's file has other bytes than it had. If not, it needs no check."""
        if not is_watched(item):
            return False
        return not self.has_blob(item["pin"].get("path", ""), item["pin"].get("blob", ""))

    def lines_of(self, verdict: Verdict) -> list[str]:
        """Return the cited lines as they are now, or none if they have no place."""
        if verdict.place is None or verdict.span is None:
            return []
        first, last = verdict.span
        return self.files.open(verdict.place.path).lines[first - 1 : last]

    def has_blob(self, path: str, blob: str) -> bool:
        try:
            return bool(blob) and self.files.blob(path) == blob
        except Missing:
            return False

    def check(self, item: Json) -> Verdict:
        return self.check_all([item])[0]

    def check_all(self, items: Iterable[Json]) -> list[Verdict]:
        """Judge pinned items together, so that each file and each commit is read once."""
        keyed = [(to_json([item["source_ref"], item["pin"]]), item) for item in items]
        new: dict[str, Pinned] = {}
        for key, item in keyed:
            if key not in self._verdicts:
                try:
                    new[key] = self.pinned(item)
                except Missing as missing:
                    self._verdicts[key] = Verdict("gone", str(missing))
        self._session.memo.load([self._question(one, one.place) for one in new.values()])
        in_order = sorted(new, key=lambda key: new[key].place.path)
        found = {key: self._judge(new[key], new[key].place) for key in in_order}
        lost = [key for key in in_order if found[key].status == "gone"]
        trails = self._trails({key: new[key] for key in lost})
        for key in lost:
            found[key] = self._follow(new[key], found[key], trails[key])
        for key, verdict in found.items():
            if verdict.is_stale and (where := self._elsewhere(new[key], verdict)):
                verdict = Verdict("elsewhere", where)
            self._verdicts[key] = verdict
        return [self._verdicts[key] for key, _ in keyed]

    def _judge(self, pinned: Pinned, place: Place) -> Verdict:
        """Compare a pin with what stands at one place."""
        if "repo" in pinned.pin and self._is_other_repository(pinned.pin["repo"]):
            return Verdict("elsewhere", "in another repository")
        try:
            match = self._find(pinned, place)
        except Missing as missing:
            if self._is_checkout and self.branches.outside_sparse_checkout(place.path):
                return Verdict("elsewhere", "outside this sparse checkout")
            return Verdict("gone", str(missing), place)
        is_lines = bool(pinned.lines) or "run" in pinned.pin
        if match.status == "missing":
            if is_lines:
                return Verdict("gone", "the cited text was edited or removed", place)
            return Verdict("gone", f"the file has no symbol {place.symbol}", place)
        span = Span(match.first, match.last)
        ref = Ref.of_lines(place.path, span) if is_lines else Ref(place.path, place.symbol or "")
        if match.status == "changed":
            moved = "" if place == pinned.place else f", and is now in {place}"
            return Verdict("changed", f"the cited text has changed{moved}", place, span, ref)
        status: Literal["fresh", "moved"] = "fresh" if place == pinned.place else "moved"
        return Verdict(status, "", place, span, ref, match.status == "reworded")

    def _find(self, pinned: Pinned, place: Place) -> Match:
        blob = self.files.blob(place.path)
        if place == pinned.place and blob == pinned.pin.get("blob"):
            return Match("same", *pinned.pin["span"])
        memo = self._session.memo
        if known := memo.get(self._question(pinned, place)):
            return Match(*known)
        match = pinned.find(self.files.open(place.path), place)
        memo.put(self._question(pinned, place), match)
        return match

    def _question(self, pinned: Pinned, place: Place) -> str:
        try:
            blob = self.files.blob(place.path)
        except Missing:
            blob = ""
        return "pin " + digest(to_json([pinned, place, blob]), 32)

    def _trails(self, lost: dict[str, Pinned]) -> dict[str, Trail]:
        """Follow places through this history, or else from the commits at which they were pinned."""
        if not lost:
            return {}
        follower = self.follower_at(self._tip)
        by_place = follower.follow(pinned.place for pinned in lost.values())
        trails = {key: by_place[pinned.place] for key, pinned in lost.items()}
        unknown: dict[str, list[str]] = {}
        for key, pinned in lost.items():
            if trails[key].status == "unknown" and "commit" in pinned.pin:
                unknown.setdefault(pinned.pin["commit"], []).append(key)
        for commit, keys in unknown.items():
            moved = follower.follow_from(commit, [lost[key].place for key in keys])
            trails |= {key: moved[lost[key].place] for key in keys if lost[key].place in moved}
        return trails

    def _follow(self, pinned: Pinned, lost: Verdict, trail: Trail) -> Verdict:
        """Judge a pin that was not found where it was made."""
        if trail.status == "here":
            return lost
        if trail.place:
            return self._judge(pinned, trail.place)
        if trail.status == "ambiguous":
            places = " or ".join(map(str, trail.candidates[:5])) or "several places"
            return Verdict("changed", f"where it went is ambiguous: it may be {places}")
        if trail.status == "gone":
            return lost
        return self._search(pinned) or lost._replace(reason=f"{lost.reason}, and {trail.reason}")

    def _search(self, pinned: Pinned) -> Verdict | None:
        """Look for the same text where history has no record of its place.

        That is so for code that moved before its first commit.
        """
        if "commit" not in pinned.pin or not self._is_checkout:
            return None
        try:
            then, now = map(self.versions.tree, (pinned.pin["commit"], self.versions.head))
        except GraphError:
            return None
        found = []
        for place in self.follower_at(None).candidates(pinned.place, sorted(now.keys() - then)):
            verdict = self._judge(pinned, place)
            if verdict.status == "moved" and self._is_new_since_pin(pinned, place):
                found.append(verdict)
        return found[0] if len(found) == 1 else None

    def _is_new_since_pin(self, pinned: Pinned, place: Place) -> bool:
        """Whether text is distinctive, and was surely not at a place when it was pinned."""
        with suppress(GraphError, Missing):
            tokens = self.files.open(place.path).tokens(place.symbol)
            entry = self.versions.tree(pinned.pin["commit"]).get(place.path)
            then = self.versions.file(place.path, entry)
            return len(set(tokens)) >= _FEWEST_TOKENS and not (then and pinned.holds(then, place))
        return False

    def _elsewhere(self, pinned: Pinned, verdict: Verdict) -> str | None:
        """Name another branch on which stale text holds."""
        if not self._is_checkout:
            return None
        now_at = verdict.place if verdict.ref else None
        for there in self._places_on_branches(pinned, verdict):
            if branch := self.branches.holding(there, partial(pinned.holds, place=there), now_at):
                return f"on the branch {branch}"
        return None

    def _places_on_branches(self, pinned: Pinned, verdict: Verdict) -> Iterator[Place]:
        """Yield the pin's place and, if this history never had it, where branches have moved it."""
        yield pinned.place
        if verdict.status != "gone" or "commit" not in pinned.pin:
            return
        if self.follower_at(None).follow([pinned.place])[pinned.place].status == "unknown":
            for tip in self.branches.tips_after(pinned.pin["commit"]):
                trail = self.follower_at(tip).follow([pinned.place])[pinned.place]
                if trail.status == "moved" and trail.place:
                    yield trail.place

    def _is_other_repository(self, id_: str) -> bool:
        from workbench.source.repo import is_other_repository

        return is_other_repository(self._session, id_)

    def follower_at(self, tip: str | None) -> "Follower":
        """Return what follows places up to a commit, or with None into the working tree."""
        from workbench.source.following import Follower

        if tip not in self._followers:
            self._followers[tip] = Follower(self.workspace, self._session.memo, tip)
        return self._followers[tip]

    @cached_property
    def versions(self) -> "Versions":
        from workbench.source.pins.versions import Versions

        return Versions(self.workspace)

    @cached_property
    def branches(self) -> "Branches":
        from workbench.source.pins.branches import Branches

        return Branches(self.workspace, self.versions)
