"""Hand each file of an ingest to the reader of its format, and join what they say."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from workbench.builders.extract.chunks import chunk_of
from workbench.builders.graphify.reading import Fragment, read_fragment
from workbench.builders.graphify.translate import translate as translate_fragments
from workbench.builders.ingest_files import read_text
from workbench.builders.mcp_memory.reading import MemoryFile, is_memory_file, read_memory_file
from workbench.builders.mcp_memory.translate import translate as translate_memory
from workbench.errors import GraphError
from workbench.session import Session
from workbench.write.extraction import Extraction


class Files(NamedTuple):
    fragments: list[Fragment]
    memories: list[MemoryFile]
    set_aside: dict[Path, GraphError]  # outputs of `extract` that are missing or broken


def read_files(paths: Iterable[Path]) -> Files:
    """Read and check every file. One fault refuses them all, but a chunk's output stands alone."""
    files = Files([], [], {})
    for path in dict.fromkeys(paths):
        if chunk := chunk_of(path):
            try:
                files.fragments.append(read_fragment(path, read_text(path), chunk))
            except GraphError as error:
                files.set_aside[path] = error
        elif is_memory_file(path, text := read_text(path)):
            files.memories.append(read_memory_file(path, text))
        else:
            files.fragments.append(read_fragment(path, text))
    if not (files.fragments or files.memories):
        raise next(iter(files.set_aside.values()))
    return files


def translate(session: Session, files: Files) -> Extraction:
    extraction = translate_fragments(session, files.fragments)
    for memory in files.memories:
        translate_memory(session, memory, extraction)
    extraction.set_aside = {str(path): error.message for path, error in files.set_aside.items()}
    return extraction
