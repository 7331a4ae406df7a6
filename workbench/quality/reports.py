"""The table of reports, and running them over the whole graph."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from workbench.errors import GraphError
from workbench.quality import conflicts, drift, duplicates, low_confidence, orphans, stale
from workbench.quality.dismissals import dismissed_ids
from workbench.quality.finding import SEVERITIES, Finding
from workbench.read import arguments
from workbench.read.graph import Graph
from workbench.read.relations import source_refs
from workbench.results import upkeep
from workbench.session import Session
from workbench.store.falkor import Address, parse_url

REPORTS: dict[str, Callable[[Graph], Iterator[Finding]]] = {
    "duplicate-candidates": duplicates.scan,
    "stale-facts": stale.scan,
    "conflicting-claims": conflicts.scan,
    "orphan-entities": orphans.scan,
    "low-confidence": low_confidence.scan,
    "projection-drift": drift.scan,
}
_RISK_WORDS = dict(zip(("low", "medium", "high"), SEVERITIES, strict=True))
_MOST_KEYS = 50


class Audit(NamedTuple):
    findings: dict[str, list[Finding]]  # by report
    dismissed: int  # how many more there are that a person dismissed


def find_finding(graph: Graph, finding_id: str) -> Finding:
    """The finding with this id, among those that can be dismissed."""
    wanted = "finding:" + finding_id.strip().lower().removeprefix("finding:")
    # Any threshold may have brought a finding of low confidence up.
    for name, scan in _scans(threshold=1.0).items():
        for finding in (one for one in scan(graph) if one.id == wanted):
            if name != "projection-drift":
                return finding
            message = f"{wanted} is damage to the store, which cannot be dismissed."
            raise GraphError(
                "validation_error", message, next_action=graph.session.command("check")
            )
    message = f"No report has a finding {finding_id[:80]!r} now."
    raise GraphError("not_found", message, next_action=graph.session.command("quality"))


def _scans(threshold: float) -> dict[str, Callable[[Graph], Iterator[Finding]]]:
    return REPORTS | {"low-confidence": lambda graph: low_confidence.scan(graph, threshold)}


def run_reports(
    session: Session,
    report: str,
    subgraph: str | None = None,
    threshold: float = low_confidence.THRESHOLD,
) -> Audit:
    report = arguments.choice(report, ("summary", *REPORTS), "quality report")
    if not 0 <= threshold <= 1:
        raise arguments.bad(f"--threshold must be from 0 to 1, not {threshold}.")
    graph = Graph.of_memory(session)
    found = {
        name: _within(session, subgraph, list(scan(graph)))
        for name, scan in _scans(threshold).items()
        if report in ("summary", name)
    }
    dismissible = (one for name in found if name != "projection-drift" for one in found[name])
    dismissed = dismissed_ids(graph, list(dismissible))
    kept = {name: [one for one in found[name] if one.id not in dismissed] for name in found}
    return Audit(kept, len(dismissed))


def _within(session: Session, subgraph: str | None, findings: list[Finding]) -> list[Finding]:
    if subgraph is None:
        return findings
    ontology = session.ontology
    name = arguments.choice(subgraph, ontology.subgraphs, "subgraph")
    predicates = {row.name for row in ontology.predicates_in(name)}
    prefixes = {
        ontology.types[kind].prefix
        for kind in ontology.expand(ontology.subgraphs[name].entity_types)
    }

    def is_inside(finding: Finding) -> bool:
        if finding.claims:
            return any(
                row.subgraph == name or row.predicate in predicates for row in finding.claims
            )
        return not finding.entity_keys or any(
            key.partition(":")[0] in prefixes for key in finding.entity_keys
        )

    return list(filter(is_inside, findings))


def quality(
    session: Session,
    report: str,
    subgraph: str | None,
    threshold: float,
    fail_on: str | None,
    limit: int,
    offset: int,
    mirror: str | None = None,
) -> upkeep.Quality:
    warnings: list[str] = []
    end = arguments.at_least(0, offset, "--offset") + arguments.capped(limit, warnings)
    if fail_on is not None:
        fail_on = arguments.choice(fail_on, (*SEVERITIES, *_RISK_WORDS), "severity")
        fail_on = _RISK_WORDS.get(fail_on, fail_on)
    if "://" in report:
        raise arguments.bad("A mirror's URL goes after --mirror.")  # it may hold a password
    address, mending = None if mirror is None else _address(mirror, report), None
    found, dismissed = run_reports(session, report, subgraph, threshold)
    if found.get("projection-drift"):
        mending = session.command("check")  # a mirror copies the tables, so they come first
    if address:
        from workbench.quality.mirror import compare

        differences, command = compare(session, address)
        differences = _within(session, subgraph, differences)
        found["projection-drift"] += differences
        mending = mending or (command if differences else None)
    findings = sorted(
        (finding for findings in found.values() for finding in findings),
        key=lambda finding: (-SEVERITIES.index(finding.severity), finding.summary),
    )
    severities = Counter(finding.severity for finding in findings)
    listed = [_shown(finding) for finding in findings[offset:end]]
    report = "summary" if len(found) > 1 else next(iter(found))
    step = ("inbox", "add", "--from-quality", report) if findings else ("status",)
    result = upkeep.Quality(
        report=report,
        status="degraded" if severities["error"] else "watch" if findings else "ok",
        filters={"subgraph": subgraph, "threshold": threshold, "limit": limit}
        | ({"mirror": address.shown} if address else {}),
        metrics={
            "quality_counts": {
                name.replace("-", "_"): len(findings) for name, findings in found.items()
            },
            "quality_reports": list(found),
            "severities": {name: severities[name] for name in SEVERITIES},
            "total_findings": len(findings),
            "dismissed": dismissed,
        },
        findings=listed,
        finding_count=len(listed),
        total=len(findings),
        truncated=len(listed) < len(findings),
        warnings=warnings,
        recommended_next_action=mending or session.command(*step),
    )
    if fail_on and (
        failing := sum(severities[name] for name in SEVERITIES[SEVERITIES.index(fail_on) :])
    ):
        message = f"Findings of severity {fail_on} or worse: {failing:,}."
        raise GraphError(
            "quality_gate", message, detail=result, next_action=result.recommended_next_action
        )
    return result


def _address(url: str, report: str) -> Address:
    report = arguments.choice(report, ("summary", *REPORTS), "quality report")
    if report not in ("summary", "projection-drift"):
        raise arguments.bad(f"--mirror goes with projection-drift or summary, not with {report}.")
    return parse_url(url)


def _shown(finding: Finding) -> upkeep.Finding:
    return upkeep.Finding(
        finding_id=finding.id,
        kind=finding.kind,
        severity=finding.severity,
        summary=finding.summary,
        classification=finding.classification,
        entity_keys=list(finding.entity_keys[:_MOST_KEYS]),
        claim_keys=list(dict.fromkeys(row.claim_key for row in finding.claims))[:_MOST_KEYS],
        predicates=sorted({row.predicate for row in finding.claims}),
        source_refs=source_refs(*finding.claims)[:_MOST_KEYS],
        suggested_action=finding.action,
        payload=finding.payload,
    )
