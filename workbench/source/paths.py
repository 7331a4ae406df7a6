"""One spelling for each file of the workspace."""

import os
import posixpath
import unicodedata
from pathlib import Path

MAX_FILE_BYTES = 20 * 1024 * 1024  # a larger file is not pinned or compared


class TooLarge(OSError):
    """A file is over MAX_FILE_BYTES."""


def relative(root: Path, typed: str) -> str | None:
    """The path from the root, with `/`. None if it leads out of the workspace."""
    text = unicodedata.normalize("NFC", typed.replace("\\", "/"))
    if "\0" in text:
        return None
    if os.path.isabs(text):
        # The folder may be reached through a link, as /tmp is on some systems.
        inside = (
            path for path in (Path(text), Path(os.path.realpath(text))) if path.is_relative_to(root)
        )
        text = next((path.relative_to(root).as_posix() for path in inside), "..")
    text = posixpath.normpath(text)
    return None if text.partition("/")[0] == ".." else text


def on_disk(root: Path, path: str) -> Path | None:
    """The regular file at a relative path, unless a link leads out of the workspace."""
    for spelling in dict.fromkeys((path, unicodedata.normalize("NFD", path))):
        real = os.path.realpath(os.path.join(root, spelling))
        if real.startswith(os.path.join(root, "")) and os.path.isfile(real):
            return Path(real)
    return None


def read_on_disk(root: Path, path: str) -> bytes | None:
    """Read the file that `on_disk` finds, if any. Raises TooLarge, or another OSError."""
    file = on_disk(root, path)
    if file is None:
        return None
    if file.stat().st_size > MAX_FILE_BYTES:
        raise TooLarge(path)
    return file.read_bytes()


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def folders_of(path: str) -> list[str]:
    """The folders that hold a path, nearest first. The root is "."."""
    parts = [] if path == "." else path.split("/")
    return ["/".join(parts[:size]) or "." for size in reversed(range(len(parts)))]


def folders_above(path: str) -> list[str]:
    """Like `folders_of`, but the root is "", as resolvers spell it."""
    found = []
    while path:
        path = path.rpartition("/")[0]
        found.append(path)
    return found


def join(folder: str, *pieces: str, root: str = ".") -> str:
    """Join and normalize a path, with `/`. It starts with `..` if it leaves the workspace.

    `root` is the spelling of the workspace's top folder, which is "" to resolvers.
    """
    path = posixpath.normpath(posixpath.join(folder, *pieces).replace("\\", "/"))
    return root if path == "." else path
