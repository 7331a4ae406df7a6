"""The records that files were extracted. Each is an entity in memory, so that it is shared.

A record's key follows from all that it says, so clones that extract at once never disagree on one.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from plans.approved import EXTRACTED_PREFIX
from plans.model import Entity, Json, digest, to_json
from workbench.builders.extract.chunks import Chunk
from workbench.builders.extract.documents import Document
from workbench.read.graph import Graph
from workbench.session import Session
from workbench.source.repo import other_names, repo_name

_READING, _OUTDATED = "extracted", "outdated"  # the properties of a record


class Reading(NamedTuple):
    """One version of a file, and the prompt that it was read with."""

    checksum: str
    prompt_version: int
    deep: bool


class Records:
    """The readings that memory rests on: for each file, those of its last extracted version."""

    def __init__(self, session: Session) -> None:
        repos = repo_name(session), *other_names(session)
        prefixes = [f"{EXTRACTED_PREFIX}{digest(repo, 8)}:" for repo in repos]
        self._own_prefix = prefixes[0]
        self._readings: dict[str, dict[str, Reading]] = defaultdict(dict)  # by file, then by key
        self._outdated: set[str] = set()
        entities = Graph.of_memory(session).memory.unretracted
        for prefix in prefixes:
            for entity in entities.between("key", prefix, f"{prefix}~").rows(Entity):
                file, _, _ = entity.key.removeprefix(prefix).partition(":")
                if entity.properties.get(_OUTDATED):
                    self._outdated.add(entity.key)
                elif reading := _reading(entity):
                    self._readings[file][entity.key] = reading

    def done(
        self, documents: list[Document], all_paths: Collection[str], prompt_version: int, deep: bool
    ) -> set[Document]:
        """Return the documents that were read as they are now, with a prompt as new and as deep.

        That was where they are, or at a path that no file has any more.
        """
        checksums = {
            file: {
                one.checksum
                for one in readings.values()
                if one.prompt_version >= prompt_version and (one.deep or not deep)
            }
            for file, readings in self._readings.items()
        }
        gone = checksums.keys() - set(map(_file, all_paths))
        moved = {checksum for file in gone for checksum in checksums[file]}
        return {one for one in documents if one.checksum in checksums.get(_file(one.path), moved)}

    def updates(self, path: str, chunk: Chunk) -> dict[str, Json]:
        """Return the properties to write, by key, so that a file of a chunk counts as done."""
        new = Reading(chunk.checksums[path], chunk.prompt_version, chunk.deep)
        earlier = self._readings.get(_file(path), {})
        found: dict[str, Json] = {
            key: {_OUTDATED: True} for key, old in earlier.items() if old.checksum != new.checksum
        }
        if new not in earlier.values():
            key = f"{self._own_prefix}{_file(path)}:{digest(to_json(new), 12)}"
            found[key] = {_OUTDATED: False} if key in self._outdated else {_READING: new._asdict()}
        return found


def _file(path: str) -> str:
    return digest(path, 16)


def _reading(record: Entity) -> Reading | None:
    match record.properties.get(_READING):
        case {"checksum": str(checksum), "prompt_version": int(version), "deep": bool(deep)}:
            return Reading(checksum, version, deep)
    return None
