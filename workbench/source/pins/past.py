"""When pinned text was last in this branch's history, and which commit changed it."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from workbench.errors import GraphError
from workbench.source.diff import blobs
from workbench.source.diff.ends import resolve
from workbench.source.git import git, must_git
from workbench.source.head import find_head
from workbench.source.pins.file import CitedFile
from workbench.source.pins.versions import Entry, Versions, spellings
from workbench.source.place import Place
from workbench.workspace import Workspace

MAX_VERSIONS = 50  # of a file, read in search of a pin's text
_DEEPEN = "git fetch --unshallow"

Holds = Callable[[CitedFile, Place], bool]


class Held(NamedTuple):
    """The newest committed version that held a pin's text, and the commit that changed it.

    With a `reason`, the commit is not known, and the version may not be either. Without one,
    a `changed_by` of None means that the change is not committed yet.
    """

    file: CitedFile | None = None
    place: Place | None = None
    changed_by: str | None = None
    reason: str = ""


class _Commit(NamedTuple):
    parents: list[str]  # the nearest ancestors that touched the paths
    entries: dict[str, Entry | None]


class Past:
    """The history of HEAD during one command."""

    def __init__(self, workspace: Workspace, versions: Versions | None = None) -> None:
        self._root, self._is_outside_git = workspace.root, workspace.git_common is None
        self._versions = versions or Versions(workspace)
        head = find_head(workspace, depth=1)
        self._shallow = set(head.shallow if head else ())
        self._log = cache(self._read_log)
        self._renames = cache(self._read_renames)

    def last_held(self, places: Sequence[Place], holds: Holds) -> Held | None:
        """Find the last version that held the text. None means that no commit ever did.

        `places` has the place as pinned and, if it has moved, the place now.
        """
        if not self._versions.head:
            return Held(reason="there is no git history")
        try:
            return self._search(places, holds)
        except GraphError as error:
            return Held(reason=error.message)

    def held_since(self, base: str, places: Sequence[Place], holds: Holds) -> bool:
        """Tell whether `base` or a commit of base..HEAD held the text. In doubt, one did."""
        versions = self._versions
        try:
            for place in places:
                changes = versions.changes_since(base).get(place.path, [])
                entries = [versions.tree(base).get(place.path), *(one.after for one in changes)]
                versions.load(entries)
                files = (versions.file(place.path, entry) for entry in dict.fromkeys(entries))
                if any(file and holds(file, place) for file in files):
                    return True
        except GraphError:
            return True
        return False

    def merge_base(self, ref: str) -> str:
        """Return the commit at which HEAD and a ref parted. Raises GraphError if there is none."""
        if self._is_outside_git:
            raise GraphError("not_found", "--since needs history, and this is no git checkout.")
        must_git(self._root, "rev-parse", "--git-dir")  # where git refuses to work, it says why
        commit = resolve(self._root, ref, "--since")
        if base := git(self._root, "merge-base", commit, "HEAD"):
            return base.decode().strip()
        message = f"--since: {ref} and HEAD share no commit"
        if not self._shallow:
            raise GraphError("not_found", f"{message}.")
        message += " in this shallow clone. Fetch the history (`fetch-depth: 0` in GitHub Actions)."
        raise GraphError("not_found", message, next_action=_DEEPEN)

    def _search(self, places: Sequence[Place], holds: Holds) -> Held | None:
        """Walk back through the commits that lack the text, to one whose parents all have it."""
        log = self._log(frozenset(place.path for place in places))
        if not log:
            return Held(reason=self._gap(self._shallow)) if self._shallow else None
        self._versions.load(entry for one in log.values() for entry in one.entries.values())

        @cache
        def held_at(commit: str) -> Held | None:
            for place in reversed(places if commit in log else ()):
                file = self._versions.file(place.path, log[commit].entries[place.path])
                if file and holds(file, place):
                    return Held(file, place)
            return None

        newest = next(iter(log))
        if held := held_at(newest):
            return held
        lacking, at_merge = {newest}, None
        for commit, (parents, _) in log.items():
            if commit not in lacking:
                continue
            others = [parent for parent in parents if not held_at(parent)]
            lacking.update(others)
            if held := next(filter(None, map(held_at, parents)), None):
                held = held._replace(changed_by=commit)
                if not others:
                    return self._past_move(held, log[commit], places, holds)
                at_merge = at_merge or held  # it is the change only if its other side has none
        if reason := self._gap(lacking) or _limit(lacking, log):
            return (at_merge or Held())._replace(changed_by=None, reason=reason)
        if at_merge is None and self._shallow:
            return Held(reason=self._gap(self._shallow))
        return at_merge

    def _past_move(
        self, held: Held, commit: _Commit, places: Sequence[Place], holds: Holds
    ) -> Held | None:
        """Search on if a commit only took the code to a stop on the way to its place now."""
        if len(places) == 1 or held.place is None:
            return held
        for place in places:
            file = self._versions.file(place.path, commit.entries[place.path])
            if file and (not place.symbol or place.symbol in file.names or file.has_errors):
                return held
        path = self._renames(held.changed_by).get(held.place.path)
        if path and (stop := held.place._replace(path=path)) not in places:
            return self._search([*places, stop], holds)
        return held._replace(changed_by=None, reason="the code moved more than once")

    def _gap(self, commits: set[str]) -> str:
        """Say why the past of these commits is unknown, if a shallow clone ends at one."""
        if commits & self._shallow:
            return f"this clone is shallow, and `{_DEEPEN}` brings its older history"
        return ""

    def _read_log(self, paths: frozenset[str]) -> dict[str, _Commit]:
        """List the latest commits that touched these paths, each before its parents."""
        options = ("--parents", "--date-order", f"--max-count={MAX_VERSIONS}")
        printed = self._versions.run("rev-list", *options, "HEAD", "--", *spellings(paths))
        lines = map(str.split, printed.decode().splitlines())
        parents = {commit: others for commit, *others in lines}
        entries = self._versions.entries(parents, sorted(paths))
        return {commit: _Commit(parents[commit], entries[commit]) for commit in parents}

    def _read_renames(self, commit: str) -> dict[str, str]:
        options = ("-r", "-z", "-M", "--diff-filter=R", "--name-status", "--no-commit-id")
        fields = blobs.fields(self._versions.run("diff-tree", *options, commit))
        names = [blobs.path_of(field) for field in fields]
        return dict(zip(names[1::3], names[2::3], strict=True))


def _limit(commits: set[str], log: dict[str, _Commit]) -> str:
    """Say why the past of these commits is unknown, if one is older than those that were read."""
    if commits - log.keys():
        return f"only the last {MAX_VERSIONS} versions of the file were searched"
    return ""
