"""What a scope takes in: the thing named, what lies in it, and what holds it."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ontology import keys
from plans.model import Entity
from workbench.read.code import holds, short
from workbench.read.graph import Graph
from workbench.read.knowledge import around
from workbench.read.scope import path_key
from workbench.source.repo import repo_name


class Rung(NamedTuple):
    keys: list[str]
    overlap: float
    with_contents: bool = False  # of a code key
    is_wider: bool = False  # a whole service or repository, of which the scope is a part


class Places:
    def __init__(self, rungs: Iterable[Rung]) -> None:
        self.exact: dict[str, float] = {}
        self.roots: dict[str, float] = {}
        for rung in rungs:
            for found in (self.exact, self.roots) if rung.with_contents else (self.exact,):
                found |= {key: max(rung.overlap, found.get(key, 0)) for key in rung.keys}

    def overlap(self, key: str) -> float:
        roots = self.roots.items() if key.startswith(keys.CODE) else ()
        inside = (0.9 * overlap for root, overlap in roots if holds(root, key))
        return max([self.exact.get(key, 0), *inside])


def ladder(graph: Graph, kind: str, value: str) -> list[Rung]:
    """The rungs of one `kind:value`, nearest first. A name that is not stored is refused."""
    if kind == "path":
        key = path_key(graph.session, value)
        path, symbol = keys.code_place(key)
        is_there = os.path.exists(graph.session.workspace.root / path)  # of any length
        if not graph.state.entity(key) and (not is_there or (symbol and graph.index)):
            graph.warnings.append(f"There is no {short(key)}, so only what holds it was looked at.")
        return code_ladder(graph, key)
    if kind == "repo":
        return _repo_ladder(graph, value)
    key = graph.entity(value if kind == "key" else f"{kind}:{value.removeprefix(kind + ':')}").key
    if key.startswith(keys.CODE):
        return code_ladder(graph, key)
    return _repo_ladder(graph, key) if key.startswith("repo:") else key_ladder(graph, key)


def key_ladder(graph: Graph, key: str) -> list[Rung]:
    folders = [folder for service, folder in _components(graph) if service == key]
    repos = [fact.object for fact in graph.facts("subject", [key], predicates=("DEFINED_IN",))]
    if repos and not folders and _sole_service(graph, own_repos(graph)) == [key]:
        folders = [keys.code_key(repo_name(graph.session), ".")]
    return [Rung([key], 1), Rung(folders, 0.7, True), Rung(repos, 0.5, is_wider=True)]


def code_ladder(graph: Graph, key: str) -> list[Rung]:
    outer = [Rung([one], 0.6 + 0.3 * 0.7**step) for step, one in enumerate(around(key), 1)]
    components = [(folder, service) for service, folder in _components(graph) if holds(folder, key)]
    nearest = max((len(folder.removesuffix(".")) for folder, _ in components), default=0)
    services = [one for folder, one in components if len(folder.removesuffix(".")) == nearest]
    repos = own_repos(graph)
    services += _sole_service(graph, repos)
    wider = [Rung(services, 0.5, is_wider=True), Rung(repos, 0.4, is_wider=True)]
    return [Rung([key], 1, True), *outer, *wider]


def _sole_service(graph: Graph, repos: list[str]) -> list[str]:
    """Where people have named just one service in this repository, all its code is that service's."""
    stated = graph.memory.links("object", repos, graph.as_of, predicates=("DEFINED_IN",))
    named = {graph.state.canonical(link.subject) for link in stated}
    return [*named] if len(named) == 1 else []


def _repo_ladder(graph: Graph, value: str) -> list[Rung]:
    name, own = keys.fold(value).removeprefix("repo:"), own_repos(graph)
    is_own = name in ("current", ".", repo_name(graph.session)) or f"repo:{name}" in own
    repos = own if is_own else _repos_named(graph, name) or [graph.entity(f"repo:{name}").key]
    services = [fact.subject for fact in graph.facts("object", repos, predicates=("DEFINED_IN",))]
    code = [keys.code_key(repo_name(graph.session), ".")] if is_own else []
    return [Rung(repos, 1), Rung(services, 0.7), Rung(code, 0.6, True)]


def own_repos(graph: Graph) -> list[str]:
    """This repository may be stored by its name, or with its host and organisation."""
    return _repos_named(graph, repo_name(graph.session))


def _repos_named(graph: Graph, name: str) -> list[str]:
    found = (key for key in graph.keys_of("repo") if f"/{key[5:]}".endswith(f"/{name}"))
    return list(dict.fromkeys(map(graph.state.canonical, found)))


def _components(graph: Graph) -> Iterator[tuple[str, str]]:
    """The services that manifests declare, each with its folder."""
    if graph.index is None:
        return
    repo = repo_name(graph.session)
    for entity in graph.index.of_type("service").rows(Entity):
        if isinstance(path := entity.properties.get("path"), str):
            yield graph.state.canonical(entity.key), keys.code_key(repo, path)
