"""The latest commits, and the files that each changed under the names that they have at HEAD."""

import unicodedata
from collections.abc import Iterator
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from workbench.errors import GraphError
from workbench.source.git import must_git
from workbench.source.head import Head

# Only plumbing is used, which heeds few settings. These options override the few.
_PLAIN = (
    "--no-replace-objects",
    *("-c", "mailmap.file=", "-c", "mailmap.blob=", "-c", "core.attributesFile="),
)
_FORMAT = "%x00%ct%x00%at%x00%aN%x00%aE%x00%s%x00"
_RENAME_LIMIT = 1000

# The paths that differ between a commit and one parent, and the new name of each that was renamed.
Diff = tuple[list[str], dict[str, str]]
Diffs = dict[tuple[str, str], Diff]  # by commit and parent, which is "" for a first commit


class Commit(NamedTuple):
    id: str
    parents: list[str]
    time: int | None  # in seconds; None if it is no number
    authored: int | None
    name: str
    email: str
    subject: str
    paths: list[str] | None = None  # None where the clone cannot tell


class History(NamedTuple):
    commits: list[Commit]  # the newest first
    has_more: bool
    notes: list[str]
    diffs: Diffs  # to be given to the next reading


def read_history(root: Path, head: Head, known: Diffs) -> History:
    commits, notes = list(_commits(root, head)), []
    has_more = len(commits) > head.depth
    del commits[head.depth :]
    # To git, the commit at which a shallow clone ends seems to add every file.
    cut = {one.id for one in commits if one.id in head.shallow and _has_parent(root, one.id)}
    if cut:
        notes.append(
            "This is a shallow clone: history ends early, and the files of its oldest commit "
            "are unknown. `git fetch --unshallow` gets the rest."
        )
    pairs = [(c.id, parent) for c in commits if c.id not in cut for parent in c.parents or [""]]
    try:
        known = known | _diffs(root, [pair for pair in pairs if pair not in known], "-M")
        diffs = known = {pair: known[pair] for pair in pairs}
    except GraphError:
        known = {}
        try:
            diffs = _diffs(root, pairs, "-M100%")
            lost = "a file that was renamed and edited at once loses its earlier commits"
        except GraphError:
            diffs, lost = {}, "no commit is linked to its files"
        notes.append(f"The clone lacks old content, as a partial one does, so {lost}.")
    return History(_with_paths(commits, diffs), has_more or bool(cut), notes, known)


def _git(root: Path, *args: str, stdin: str = "") -> list[str]:
    printed = must_git(root, *_PLAIN, *args, stdin=stdin.encode()).decode(errors="replace")
    return unicodedata.normalize("NFC", printed).split("\0")


def _commits(root: Path, head: Head) -> Iterator[Commit]:
    most = f"--max-count={min(head.depth + 1, 10**9)}"
    options = most, "--parents", "--encoding=UTF-8", f"--format={_FORMAT}"
    fields = _git(root, "rev-list", *options, head.commit, "--")
    for at in range(0, len(fields) - 6, 6):
        _, id_, *parents = fields[at].split()
        time, authored = (int(one) if one.isdecimal() else None for one in fields[at + 1 : at + 3])
        name, email, subject = fields[at + 3 : at + 6]
        yield Commit(id_, parents, time, authored, name, email, subject)


def _has_parent(root: Path, commit: str) -> bool:
    return "\nparent " in _git(root, "cat-file", "commit", commit)[0].partition("\n\n")[0]


def _diffs(root: Path, pairs: list[tuple[str, str]], renames: str) -> Diffs:
    if not pairs:
        return {}
    options = [
        "--stdin",
        "--always",
        "--root",
        "-r",
        "-z",
        "--name-status",
        "--ignore-submodules=none",
    ]
    asked = "".join(f"{commit} {parent}".strip() + "\n" for commit, parent in pairs)
    words = iter(_git(root, "diff-tree", *options, renames, f"-l{_RENAME_LIMIT}", stdin=asked)[:-1])
    found: list[Diff] = []
    for word in words:
        if len(word) >= 40:  # a commit's id begins each answer
            found.append(([], {}))
            continue
        path, (paths, renamed) = next(words), found[-1]
        if word.startswith("R"):
            old, path = path, next(words)
            renamed[old] = path
        paths.append(path)
    if len(found) != len(pairs):
        raise GraphError("git_failed", "git left commits out.")
    return dict(zip(pairs, found, strict=True))


def _with_paths(commits: list[Commit], diffs: Diffs) -> list[Commit]:
    """Give each commit its files, under the names that they have at HEAD.

    Renames are handed from child to parent, since dates say nothing of order across branches.
    """
    by_id = {commit.id: commit for commit in commits}
    later: dict[str, dict[str, str]] = {}  # for a commit, the names at HEAD of its renamed files
    order = TopologicalSorter({one.id: one.parents for one in commits}).static_order()
    for id_ in reversed([one for one in order if one in by_id]):
        commit, names = by_id[id_], later.pop(id_, {})
        changed = []
        for parent in commit.parents or [""]:
            if (id_, parent) in diffs:
                paths, renamed = diffs[id_, parent]
                changed.append(set(paths))
                earlier = names | {old: names.get(new, new) for old, new in renamed.items()}
                later[parent] = earlier | later.get(parent, {})
        if changed:
            # A merge changed only what differs from every parent.
            paths = sorted({names.get(path, path) for path in set.intersection(*changed)})
            by_id[id_] = commit._replace(paths=paths)
    return list(by_id.values())
