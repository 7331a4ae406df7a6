"""Where a project's data lives. Git's layout is read from disk, which is quicker than running it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from workbench.errors import bad

if TYPE_CHECKING:
    from workbench.database_url import DatabaseUrl

FOLDER = ".graph"
MEMORY_FILE = "memory.db"
BRANCH = "graph-memory"  # the git branch that carries the memory between clones
_IGNORE = "*\n!/config.toml\n!/ontology.toml\n"


class Workspace(NamedTuple):
    root: Path
    git_common: Path | None  # the folder that all worktrees share; None outside git
    memory: Path
    start: Path  # the folder that the caller is in
    server: "DatabaseUrl | None" = None  # where the memory is, if not in the file `memory`
    is_shared: bool = False  # whether other repositories may use the same store

    @property
    def store(self) -> str:
        """Where the memory is, with no password."""
        return str(self.server or self.memory)

    @property
    def folder(self) -> Path:
        return self.root / FOLDER

    @property
    def index_file(self) -> Path:
        return self.folder / "index.db"


def locate(start: Path) -> Workspace:
    if not start.is_dir():
        raise bad(f"There is no folder {start}.")
    start = start.resolve()
    upward = [start, *start.parents]
    root, common = next(
        ((folder, found) for folder in upward if (found := _git_common(folder))), (None, None)
    )
    if root is None:
        root = next((folder for folder in upward if (folder / FOLDER).is_dir()), start)
    memory = root / FOLDER / MEMORY_FILE
    if home := os.environ.get("GRAPH_HOME"):
        memory = Path(home).expanduser().resolve() / MEMORY_FILE
    elif common:
        # A store made before `git init` goes on being used, from every worktree.
        places = upward[: upward.index(root) + 1]
        if common.name == ".git":
            places.append(common.parent)
        earlier = (place / FOLDER / MEMORY_FILE for place in places)
        memory = next((path for path in earlier if path.is_file()), common / "graph" / MEMORY_FILE)
    if url := os.environ.get("GRAPH_DATABASE_URL", "").strip():
        from workbench.database_url import DatabaseUrl

        return Workspace(root, common, memory, start, DatabaseUrl(url), is_shared=True)
    return Workspace(root, common, memory, start, is_shared=bool(home))


def _git_common(folder: Path) -> Path | None:
    git = folder / ".git"
    if git.is_file():
        pointer = os.fsdecode(git.read_bytes()).strip()
        if not pointer.startswith("gitdir:"):
            return None
        git = folder / pointer.removeprefix("gitdir:").strip()
    if not (git / "HEAD").exists():
        return None
    if (git / "commondir").is_file():
        git /= os.fsdecode((git / "commondir").read_bytes()).strip()
    return git.resolve()


def tracking_ref(remote: str) -> str:
    """Return the ref in which git keeps a remote's memory branch."""
    return f"refs/remotes/{remote}/{BRANCH}"


def make_folder(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if folder.name == FOLDER and not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text(_IGNORE)
