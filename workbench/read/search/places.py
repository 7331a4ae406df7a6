"""Expand a scope into a chain of levels: the thing named, what lies in it, and what holds it."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ontology import keys
from plans.model import Entity
from workbench.read.code import holds, short
from workbench.read.graph import Graph
from workbench.read.knowledge import around
from workbench.read.scope import path_key
from workbench.source.repo import other_names, repo_name


class Level(NamedTuple):
    keys: list[str]
    overlap: float
    with_contents: bool = False  # of a code key
    is_wider: bool = False  # a whole service or repository, of which the scope is a part


class Places:
    def __init__(self, levels: Iterable[Level]) -> None:
        self.exact: dict[str, float] = {}
        self.roots: dict[str, float] = {}
        for level in levels:
            for found in (self.exact, self.roots) if level.with_contents else (self.exact,):
                found |= {key: max(level.overlap, found.get(key, 0)) for key in level.keys}

    def overlap(self, key: str) -> float:
        roots = self.roots.items() if key.startswith(keys.CODE) else ()
        inside = (0.9 * overlap for root, overlap in roots if holds(root, key))
        return max([self.exact.get(key, 0), *inside])


def scope_chain(graph: Graph, kind: str, value: str) -> list[Level]:
    """Return the levels of one `kind:value`, nearest first. A name that is not stored is refused."""
    if kind == "path":
        key = path_key(graph.session, value)
        if key in graph.moves.redirects:
            key = graph.entity(key).key
        path, symbol = keys.code_place(key)
        is_there = os.path.exists(graph.session.workspace.root / path)  # of any length
        if not graph.state.entity(key) and (not is_there or (symbol and graph.index)):
            graph.warnings.append(f"There is no {short(key)}, so only what holds it was looked at.")
        return code_chain(graph, key)
    if kind == "repo":
        return _repo_chain(graph, value)
    key = graph.entity(value if kind == "key" else f"{kind}:{value.removeprefix(kind + ':')}").key
    if key.startswith(keys.CODE):
        return code_chain(graph, key)
    return _repo_chain(graph, key) if key.startswith("repo:") else key_chain(graph, key)


def key_chain(graph: Graph, key: str) -> list[Level]:
    folders = [folder for service, folder in _components(graph) if service == key]
    repos = [fact.object for fact in graph.facts("subject", [key], predicates=("DEFINED_IN",))]
    if repos and not folders and _sole_service(graph, own_repos(graph)) == [key]:
        folders = [keys.code_key(repo_name(graph.session), ".")]
    return [Level([key], 1), Level(folders, 0.7, True), Level(repos, 0.5, is_wider=True)]


def code_chain(graph: Graph, key: str) -> list[Level]:
    outer = [Level([one], 0.6 + 0.3 * 0.7**step) for step, one in enumerate(around(key), 1)]
    components = [(folder, service) for service, folder in _components(graph) if holds(folder, key)]
    nearest = max((len(folder.removesuffix(".")) for folder, _ in components), default=0)
    services = [one for folder, one in components if len(folder.removesuffix(".")) == nearest]
    repos = own_repos(graph)
    services += _sole_service(graph, repos)
    wider = [Level(services, 0.5, is_wider=True), Level(repos, 0.4, is_wider=True)]
    return [Level([key], 1, True), *outer, *wider]


def _sole_service(graph: Graph, repos: list[str]) -> list[str]:
    """Return the repository's service if people have named just one: all its code is that one's."""
    stated = graph.memory.links(
        "object", graph.all_names(repos), graph.as_of, predicates=("DEFINED_IN",)
    )
    named = {graph.state.canonical(link.subject) for link in stated}
    return [*named] if len(named) == 1 else []


def _repo_chain(graph: Graph, value: str) -> list[Level]:
    name, own = keys.fold(value).removeprefix("repo:"), own_repos(graph)
    is_own = name in ("current", ".", *_own_names(graph)) or f"repo:{name}" in own
    repos = own if is_own else _repos_named(graph, name) or [graph.entity(f"repo:{name}").key]
    services = [fact.subject for fact in graph.facts("object", repos, predicates=("DEFINED_IN",))]
    code = [keys.code_key(repo_name(graph.session), ".")] if is_own else []
    return [Level(repos, 1), Level(services, 0.7), Level(code, 0.6, True)]


def own_repos(graph: Graph) -> list[str]:
    """Return this repository's keys: by its name alone, or with its host and organisation."""
    found = (key for name in _own_names(graph) for key in _repos_named(graph, name))
    return list(dict.fromkeys(found))


def _own_names(graph: Graph) -> list[str]:
    return [repo_name(graph.session), *other_names(graph.session)]


def _repos_named(graph: Graph, name: str) -> list[str]:
    found = (key for key in graph.keys_of("repo") if f"/{key[5:]}".endswith(f"/{name}"))
    return list(dict.fromkeys(map(graph.state.canonical, found)))


def _components(graph: Graph) -> Iterator[tuple[str, str]]:
    """Yield the services that manifests declare, each with its folder."""
    if graph.index is None:
        return
    repo = repo_name(graph.session)
    for entity in graph.index.of_type("service").rows(Entity):
        if isinstance(path := entity.properties.get("path"), str):
            yield graph.state.canonical(entity.key), keys.code_key(repo, path)
