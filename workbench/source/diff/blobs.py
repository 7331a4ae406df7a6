"""The files of a commit, read from git's objects."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from workbench.errors import GraphError
from workbench.source.git import must_git
from workbench.source.listing import shown_name
from workbench.source.paths import MAX_FILE_BYTES

LINK, SUBMODULE = 0o120000, 0o160000
TOO_LARGE = "it is over 20 MiB"
ABSENT = "its content is not in this clone"
_BATCH_BYTES = 32 * 1024 * 1024


def fields(printed: bytes) -> list[str]:
    """What git printed with -z."""
    return printed.decode(errors="surrogateescape").split("\0")[:-1]


def path_of(name: str) -> str:
    """A file's name as keys and replies spell it."""
    return unicodedata.normalize("NFC", shown_name(name))


def entries(root: Path, tree: str) -> Iterator[tuple[str, int, str]]:
    """The name, mode and object of each file."""
    for entry in fields(must_git(root, "ls-tree", "-r", "-z", tree)):
        about, _, name = entry.partition("\t")
        mode, _, oid = about.split()
        yield name, int(mode, 8), oid


def matching(root: Path, patterns: Sequence[str], commits: Iterable[str | None]) -> set[str]:
    """The paths of these commits that fit ignore patterns. None stands for the working tree."""
    excludes = [f"--exclude={pattern}" for pattern in patterns]
    return {
        path_of(name)
        for commit in (commits if patterns else ())
        for which in [f"--with-tree={commit}" if commit else "-o"]
        for name in fields(must_git(root, "ls-files", "-z", "-ci", which, *excludes))
    }


def read(root: Path, oids: Iterable[str]) -> Iterator[tuple[str, bytes | str]]:
    """Each object with its bytes, or with the reason why there are none."""
    batch: list[str] = []
    held = 0
    for line in _cat(root, "--batch-check", list(dict.fromkeys(oids))).decode().splitlines():
        oid, *_, size = line.split()
        if not size.isdecimal():
            yield oid, ABSENT
        elif int(size) > MAX_FILE_BYTES:
            yield oid, TOO_LARGE
        else:
            batch.append(oid)
            if (held := held + int(size)) > _BATCH_BYTES:
                yield from _contents(root, batch)
                batch, held = [], 0
    yield from _contents(root, batch)


def _contents(root: Path, oids: list[str]) -> Iterator[tuple[str, bytes]]:
    printed, at = _cat(root, "--batch", oids), 0
    for oid in oids:
        start = printed.index(b"\n", at) + 1
        end = start + int(printed[at:start].split()[2])
        yield oid, printed[start:end]
        at = end + 1


def _cat(root: Path, mode: str, oids: list[str]) -> bytes:
    if not oids:
        return b""
    try:
        return must_git(root, "cat-file", "--buffer", mode, stdin="\n".join(oids).encode() + b"\n")
    except GraphError as error:
        hint = "Nothing is fetched, so a partial clone may lack the files of a commit."
        raise GraphError(error.code, f"{error.message.rstrip('.')}. {hint}") from None
