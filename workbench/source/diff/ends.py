"""The two ends of a comparison, from what was typed."""

import re
from pathlib import Path
from typing import NamedTuple

from plans.issues import did_you_mean, near
from workbench.errors import GraphError
from workbench.source.git import git, must_git


class Ends(NamedTuple):
    base: str | None  # None stands for the state before the first commit
    target: str | None  # None stands for the working tree
    head: str | None
    warning: str | None = None


def ends(root: Path, from_ref: str | None, to_ref: str | None) -> Ends:
    must_git(root, "rev-parse", "--git-dir")  # where git refuses to work, it says why
    head = _commit(root, "HEAD")
    start = head if from_ref is None else resolve(root, from_ref, "--from")
    target = None if to_ref is None else resolve(root, to_ref, "--to")
    tip = target or head
    if start is None or tip is None or (start == tip and (from_ref or not target)):
        return Ends(start, target, head)
    base = _text(git(root, "merge-base", start, tip))
    names = from_ref or "HEAD", to_ref or "HEAD"
    if not base:
        warning = (
            "{} and {} share no commit in this clone, so they were compared directly, and the "
            "changes of both sides are shown. A shallow clone needs `git fetch --unshallow`."
        )
        return Ends(start, target, head, warning.format(*names))
    if base == target and from_ref is None:
        return Ends(_parent(root, target), target, head)
    if base == tip:
        warning = "{1} has no commit that {0} lacks. For what {0} adds, use --from {1} --to {0}."
        return Ends(base, target, head, warning.format(*names))
    return Ends(base, target, head)


def tree_of(root: Path, commit: str | None) -> str:
    """Return a name for the files of a commit. Git knows the empty tree without having stored it."""
    return commit or _text(must_git(root, "hash-object", "-t", "tree", "--stdin"))


def _text(printed: bytes | None) -> str:
    return (printed or b"").decode(errors="replace").strip()


def _commit(root: Path, ref: str) -> str | None:
    # In two steps, since a ref such as `:/words` would take the suffix for more words.
    found = _text(git(root, "rev-parse", "--verify", "--quiet", ref))
    if not re.fullmatch("[0-9a-f]+", found):
        return None
    return _text(git(root, "rev-parse", "--verify", "--quiet", f"{found}^{{commit}}")) or None


def resolve(root: Path, typed: str, flag: str) -> str:
    """Return the commit that was typed after a flag, or raise an error that says what is wrong."""
    ref = typed.strip()
    if not ref or ref.startswith("-") or not ref.isprintable():
        message = f"{flag} takes a branch, tag or commit, and {typed!r} cannot be one."
        raise GraphError("validation_error", message)
    if found := _commit(root, ref):
        return found
    if ".." in ref:
        message = f"{flag} takes one commit, and {ref} is a range."
        if flag in ("--from", "--to"):
            message = (
                f"{flag} takes one commit. Give the ends of the range {ref} as --from and --to."
            )
        raise GraphError("validation_error", message)
    known = _text(git(root, "for-each-ref", "--format=%(refname:short)")).split()
    matches = [name for name in known if name.endswith(f"/{ref}")][:3] or near(ref, known)
    help_ = did_you_mean(matches, "" if known else "The repository has no branches yet.")
    if not matches and _text(git(root, "rev-parse", "--is-shallow-repository")) == "true":
        help_ = "This clone is shallow, so it may have to be fetched."
    message = f"{flag}: there is no commit {ref}. {help_}".strip()
    raise GraphError("not_found", message, detail={"near_matches": matches})


def _parent(root: Path, commit: str) -> str | None:
    if found := _commit(root, f"{commit}^"):
        return found
    # The oldest commit of a shallow clone passes for a first one, and would seem to add every file.
    if b"\nparent " in must_git(root, "cat-file", "commit", commit).partition(b"\n\n")[0]:
        message = f"The parent of {commit[:12]} is not in this shallow clone."
        raise GraphError("not_found", message, next_action="git fetch --deepen=1")
    return None
