"""One search, stage by stage: recall, text, vector, fused, final."""

from collections.abc import Callable, Mapping
from typing import Any

from ontology.keys import fold
from workbench.read.search import exact, ranking, relevance
from workbench.read.search.hit import Hit, Hits
from workbench.read.search.query import Query
from workbench.read.search.recall import Recall
from workbench.read.search.selection import FILTERED, NOT_LIVE, Selection

_CANDIDATES = 100  # from each text index, or twice what is asked for
_NEAR = 0.5  # the relevance of a key that is only spelled like the query

Stage = list[tuple[str, float]]


class Search:
    """A search, run when it is made. With no query, all that the selection admits is a hit."""

    def __init__(
        self,
        selection: Selection,
        query: Query | None,
        wanted: int,
        threshold: float = 0,
        quoted: Mapping[str, bool] = {},
    ) -> None:
        """`quoted` has the code whose message the query quotes, each with whether that is sure."""
        self._quoted = quoted
        self.selection, self.graph = selection, selection.graph
        self.query, self.wanted = query, wanted
        self.stages: dict[str, Stage] = {}
        self.mode = "none" if query is None else "lexical"
        self.partial: str | None = None
        self.recall: Recall | None = None
        if query is None:
            hits = [Hit(key) for key in selection.everything()]
            self.is_complete = selection.is_complete
        else:
            hits = self._matching(query, max(_CANDIDATES, 2 * wanted))
            for hit in hits:
                if hit.match < threshold:
                    why = f"its match of {hit.match:.2f} is below --query-threshold"
                    selection.refused[hit.key] = FILTERED, why
            hits = [hit for hit in hits if hit.match >= threshold]
        self.hits = ranking.rank(selection, hits, wanted, query is not None)
        self._stage("final", self.hits, lambda hit: hit.score)

    def reorder(self, key: Callable[[Hit], Any], reverse: bool = False) -> None:
        """Sort the hits by another key. The score still breaks ties."""
        self.hits.sort(key=key, reverse=reverse)
        for hit in self.hits[: self.wanted]:
            ranking.check_staleness(self.selection, hit)
        self._stage("final", self.hits, lambda hit: hit.score)

    def drop(self, reasons: Mapping[str, str]) -> None:
        self.selection.refused |= {key: (FILTERED, why) for key, why in reasons.items()}
        self.hits = [hit for hit in self.hits if hit.key not in reasons]
        self.reorder(lambda _: 0)  # others have moved up, and may be stale

    def _stage(self, name: str, hits: list[Hit], score: Callable[[Hit], float]) -> list[Hit]:
        if name != "final":
            hits = sorted(hits, key=lambda hit: (-score(hit), hit.key))
        self.stages[name] = [(hit.key, score(hit)) for hit in hits]
        return hits

    def _matching(self, query: Query, most: int) -> list[Hit]:
        selection, graph, hits = self.selection, self.graph, Hits()
        named = exact.named(graph, query.text)
        # A number is not among an entity's words.
        named += exact.with_id(graph, query.text) if query.text.isdecimal() else []
        for key in selection.admit(named):
            hits[key].is_exact = True
        quoted = selection.admit(self._quoted)
        for key in quoted:
            hits[key].is_exact |= self._quoted.get(key, False)
        for key in map(graph.winner, named):
            stage, why = selection.refused.get(key, ("", ""))
            if stage == NOT_LIVE:
                graph.warnings.append(f"{key} is left out, because {why}.")
        self.recall = Recall(selection, query, hits, most)
        self.recall.run()
        self.is_complete = self.recall.is_complete
        if selection.lists_rules and not self.is_complete:
            # Better matches that nobody reviewed must not keep these from being scored.
            hits.update({key: hits[key] for key in selection.admit(graph.settled_rules())})
        meaning = None
        if graph.session.config.search_semantic:
            from workbench.read.search.meaning import Meaning

            meaning = Meaning(selection, query.text)
            meaning.recall(hits, most)
        self.recall.add_claims()
        for hit in hits.values():
            hit.claims = [row for row in hit.claims if selection.is_in_force(row.subject)]
        relevance.score(selection, query, hits.values())
        for entity in graph.state.entities(list(hits)):
            hits[entity.key].is_exact |= exact.has_id(entity, query.text)

        by_text = self._stage(
            "text", [hit for hit in hits.values() if hit.text], lambda hit: hit.text
        )
        scores = {hit.key: hit.text / by_text[0].text for hit in by_text}
        if meaning:
            similar = meaning.score(hits.values())
            self.partial = meaning.partial_reason
            if meaning.is_loaded:
                self.mode, self.is_complete = "hybrid", self.is_complete and meaning.is_complete
                by_vector = self._stage("vector", similar, lambda hit: hit.similarity or 0)
                scores = ranking.fuse([by_text, by_vector])
                self._stage("fused", [hits[key] for key in scores], lambda hit: scores[hit.key])
        scores |= {key: 1.0 for key, hit in hits.items() if hit.is_exact or key in quoted}
        if not by_text and not scores and len(query.terms) in (1, 2, 3):
            scores = dict.fromkeys(selection.admit(self._spelled_like(query.text)), _NEAR)
        for key, score in scores.items():
            hits[key].relevance = score
        return [hits[key] for key in scores]

    def _spelled_like(self, text: str) -> list[str]:
        """Return the keys that start with the text or resemble it."""
        from rapidfuzz import fuzz, process

        wanted, ontology = fold(text).rpartition(":")[2], self.graph.session.ontology
        prefixes = [one for one in self.selection.prefixes or ontology.prefixes if one != "code"]
        known = [key for prefix in prefixes for key in self.graph.keys_of(prefix, 20_000)]
        bodies = {key: key.partition(":")[2] for key in known}
        near = process.extract(wanted, bodies, scorer=fuzz.ratio, score_cutoff=75, limit=5)
        found = [key for key, body in bodies.items() if len(wanted) > 2 and body.startswith(wanted)]
        found = found[:20] + [key for _, _, key in near]
        if found:
            self.graph.warnings.append(
                "No word matched, so these are keys that are spelled like it."
            )
        return found
