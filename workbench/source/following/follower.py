"""Following places through the commits up to a tip, and from there into the working tree."""

import posixpath
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from workbench.errors import GraphError
from workbench.source.following.history import History
from workbench.source.following.parses import Parses
from workbench.source.following.trails import continued, failed, unparsed
from workbench.source.following.trees import DiskTree, Tree
from workbench.source.git import git
from workbench.source.head import head_commit
from workbench.source.languages.export_names import with_export_name
from workbench.source.languages.table import family_of
from workbench.source.place import Place, Trail
from workbench.store.memo import Memo
from workbench.workspace import Workspace

if TYPE_CHECKING:
    from workbench.source.following.step import Step

_MOST_CANDIDATE_FILES = 50


class Follower:
    """Says where places are now. It serves one command, as it reads each file only once.

    Args:
        workspace: The checkout whose history is asked.
        memo: Keeps what was worked out from commits, for later commands.
        tip: The commit that counts as now, or None for the working tree.
    """

    def __init__(self, workspace: Workspace, memo: Memo, tip: str | None = None) -> None:
        self._workspace, self._memo, self._tip = workspace, memo, tip
        self._parses = Parses(memo)
        self._trails: dict[Place, Trail] = {}

    def follow(self, places: Iterable[Place]) -> dict[Place, Trail]:
        """Return the trail of each place. What git cannot tell is `unknown`, and never raises."""
        places = list(places)
        new = [place for place in dict.fromkeys(places) if place not in self._trails]
        try:
            if self._tip and self._history:
                self._history.tree.load(new)
            self._trails |= {place: Trail("here", place) for place in new if self._now.has(place)}
            if missing := [place for place in new if place not in self._trails]:
                self._trails |= self._follow_missing(missing)
        except GraphError as error:
            self._trails = dict.fromkeys(new, failed(error)) | self._trails
        return {place: self._trails[place] for place in places}

    def follow_from(self, commit: str, places: list[Place]) -> dict[Place, Trail]:
        """Return the trails of those places that have moved since a commit outside this history.

        Such is a commit of a branch that was squashed. Comparing with it grows dearer as the tip
        goes on, so where a place was first found is remembered, and followed from there.
        """
        questions = {place: f"found {commit} {tuple(place)}" for place in places}
        self._memo.load(questions.values())
        known = {one: Place(*at) for one in places if (at := self._memo.get(questions[one]))}
        onward = self.follow(known.values())
        trails = {one: onward[at] for one, at in known.items() if onward[at].status != "unknown"}
        new = [place for place in places if place not in trails]
        with suppress(GraphError):
            found = self._history.follow_from(commit, new) if self._history and new else {}
            for place, trail in found.items():
                if trail.place:
                    self._memo.put(questions[place], trail.place)
                if trail.place or trail.candidates:
                    trails[place] = self._bring_up_to_date(trail)
        return {
            place: trail._replace(status="moved") if trail.place else trail
            for place, trail in trails.items()
        }

    def candidates(self, place: Place, new_files: Sequence[str] = ()) -> list[Place]:
        """Return where a place that history cannot follow might be, the likeliest first.

        These are its file, the files of that base name, and the files that differ from HEAD or
        are given as new. For a symbol they are the symbols of those files.
        """
        try:
            changed, tracked = [*self._changed_files(), *new_files], self._tracked_files()
        except GraphError:
            changed, tracked = [], []
        name = posixpath.basename(place.path)
        namesakes = [path for path in changed + tracked if posixpath.basename(path) == name]
        akin = [path for path in changed if family_of(path) == family_of(place.path)]
        _, file = self.follow([Place(place.path)]).popitem()
        paths = dict.fromkeys([file.place.path if file.place else place.path, *namesakes, *akin])
        try:
            files = list(filter(self._now.has_file, paths))[:_MOST_CANDIDATE_FILES]
            if not place.symbol:
                return [Place(path) for path in files if path != place.path]
            found = (Place(path, one) for path in files for one in sorted(self._now.names(path)))
            return [one for one in found if one != place]
        except GraphError:
            return []

    def _changed_files(self) -> list[str]:
        if self._tip or not self._history:
            return []
        return list(self._uncommitted.after)

    def _tracked_files(self) -> list[str]:
        if self._history:
            return list(self._history.tree.files)
        from workbench.config import Config
        from workbench.source.listing import list_files

        return list(list_files(self._workspace, Config()).stamps)

    @cached_property
    def _history(self) -> History | None:
        if self._workspace.git_common is None:
            return None
        if self._tip is None:
            commit = head_commit(self._workspace)
        else:
            wanted = ("--verify", "--quiet", "--end-of-options", f"{self._tip}^{{commit}}")
            commit = (git(self._workspace.root, "rev-parse", *wanted) or b"").decode().strip()
        return History(self._workspace, self._memo, self._parses, commit) if commit else None

    @cached_property
    def _now(self) -> Tree:
        if self._tip is None:
            return DiskTree(self._workspace.root, self._parses)
        if self._history is None:
            raise GraphError("git_failed", f"git has no commit {self._tip}")
        return self._history.tree

    @cached_property
    def _uncommitted(self) -> "Step":
        from workbench.source.diff.files import WorkingTree
        from workbench.source.following.step import Step

        assert self._history is not None
        return Step(WorkingTree(self._workspace.root).since(self._history.tip), self._parses)

    def _follow_missing(self, places: list[Place]) -> dict[Place, Trail]:
        if self._history is None:
            reason = "there is no commit yet, so git cannot tell where it went"
            if self._workspace.git_common is None:
                reason = "this is no git checkout, so there is no history to tell where it went"
            committed = dict.fromkeys(places, Trail("unknown", reason=reason))
        else:
            committed = self._history.follow(places)
        trails = {place: self._bring_up_to_date(trail) for place, trail in committed.items()}
        # To history, what the first release called `default` always had the name of its file.
        renamed = {
            one: Place(one.path, with_export_name(one.symbol, one.path))
            for one in places
            if one.symbol and trails[one].status == "unknown"
        }
        renamed = {old: new for old, new in renamed.items() if old != new}
        onward = self.follow(renamed.values())
        for old, new in renamed.items():
            trails[old] = onward[new]._replace(status="moved") if onward[new].place else onward[new]
        # A symbol that history does not know may still have moved with its file.
        unknown = [one for one in places if one.symbol and trails[one].status == "unknown"]
        files = self.follow(Place(place.path) for place in unknown)
        for place in unknown:
            file = files[Place(place.path)]
            if not file.place:
                continue
            new = Place(file.place.path, place.symbol)
            # Without its grammar, for one, a file cannot show that it still has the symbol.
            may_be_hidden = file.status == "moved" and self._now.is_partial(new.path)
            if may_be_hidden or self._now.has(new):
                trails[place] = Trail("moved", new, file.commit)
        return {place: self._doubt_if_unparsed(place, trail) for place, trail in trails.items()}

    def _bring_up_to_date(self, trail: Trail) -> Trail:
        """Continue a trail that ends at the tip into the working tree."""
        if trail.status == "ambiguous":
            onward = (self._bring_up_to_date(Trail("moved", one)) for one in trail.candidates)
            return continued(trail, onward)
        if trail.place is None or self._now.has(trail.place):
            return trail
        if self._uncommitted.touches(trail.place.path):
            return self._uncommitted.follow(trail.place)
        if trail.status == "moved":
            return trail  # to a place outside a sparse checkout
        return Trail("unknown", reason="it is committed, but is not part of this checkout")

    def _doubt_if_unparsed(self, place: Place, trail: Trail) -> Trail:
        if place.symbol and not trail.place and self._now.is_partial(place.path):
            return unparsed(place.path)
        return trail
