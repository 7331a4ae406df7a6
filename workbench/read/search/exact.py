"""Find the entities that a text names exactly: by key, name, external id or error message."""

from contextlib import suppress
from typing import NamedTuple

from ontology import keys
from plans.model import Entity, external_ids
from workbench.read.graph import Graph
from workbench.read.locating.corpus import Corpus
from workbench.read.locating.messages import find_messages
from workbench.source import paths
from workbench.source.refs import Ref
from workbench.source.repo import repo_name

_MOST_QUOTED = 5


class Quote(NamedTuple):
    source_ref: str  # the line of the message
    is_sure: bool  # else two words are all that matched


def named(graph: Graph, text: str) -> list[str]:
    """Return the keys that a text names: in full, without the prefix in any spelling, or as a path."""
    with suppress(keys.BadKey):
        if graph.state.entity(key := keys.normalize(text)):
            return [key]
    if len(text) > 200 or not text.isprintable():
        return []
    guesses = [f"{prefix}:{keys.fold(text)}" for prefix in graph.session.ontology.prefixes]
    found = [one.key for one in graph.state.entities(guesses)]
    found += graph.state.spelled_like([*guesses, keys.fold(text)])
    path, _, symbol = text.partition("#")
    if graph.index and (path := paths.relative(graph.session.workspace.root, path) or ""):
        key = keys.code_key(repo_name(graph.session), path, symbol)
        found += [one.key for one in graph.state.entities([key])]
    return list(dict.fromkeys(found))


def quoted(graph: Graph, text: str) -> dict[str, Quote]:
    """Return the keys of the code that has the message which a text quotes most fully."""
    if graph.index is None:
        return {}
    corpus, found = Corpus(graph.index.store), dict[str, Quote]()
    messages = find_messages(corpus, [text])
    for file, line, pairs in messages[:_MOST_QUOTED]:
        if len(pairs) == len(messages[0].pairs):
            path = corpus.files[file].path
            key = keys.code_key(
                repo_name(graph.session), path, corpus.outline(file).owners.get(line)
            )
            found.setdefault(key, Quote(str(Ref(path, f"L{line}")), len(pairs) > 1))
    return found


def has_id(entity: Entity, wanted: str) -> bool:
    """Whether an entity has an external id, given alone or as `system:id`."""
    wanted = wanted.strip().casefold()
    for system, value in external_ids(entity.properties).items():
        for one in value if isinstance(value, list) else [value]:
            if wanted in (str(one).casefold(), f"{system}:{one}".casefold()):
                return True
    return False


def with_id(graph: Graph, wanted: str) -> list[str]:
    """Return the keys that have an external id or end in it. It reads every entity that has any."""
    having = graph.memory.entity_rows.containing("properties", '"external_id').column("key")
    found = [one.key for one in graph.state.entities(having) if has_id(one, wanted)]
    ending = f":{keys.fold(wanted)}"
    for kind in graph.session.ontology.types.values():
        if kind.identity == "external_id":
            found += [key for key in graph.keys_of(kind.prefix) if key.endswith(ending)]
    return found
