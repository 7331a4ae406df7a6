"""Following places through the commits that lead to a tip."""

from typing import TYPE_CHECKING
from zlib import crc32

from workbench.errors import GraphError
from workbench.source.following.parses import Parses
from workbench.source.following.trails import continued, failed, from_json
from workbench.source.following.trees import CommitTree
from workbench.source.head import find_shallow
from workbench.source.place import NEVER_COMMITTED, Place, Trail
from workbench.store.memo import Memo
from workbench.workspace import Workspace

if TYPE_CHECKING:
    from workbench.source.following.log import Loss

_TOO_SHALLOW = "this clone is shallow, and its history does not show where it went"
_CIRCULAR = "its moves lead in a circle, so git cannot tell where it went"


class History:
    """The answers hold for the tip for good, so each is worked out once and kept in the memo."""

    def __init__(self, workspace: Workspace, memo: Memo, parses: Parses, tip: str) -> None:
        self._root, self._memo, self.tip = workspace.root, memo, tip
        self._parses = parses
        self.tree = CommitTree(workspace.root, parses, tip)
        self._shallow = find_shallow(workspace)
        # Deepening a shallow clone changes what the same tip's history says.
        self._reach = crc32(" ".join(self._shallow).encode())

    def follow(self, places: list[Place]) -> dict[Place, Trail]:
        """Return where each place is at the tip."""
        questions = {one: f"trail {self.tip} {self._reach} {tuple(one)}" for one in places}
        trails = self._recall(questions)
        hops: dict[Place, Trail] = {}
        new = waiting = [place for place in places if place not in trails]
        while waiting:
            try:
                found = self._hops(waiting)
            except GraphError as error:
                # It may work another time, as once a partial clone has fetched more.
                at_tip = {one: Trail("here", one) for one in new if self.tree.has(one)}
                return trails | dict.fromkeys(new, failed(error)) | at_tip
            hops |= found
            ends = {end for hop in found.values() for end in (hop.place, *hop.candidates) if end}
            waiting = list(ends - hops.keys())
        for place in new:
            trails[place] = _chain(place, hops, frozenset())
            self._memo.put(questions[place], trails[place])
        return trails

    def follow_from(self, commit: str, places: list[Place]) -> dict[Place, Trail]:
        """Follow the places that another commit has, as if the tip were its child."""
        from workbench.source.following.log import Loss

        then = CommitTree(self._root, self._parses, commit)
        then.load(places)
        loss = Loss(parent=commit, commit=self.tip)
        found = self._successors(loss, [p for p in places if then.has(p) and not self.tree.has(p)])
        return {place: trail._replace(commit=None) for place, trail in found.items()}

    def _recall(self, questions: dict[Place, str]) -> dict[Place, Trail]:
        self._memo.load(questions.values())
        answers = {place: self._memo.get(question) for place, question in questions.items()}
        return {place: from_json(answer) for place, answer in answers.items() if answer}

    def _hops(self, places: list[Place]) -> dict[Place, Trail]:
        """Return for each place what succeeded it in the commit that lost it."""
        from workbench.source.following.log import find_losses

        self.tree.load(places)
        hops = {place: Trail("here", place) for place in places if self.tree.has(place)}
        missing = [place for place in places if place not in hops]
        losses = find_losses(self._root, self._parses, self.tip, missing)
        lost_in: dict[Loss, list[Place]] = {}
        for place in missing:
            if loss := losses.get(place):
                lost_in.setdefault(loss, []).append(place)
            elif self._shallow:
                hops[place] = Trail("unknown", reason=_TOO_SHALLOW)
            else:
                hops[place] = NEVER_COMMITTED
        for loss, lost in lost_in.items():
            hops |= self._successors(loss, lost)
        return hops

    def _successors(self, loss: "Loss", places: list[Place]) -> dict[Place, Trail]:
        questions = {one: f"step {loss.parent} {loss.commit} {tuple(one)}" for one in places}
        hops = self._recall(questions)
        if new := [place for place in places if place not in hops]:
            from workbench.source.diff.files import between
            from workbench.source.following.step import Step

            step = Step(between(self._root, loss.parent, loss.commit), self._parses)
            for place in new:
                hops[place] = step.follow(place)._replace(commit=loss.commit)
                self._memo.put(questions[place], hops[place])
        return hops


def _chain(place: Place, hops: dict[Place, Trail], seen: frozenset[Place]) -> Trail:
    """Join the hops from a place into one trail."""
    trail = hops[place]
    while trail.status == "moved" and trail.place and hops[trail.place].status != "here":
        if trail.place in seen:
            return Trail("unknown", reason=_CIRCULAR)
        seen |= {trail.place}
        trail = hops[trail.place]
    if trail.status == "ambiguous":
        others = [one for one in trail.candidates if one not in seen]
        return continued(trail, (_chain(one, hops, seen | set(others)) for one in others))
    return trail
