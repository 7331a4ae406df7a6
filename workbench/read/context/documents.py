"""Keep the documents that add little from crowding a context pack."""

import re
from collections.abc import Iterator

from workbench.read.context.gathering import Candidate
from workbench.read.graph import Graph
from workbench.source.instructions import is_instruction_file

_CHANGELOG = re.compile(
    r"(?:^|/)(?:change[-_]?logs?|changes|history|news|releases|release[-_]?notes|whats[-_]?new)"
    r"(?:\.d)?(?:/|(?:[-_.]v?\d[^/]*)?\.\w+$)",
    re.IGNORECASE,
)
_CHANGELOG_SHARE = 0.5


def sifted(graph: Graph, candidates: list[Candidate]) -> Iterator[Candidate]:
    """Yield the candidates, without the sections of instruction files, which are served as rules.

    A changelog has a section with the words of almost any task, so only the best one keeps
    some of its worth.
    """
    documents = [one.key for one in candidates if one.kind == "document"]
    paths = {
        entity.key: str(entity.properties.get("path", ""))
        for entity in graph.state.entities(documents)
        if graph.is_indexed(entity.key)
    }
    share = _CHANGELOG_SHARE
    for one in sorted(candidates, key=lambda one: (-one.worth, one.key)):
        path = paths.get(one.key, "")
        if is_instruction_file(path):
            continue
        if _CHANGELOG.search(path):
            yield one._replace(worth=one.worth * share)
            share = 0
        else:
            yield one
