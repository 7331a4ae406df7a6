"""The knowledge on the code that a prompt points at, by an error message, a traceback or a name."""

from collections.abc import Iterator
from itertools import islice

from ontology import keys
from workbench.read.briefing.files import topics_of_code
from workbench.read.briefing.reminders import Topic
from workbench.read.graph import Graph
from workbench.read.locating.clues import find_clues
from workbench.read.locating.corpus import Corpus
from workbench.read.locating.task import Task
from workbench.source.place import Place
from workbench.source.repo import repo_name

_MOST_CHARACTERS, _MOST_PLACES = 20_000, 5
_SHORTEST_NAME = 3  # "e.g." names no symbol


def topics_pointed_at(graph: Graph, prompt: str) -> Iterator[Topic]:
    """Yield the decisions, rules and bugs of the places that a prompt surely means.

    The ranking of `context` is not used, since any words at all have a best file.
    """
    if graph.index is None:
        return
    places = _sure_places(Corpus(graph.index.store), Task(prompt[:_MOST_CHARACTERS]))
    repo = repo_name(graph.session)
    targets = (keys.code_key(repo, path, symbol) for path, symbol in places)
    yield from topics_of_code(graph, list(islice(targets, _MOST_PLACES)))


def _sure_places(corpus: Corpus, task: Task) -> Iterator[Place]:
    """Yield the places of each clue that fits one file alone."""
    for clue in find_clues(corpus, task):
        if clue.strength < 1:
            continue
        path, outline = corpus.files[clue.file].path, corpus.outline(clue.file)
        symbol = outline.owners.get(clue.line) if clue.line else None
        if clue.kind != "definition":
            yield Place(path, symbol)
        elif symbol and len(name := _last_name(symbol)) >= _SHORTEST_NAME:
            # Several classes of the file may have such a method.
            yield from (Place(path, one) for one in outline.sizes if _last_name(one) == name)


def _last_name(symbol: str) -> str:
    return symbol.rpartition(".")[2]
