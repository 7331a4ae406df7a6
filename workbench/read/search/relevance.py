"""Scoring candidates by their words: BM25F over an entity's fields and its best claim.

It is done here and not by the database, so that scores from both stores and both tables compare.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ontology import keys
from plans.model import Assertion
from workbench.read.relations import display_name
from workbench.read.search.hit import Hit, entities_of
from workbench.read.search.query import Query
from workbench.read.search.selection import Selection
from workbench.source.roles import is_test
from workbench.store.matching_tokens import Positions, positions
from workbench.store.words import texts_in, words

_K1, _B = 1.2, 0.75
# A claim says more about its subject than about its object.
_WEIGHTS = {"name": 2.0, "summary": 2.0, "body": 1.0, "subject": 1.0, "object": 0.3}
_PAIR = 0.25  # two words that stand together, as in the query, add this much of the commoner one
_LITERAL, _SAME_NAME, _TEST = 1.15, 1.5, 0.85


class _Field(NamedTuple):
    kind: str
    text: str
    claim: Assertion | None = None


class _Scored(NamedTuple):
    field: _Field
    weight: float  # of one occurrence in it
    found: Positions


def score(selection: Selection, query: Query, hits: Collection[Hit]) -> None:
    fields = {hit.key: [one for one in _fields(selection, hit) if one.text] for hit in hits}
    indexed = {one.text: words(one.text) for some in fields.values() for one in some}
    found = dict(zip(indexed, positions(list(indexed.values()), query.weights), strict=True))
    if query.forms:
        wholes = {key: " ".join(one.text for one in some) for key, some in fields.items()}
        texts = [(one.text, wholes[key]) for key, some in fields.items() for one in some]
        for (text, _), forms in zip(texts, query.other_forms(texts), strict=True):
            found[text] = forms | found[text]
    sizes = {text: len(re.findall(r"[^\W_]+", spaced)) or 1 for text, spaced in indexed.items()}
    by_kind = defaultdict(list)
    for one in (one for some in fields.values() for one in some):
        by_kind[bool(one.claim) or one.kind].append(sizes[one.text])
    means = {kind: sum(values) / len(values) for kind, values in by_kind.items()}
    idfs = {stem: query.idf(stem) for stem in query.weights}

    for hit in hits:
        scored = []
        for one in fields[hit.key]:
            length = sizes[one.text] / means[bool(one.claim) or one.kind]
            scored.append(
                _Scored(one, _WEIGHTS[one.kind] / (1 - _B + _B * length), found[one.text])
            )
        own = [one for one in scored if not one.field.claim]
        claims = [one for one in scored if one.field.claim]
        scores = [_score(query, idfs, [*own, one]) for one in claims]
        claims = [claims[at] for at in sorted(range(len(claims)), key=lambda at: -scores[at])]
        hit.claims = [one.field.claim for one in claims if one.field.claim]
        hit.text = max(scores) if claims else _score(query, idfs, own)
        hit.stems = {stem for one in own + claims[:1] for stem in one.found}
        hit.coverage = sum(idfs[stem] for stem in hit.stems) / (sum(idfs.values()) or 1)
        hit.text *= _boost(selection, query, hit, scored)


def _score(query: Query, idfs: dict[str, float], fields: list[_Scored]) -> float:
    counts: dict[str, float] = defaultdict(float)
    adjacent: dict[tuple[str, str], float] = {}
    for field, weight, found in fields:
        for stem, places in found.items():
            counts[stem] += weight * len(places)
        for pair in query.pairs if len(found) > 1 else ():
            first, second = pair
            if any(at + 1 in found.get(second, ()) for at in found.get(first, ())):
                adjacent[pair] = max(adjacent.get(pair, 0), min(_WEIGHTS[field.kind], 1))
    total = sum(idfs[stem] * count * (_K1 + 1) / (count + _K1) for stem, count in counts.items())
    return total + _PAIR * sum(
        part * min(map(idfs.__getitem__, two)) for two, part in adjacent.items()
    )


def _boost(selection: Selection, query: Query, hit: Hit, fields: list[_Scored]) -> float:
    """Return a factor that favours the query as typed and exact names, and lowers tests."""
    typed, boost = query.text.casefold().strip("\"'"), 1.0
    if any(typed in one.field.text.casefold() for one in fields):
        boost *= _LITERAL
        name = display_name(entities_of(selection, hit.key)[0]).casefold()
        boost *= _SAME_NAME if typed in (name, name.rpartition(".")[2]) else 1
    is_in_test = hit.key.startswith(keys.CODE) and is_test(keys.code_place(hit.key)[0])
    return boost * (_TEST if is_in_test else 1)


def _fields(selection: Selection, hit: Hit) -> Iterator[_Field]:
    names, summaries, bodies = {}, [], []
    for entity in entities_of(selection, hit.key):
        slug = entity.key.partition(":")[2]
        # A key that is a path says where a thing is, not what it is.
        is_path = bool(entity.name) and ("/" in slug or ":" in slug)
        for name in (None if is_path else slug, entity.name, entity.title):
            names[keys.skeleton(keys.fold(name or ""))] = name
        summaries.append(entity.summary)
        bodies += [entity.description, slug if is_path else None, *texts_in(entity.properties)]
    for kind, texts in (("name", names.values()), ("summary", summaries), ("body", bodies)):
        yield _Field(kind, " ".join(dict.fromkeys(filter(None, texts))))
    for row in hit.claims:
        end = "subject" if selection.graph.winner(row.subject) == hit.key else "object"
        yield _Field(end, " ".join((row.description or "", *texts_in(row.extra))).strip(), row)
