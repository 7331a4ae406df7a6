"""Which files need a reader, and what they hold now."""

from collections.abc import Collection, Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from workbench.errors import GraphError
from workbench.read.scope import workspace_path
from workbench.session import Session
from workbench.source import paths
from workbench.source.languages.table import ending, language_of
from workbench.source.listing import list_files
from workbench.source.roles import DOC_ENDINGS, is_own_skill, role
from workbench.source.text import Unreadable, source_text

_TEXT = (*DOC_ENDINGS, ".txt", ".org", ".tex")
_VIEWED = (".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")
_OFFICE = (".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".odp", ".xls", ".xlsx", ".ods")
_LFS_POINTER = b"version https://git-lfs"


class Document(NamedTuple):
    path: str
    checksum: str
    size: int  # in bytes

    @property
    def is_viewed(self) -> bool:
        """Whether it is an image or a PDF, which an agent looks at."""
        return ending(self.path) in _VIEWED


class Found(NamedTuple):
    documents: list[Document]
    skipped: dict[str, str]  # with the reason
    all_paths: Collection[str]  # of the whole workspace


def find_documents(session: Session, typed: Sequence[str]) -> Found:
    """Find the documents in some files and folders, or else in the whole workspace."""
    listing = list_files(session.workspace, session.config)
    listed = listing.stamps.keys() | listing.skipped.keys()
    chosen: set[str] = set()
    for text in typed or [str(session.workspace.root)]:
        place = workspace_path(session, text)
        inside = [path for path in listed if place in paths.folders_of(path)]
        if place in listed:
            chosen.add(place)
        elif inside or place == ".":
            chosen.update(filter(_is_document, inside))
        else:
            message = f"There is no file at {text}, or only such as git or the config leaves out."
            raise GraphError("not_found", message)
    found = Found([], {}, listed)
    for path in sorted(chosen):
        try:
            if path in listing.skipped:
                raise Unreadable(listing.skipped[path])
            found.documents.append(read_document(session.workspace.root, path))
        except Unreadable as reason:
            found.skipped[path] = str(reason)
    return found


def _is_document(path: str) -> bool:
    is_for_tools = role(path) in ("manifest", "lock") or path.endswith("CMakeLists.txt")
    is_known = ending(path) in (*_TEXT, *_VIEWED, *_OFFICE)
    return is_known and not is_for_tools and not is_own_skill(path)


def read_document(root: Path, path: str) -> Document:
    """Hash a document. The encoding of a text does not count, nor white space at its lines' ends."""
    if ending(path) in _OFFICE:
        raise Unreadable("it is an office file; save it as PDF or text")
    if (language := language_of(path)) and language.name != "markup":
        raise Unreadable("it is code, which `graph build` reads")
    try:
        data = paths.read_on_disk(root, path)
    except paths.TooLarge:
        raise Unreadable("it is over 20 MiB") from None
    except OSError as error:
        raise Unreadable(f"it cannot be read ({error.strerror})") from None
    if data is None:
        raise Unreadable("it is gone")
    if data.startswith(_LFS_POINTER):
        raise Unreadable("it is a pointer of Git LFS; run `git lfs pull`")
    if ending(path) not in _VIEWED or ending(path) == ".svg":
        lines = source_text(path, data).text.rstrip().splitlines()
        data = "\n".join(line.rstrip() for line in lines).encode()
    return Document(path, sha256(data).hexdigest()[:32], len(data))
