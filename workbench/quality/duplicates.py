"""Entities that may be one thing. Candidates meet in buckets, so no two are compared at random."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from ontology.keys import fold, skeleton
from ontology.truth import TRUTH_CLASSES
from plans.model import Assertion, external_ids, to_json
from workbench.quality.finding import Finding, Options
from workbench.read.graph import Graph

# Their keys are paths, dates or hashes, and many of them share a name by right.
_UNNAMED = ("CodeAsset", "Activity", "Observation", "Period")
_FILLER = re.compile(r"(?<=\w)[-_.](?:svc|service|team)$|(?<=:)(?:svc|service|team)[-_.](?=\w)")
_DIGITS, _WORDS = re.compile("[0-9]+"), re.compile(r"[-_.:/]+")
_LEAST_LETTERS = 5  # of a word in which one edit is taken for a typo


class _Names(NamedTuple):
    key: str
    type: str
    skeleton: str
    name: str | None
    properties: str  # JSON, which is parsed only if it holds an external id


def scan(graph: Graph, options: Options) -> Iterator[Finding]:
    spellings: dict[str, list[str]] = defaultdict(list)
    ids: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    numbered: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for key, kind, spelling, name, properties in graph.memory.live_entities.rows(_Names):
        if '"external_id' in properties:
            for system, value in external_ids(json.loads(properties)).items():
                ids[kind, system, fold(value if isinstance(value, str) else to_json(value))].append(
                    key
                )
        if kind in _UNNAMED:
            continue
        spellings[spelling].append(key)
        if name and (named := skeleton(f"{key.partition(':')[0]}:{fold(name)}")) != spelling:
            spellings[named].append(key)
        numbered[kind, *_DIGITS.findall(key)].append(key)

    groups = {
        frozenset(keys): f"share the {system} id {value}"
        for (_, system, value), keys in ids.items()
        if len(keys) > 1
    }
    for keys in spellings.values():
        if len(keys) > 1:
            groups.setdefault(frozenset(keys), "have the same name but for spelling")
    for group, reason in groups.items():
        yield _finding(graph, group, reason, "warning")
    grouped = {key: group for group in groups for key in group}
    # Only keys with the same numbers meet: migration 41 is not migration 42.
    pairs = {pair for keys in numbered.values() if len(keys) > 1 for pair in _near_pairs(keys)}
    for key, other in pairs:
        if other not in grouped.get(key, ()):
            yield _finding(graph, (key, other), "have nearly the same key", "info")


def among(graph: Graph, keys: Collection[str], claims: Collection[Assertion]) -> Iterator[Finding]:
    groups = defaultdict(list)
    for key in graph.memory.spelled_like(keys):
        groups[skeleton(key)].append(key)
    for group in groups.values():
        if len(group) > 1:
            yield _finding(graph, group, "have the same name but for spelling", "warning")


def _near_pairs(keys: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Keys that differ by a filler word, or by one edit inside one word."""
    buckets: dict[tuple[str, ...], list[tuple[str, str]]] = defaultdict(list)
    plain: dict[str, list[str]] = defaultdict(list)
    for key in keys:
        plain[skeleton(_FILLER.sub("", key))].append(key)
        words = _WORDS.split(key.partition(":")[2])
        for at, word in enumerate(words):
            if len(word) >= _LEAST_LETTERS:
                buckets[str(at), *words[:at], *words[at + 1 :]].append((word, key))
    for group in plain.values():
        yield from combinations(sorted(group), 2)
    for bucket in buckets.values():
        if len(bucket) > 1:
            yield from _typos(bucket)


def _typos(bucket: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Yield the keys whose words are one edit apart: those meet when each loses at most a letter."""
    from rapidfuzz.distance import OSA

    shortened: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for word, key in bucket:
        for variant in {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}:
            shortened[variant].append((word, key))
    for group in shortened.values():
        if len(group) > 1:
            for (one, key), (other, other_key) in combinations(group, 2):
                # Another first letter makes another word: reader, header.
                if one[0] == other[0] and OSA.distance(one, other) == 1:
                    yield min(key, other_key), max(key, other_key)


def _standing(graph: Graph, key: str) -> tuple[bool, tuple[int, bool], int]:
    """Rank a would-be winner: by approval, its strongest singleton, then its number of facts.

    The loser's fields are hidden, and its singletons, such as its owner, end.
    """
    singletons = [name for name, one in graph.session.ontology.predicates.items() if one.singleton]
    facts = graph.facts("subject", [key], predicates=singletons)
    claims = [row for fact in facts for row in graph.claims(fact)]
    entity = graph.state.entity(key)
    return (
        bool(entity and entity.approved) or any(row.approved_by for row in claims),
        max((TRUTH_CLASSES[row.truth].rank for row in claims), default=(0, False)),
        sum(len(graph.facts(end, [key], 100)) for end in ("subject", "object")),
    )


def _finding(graph: Graph, group: Collection[str], reason: str, severity: str) -> Finding:
    keys = sorted(group)
    winner = max(keys, key=lambda key: _standing(graph, key))
    summary = f"{', '.join(keys[:5])}{' and others' if len(keys) > 5 else ''} {reason}."
    ops = [
        {
            "op": "merge_duplicate_entities",
            "subject": key,
            "object": winner,
            "external_ids": {"former_key": key},
            "reason": f"They {reason}.",
            "description": f"{key} and {winner} are one thing.",
        }
        for key in keys
        if key != winner
    ]
    action = f"If they are one thing, merge them into {winner} with the payload."
    return Finding("duplicate-candidate", tuple(keys), severity, summary, action, keys, ops=ops)
