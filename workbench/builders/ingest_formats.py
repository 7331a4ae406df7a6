"""Hand each file of an ingest to the reader of its format, and join what they say."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from workbench.builders.graphify.reading import Fragment, read_fragment
from workbench.builders.graphify.translate import translate as translate_fragments
from workbench.builders.ingest_files import read_text
from workbench.builders.mcp_memory.reading import MemoryFile, is_memory_file, read_memory_file
from workbench.builders.mcp_memory.translate import translate as translate_memory
from workbench.session import Session
from workbench.write.extraction import Extraction


class Files(NamedTuple):
    fragments: list[Fragment]
    memories: list[MemoryFile]


def read_files(paths: Iterable[Path]) -> Files:
    files = Files([], [])
    for path in dict.fromkeys(paths):
        text = read_text(path)
        if is_memory_file(path, text):
            files.memories.append(read_memory_file(path, text))
        else:
            files.fragments.append(read_fragment(path, text))
    return files


def translate(session: Session, files: Files) -> Extraction:
    extraction = translate_fragments(session, files.fragments)
    for memory in files.memories:
        translate_memory(session, memory, extraction)
    return extraction
