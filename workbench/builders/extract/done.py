"""The record that a file was extracted: one entity in memory for each file, so that it is shared.

It holds hashes alone, so that a search for a document's words does not find it.
"""

from collections import defaultdict
from collections.abc import Collection

from plans.approved import EXTRACTED_PREFIX
from plans.model import Entity, Json, digest
from workbench.builders.extract.chunks import Chunk
from workbench.builders.extract.documents import Document
from workbench.read.graph import Graph
from workbench.session import Session
from workbench.source.repo import other_names, repo_name

_PROPERTY = "extracted"  # one value, so that a clash between clones is decided as a whole


def done_op(repo: str, path: str, chunk: Chunk) -> Json:
    record = {
        "checksum": chunk.checksums[path],
        "prompt_version": chunk.prompt_version,
        "deep": chunk.deep,
    }
    subject = {"key": _prefix(repo) + digest(path, 16), "properties": {_PROPERTY: record}}
    return {"op": "upsert_entity", "subject": subject}


def _prefix(repo: str) -> str:
    return f"{EXTRACTED_PREFIX}{digest(repo, 8)}:"


class Done:
    """The files that were extracted with a prompt that is at least as new and as deep as one."""

    def __init__(
        self, session: Session, all_paths: Collection[str], prompt_version: int, deep: bool
    ) -> None:
        entities = Graph.of_memory(session).memory.unretracted
        self._checksums: dict[str, set[str]] = defaultdict(set)  # by the hash of the path
        for prefix in map(_prefix, (repo_name(session), *other_names(session))):
            for entity in entities.between("key", prefix, f"{prefix}~").rows(Entity):
                match entity.properties.get(_PROPERTY):
                    case {
                        "checksum": str(checksum),
                        "prompt_version": int(version),
                        "deep": was_deep,
                    }:
                        if version >= prompt_version and (was_deep or not deep):
                            self._checksums[entity.key.removeprefix(prefix)].add(checksum)
        gone = self._checksums.keys() - {digest(path, 16) for path in all_paths}
        self._moved = {checksum for name in gone for checksum in self._checksums[name]}

    def has(self, document: Document) -> bool:
        """Whether a file was read as it is now: where it is, or at a path that it has left."""
        return document.checksum in self._checksums.get(digest(document.path, 16), self._moved)
