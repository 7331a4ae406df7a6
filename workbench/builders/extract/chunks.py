"""Chunks of documents, and the file beside each output that says what was asked for."""

import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from plans.issues import Issue
from workbench.builders.extract.documents import Document
from workbench.builders.ingest_files import read_text, refusal
from workbench.source.paths import folder_of

_USUAL_FILES, _MOST_FILES = 20, 25  # a folder of up to the most stays in one chunk
_MOST_BYTES = 200_000  # about 50,000 tokens, which leaves a model room to answer


class Chunk(NamedTuple):
    checksums: dict[str, str]  # of each file, as it was when the chunk was handed out
    prompt_version: int
    deep: bool

    def save(self, output: Path) -> None:
        _beside(output).write_text(json.dumps(self._asdict()), encoding="utf-8")


def chunk_of(output: Path) -> Chunk | None:
    """Return the chunk that a file is the output of, or None if `extract` did not ask for it."""
    if output.suffix != ".json" or not (file := _beside(output)).is_file():
        return None
    try:
        return TypeAdapter(Chunk).validate_json(read_text(file))
    except ValidationError:
        issue = Issue("invalid_chunk", "It is damaged.", suggestion="Run `graph extract` again.")
        raise refusal(file, [issue]) from None


def _beside(output: Path) -> Path:
    return output.with_suffix(".chunk")


def in_groups(documents: list[Document]) -> list[list[Document]]:
    """Group the texts, a folder's together, and leave each image or PDF alone."""
    texts = [one for one in documents if not one.is_viewed]
    texts.sort(key=lambda one: (folder_of(one.path).split("/"), one.path))
    groups: list[list[Document]] = []
    for _, folder in groupby(texts, lambda one: folder_of(one.path)):
        for part in _split(list(folder)):
            if groups and _fits(groups[-1] + part, _USUAL_FILES):
                groups[-1] += part
            else:
                groups.append(part)
    return groups + [[one] for one in documents if one.is_viewed]


def _split(folder: list[Document]) -> Iterator[list[Document]]:
    if _fits(folder, _MOST_FILES):
        yield folder
        return
    part: list[Document] = []
    for document in folder:
        if part and not _fits([*part, document], _USUAL_FILES):
            yield part
            part = []
        part.append(document)
    yield part


def _fits(documents: list[Document], most_files: int) -> bool:
    return len(documents) <= most_files and sum(one.size for one in documents) <= _MOST_BYTES
