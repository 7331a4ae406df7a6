"""Whether some paths have changed, found without listing the whole checkout."""

import os
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path

from workbench.source.git import must_git
from workbench.source.paths import folders_of
from workbench.store.cache import Cache
from workbench.store.store import Store


def changed_since_build(root: Path, index: Store, paths: Collection[str]) -> set[str]:
    """Return the paths that may differ from what the last build saw. Git is not run.

    A file that no build has read only has to exist, and a folder to hold an unchanged file.
    """
    files = Cache(index.db).get("state", "files", {})

    def is_unchanged(path: str) -> bool:
        try:
            found = os.lstat(f"{root}/{path}")
            if files[path] is None:
                return True
            stamp, content = files[path]
            if stamp == (found.st_size, found.st_mtime_ns, found.st_ctime_ns):
                return True
            return bool(content.startswith(sha256((root / path).read_bytes()).hexdigest()[:32]))
        except OSError:
            return False

    unchanged = {path for path in paths if path in files and is_unchanged(path)}
    nearest = {path.rpartition("/")[0]: path for path in unchanged}
    return set(paths).difference(unchanged, ["."], *map(folders_of, nearest.values()))


def changed_since_commit(root: Path, commit: str, paths: Collection[str]) -> set[str]:
    """Return the files and folders in which the working tree differs from a commit."""
    from workbench.source.diff import blobs

    printed = must_git(root, "diff-index", "--name-only", "-z", commit, "--")
    files = set(map(blobs.path_of, blobs.fields(printed)))
    return files.union(*map(folders_of, files)).intersection(paths)
