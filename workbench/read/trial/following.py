"""Finding the change that a hypothesis was about, after edits, renames, commits and rebases.

A hypothesis that is lost makes a review look clean, and one that is kept too long costs another
assessment. So in doubt it is kept.
"""

from dataclasses import replace

from inbox.hypothesis import Anchor
from workbench.read.trial.diff import Diff, Place
from workbench.source.diff.edits import TOP
from workbench.source.git import git

_HALF = 0.5


def follow(diff: Diff, anchor: Anchor) -> Place | None:
    """Return where a hypothesis stands in a diff, or None if it is about another change."""
    place = _in_its_symbol(diff, anchor) or _moved(diff, anchor)
    if place:
        return replace(place, offset=anchor["offset"])
    # Its symbol is gone, and may live on in the file under another name and in other words.
    for first in diff.places_in(anchor["path"])[:1]:
        is_undone = anchor["symbol"] in (TOP, *first.edit.after.kinds)
        if not is_undone and _spans_its_start(diff, anchor):
            return first
    return None


def _in_its_symbol(diff: Diff, anchor: Anchor) -> Place | None:
    for place in diff.places_in(anchor["path"]):
        if place.part.symbol == anchor["symbol"] and (
            _brings_its_code(place, anchor)
            or place.file_before == anchor["file_before"]
            or _share_kept(place, anchor) >= _HALF
            or _spans_its_start(diff, anchor)
        ):
            return place
    return None


def _moved(diff: Diff, anchor: Anchor) -> Place | None:
    """Return the place that has a hypothesis's change in another symbol or file."""
    # Another diff may move code that was merged, or happen to have the same imports.
    needs_start = bool(diff.places_in(anchor["path"])) or anchor["symbol"] == TOP
    for place in diff.places:
        is_copy = place.part.symbol == anchor["symbol"] and _brings_its_code(place, anchor)
        if is_copy and place.own_lines and (not needs_start or _spans_its_start(diff, anchor)):
            return place
    best = max(diff.places, key=lambda place: _share_kept(place, anchor), default=None)
    if best and _share_kept(best, anchor) >= _HALF and _spans_its_start(diff, anchor):
        return best
    return None


def _brings_its_code(place: Place, anchor: Anchor) -> bool:
    """Whether a place has the suspected code, and did not have it before, as a renamed file did."""
    return place.code == anchor["code"] != place.code_before


def _share_kept(place: Place, anchor: Anchor) -> float:
    """Return the share of the suspected change's lines that a place adds and removes too."""
    lines = anchor["changed_lines"]
    return len(place.changed_lines.intersection(lines)) / len(lines) if lines else 0


def _spans_its_start(diff: Diff, anchor: Anchor) -> bool:
    """Whether a diff starts no later than the suspected change did, and ends after that."""
    ends, start = diff.sides.ends, anchor["base"]
    if ends.base == start:
        return True
    if not (ends.base and start and diff.is_ancestor(ends.base, start)):
        return False
    return not (ends.target and diff.is_ancestor(ends.target, start))


def is_on_other_branch(diff: Diff, anchor: Anchor, place: Place) -> bool:
    """Whether a hypothesis on other code than a place's is about a rival change, not this one.

    A branch's name alone does not tell, as work is often begun on one and committed on another.
    """
    root, branch = diff.session.workspace.root, anchor["branch"]
    if not (branch and diff.branch) or branch == diff.branch or _share_kept(place, anchor) > _HALF:
        return False
    if git(root, "rev-list", "-1", f"{diff.branch}..{branch}", "--", f":(literal){anchor['path']}"):
        return True
    worktree = (git(root, "for-each-ref", "--format=%(worktreepath)", branch) or b"").strip()
    return bool(worktree) and git(root, "symbolic-ref", "HEAD") != f"{branch}\n".encode()
