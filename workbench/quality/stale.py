"""Claims whose code has changed or is gone, and unpinned ones that have grown too old."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from plans.model import Assertion, Fact, Json, phrase
from plans.times import shift
from workbench.quality import placeless
from workbench.quality.finding import Finding, Options, fact_op
from workbench.read.graph import Graph
from workbench.read.pinned_claims import touched_claims
from workbench.source.evidence import Verdict

if TYPE_CHECKING:
    from workbench.source.blame import Blamer

_Doubts = list[tuple[Json, Verdict]]  # the items of a claim's evidence that differ from their pins


def scan(graph: Graph, options: Options) -> Iterator[Finding]:
    stale = list(_Scan(graph, options.since).findings())
    yield from stale
    # A claim gets one warning, and that of its evidence has the diff.
    warned = {row.claim_key for one in stale if one.severity == "warning" for row in one.claims}
    for finding in placeless.scan(graph, options):
        if warned.isdisjoint(row.claim_key for row in finding.claims):
            yield finding


class _Scan:
    def __init__(self, graph: Graph, since: str | None) -> None:
        self._graph, self._since = graph, since
        self._sources = graph.staleness.sources

    @cached_property
    def _blamer(self) -> "Blamer":
        from workbench.source.blame import Blamer

        return Blamer(self._sources)

    def findings(self) -> Iterator[Finding]:
        graph = self._graph
        rows = {row.id: row for row in touched_claims(graph, self._sources)}
        doubts = self._doubts(rows.values())
        aged = [] if self._since else self._aged()
        seen = set()
        for row in graph.without_backing([*(rows[id_] for id_ in doubts), *aged]):
            if row.claim_key in seen or not (fact := graph.fact_of(row)):
                continue
            seen.add(row.claim_key)
            if row.id in doubts:
                yield self._of_evidence(row, fact, doubts[row.id])
            else:
                yield self._of_age(row, fact, graph.staleness.aged(row) or "")

    def _aged(self) -> list[Assertion]:
        graph = self._graph
        soonest = min(kind.fresh_days for kind in graph.session.ontology.types.values())
        rows = graph.memory.ageing_claims(graph.as_of, shift(graph.as_of, -soonest * 86400))
        return [row for row in rows if graph.staleness.aged(row)]

    def _doubts(self, rows: Iterable[Assertion]) -> dict[str, _Doubts]:
        touched = [
            (row, item) for row in rows for item in row.evidence if self._sources.is_touched(item)
        ]
        verdicts = self._sources.check_all(item for _, item in touched)
        found: dict[str, _Doubts] = {}
        for (row, item), verdict in zip(touched, verdicts, strict=True):
            if not (verdict.is_stale or verdict.is_reworded):
                continue
            if self._since is None or self._blamer.held_since(self._since, item):
                found.setdefault(row.id, []).append((item, verdict))
        return found

    def _of_evidence(self, row: Assertion, fact: Fact, doubts: _Doubts) -> Finding:
        item, verdict = min(doubts, key=lambda doubt: (not doubt[1].is_stale, bool(doubt[1].ref)))
        command, ref = self._graph.session.command, item["source_ref"]
        if verdict.is_stale:
            summary = f"{phrase(fact)} is stale: {ref}: {verdict.reason}."
        else:
            summary = f"{phrase(fact)} cites {ref}, whose comments were reworded."
        # A repair pins the same code where it is now, so there is none for code without a place.
        if verdict.ref:
            action = f"If it still holds, run `{command('confirm', row.claim_key)}`."
            now_at = {one["source_ref"]: str(now.ref) for one, now in doubts}
            ops = [_restated(row, fact, now_at)]
        else:
            action = (
                f"If it still holds, run `{command('confirm', row.claim_key)} --at REF`."
                f" If not, `{command('withdraw', row.claim_key, '--ended')} --reason TEXT`."
            )
            ops = []
        return Finding(
            "stale-fact",
            # Going stale again after a restatement is a new finding.
            (row.claim_key, row.observed_at, "evidence" if verdict.is_stale else "words"),
            "warning" if verdict.is_stale else "info",
            summary,
            action,
            fact.ends,
            [row],
            ops,
            "evidence_changed" if verdict.is_stale else "evidence_reworded",
            explain=lambda: self._blamer.blame(item),
        )

    def _of_age(self, row: Assertion, fact: Fact, reason: str) -> Finding:
        op = _restated(row, fact, {})
        if row.approved_by:
            # Saying the same again leaves an approved claim as it is. A new date renews it.
            op["observed_at"] = self._graph.as_of[:10]
        return Finding(
            "stale-fact",
            (row.claim_key, row.observed_at, "age"),
            "info",
            f"{phrase(fact)} is stale: {reason}.",
            f"If it still holds, run `{self._graph.session.command('confirm', row.claim_key)}`.",
            fact.ends,
            [row],
            [op],
            "age",
        )


def _restated(row: Assertion, fact: Fact, now_at: dict[str, str]) -> Json:
    """Return the op that states a claim again. `now_at` says where stale evidence is now."""
    refs = [item["source_ref"] for item in row.evidence]
    evidence = [
        {"source_ref": ref, "now_at": now_at[ref]} if ref in now_at else ref for ref in refs
    ]
    return fact_op("assert_claim", fact, evidence=evidence, description=row.description)
