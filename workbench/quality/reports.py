"""Run reports over the whole graph."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from workbench.errors import GraphError
from workbench.quality.dismissals import dismissal_key, dismissed_ids
from workbench.quality.finding import SEVERITIES, Finding, Options
from workbench.read import arguments
from workbench.read.claim import assertions_of_claim
from workbench.read.graph import Graph
from workbench.read.relations import source_refs
from workbench.read.tracked_exports import note_unimported_of_any_name
from workbench.report_table import REPORTS, Report
from workbench.results import upkeep
from workbench.session import Session
from workbench.store import log
from workbench.store.mirror_server import Address, parse_url

_RISK_WORDS = dict(zip(("low", "medium", "high"), SEVERITIES, strict=True))
_MOST_KEYS = 50


class Audit(NamedTuple):
    findings: dict[str, list[Finding]]  # by report
    dismissed: dict[str, list[Finding]]  # those that a person dismissed, by report


def find_finding(graph: Graph, finding_id: str) -> Finding:
    """The finding with this id, among those that can be dismissed."""
    wanted = "finding:" + finding_id.strip().lower().removeprefix("finding:")
    # Any threshold may have brought a finding of low confidence up.
    for report in REPORTS:
        findings: Iterator[Finding] = report.load().scan(graph, Options(threshold=1.0))
        for finding in (one for one in findings if one.id == wanted):
            if finding.sides:
                message = f"{wanted} is a clash between clones. Settle it by choosing a side."
                step = graph.session.command("quality", "conflicting-claims")
                raise GraphError("validation_error", message, next_action=step)
            if not finding.remedy:
                return finding
            message = f"{wanted} is damage to the store, which cannot be dismissed."
            raise GraphError(
                "validation_error", message, next_action=graph.session.command(*finding.remedy)
            )
    message = f"No report has a finding {finding_id[:80]!r} now."
    raise GraphError("not_found", message, next_action=graph.session.command("quality"))


def run_reports(
    session: Session,
    report: str,
    subgraph: str | None = None,
    options: Options = Options(),  # noqa: B008
    until: str | None = None,
) -> Audit:
    """Run one report or all. With `until`, skip those after the one that has that finding."""
    chosen = _chosen(report)
    if not 0 <= options.threshold <= 1:
        raise arguments.bad(f"--threshold must be from 0 to 1, not {options.threshold}.")
    graph = Graph.of_memory(session)
    found: dict[str, list[Finding]] = {one.name: [] for one in chosen}
    for one in chosen:
        found[one.name] = _within(session, subgraph, list(one.load().scan(graph, options)))
        if until and any(finding.id == until for finding in found[one.name]):
            break
    dismissible = [one for findings in found.values() for one in findings if not one.remedy]
    dismissed = dismissed_ids(graph, dismissible)
    return Audit(
        {name: [one for one in found[name] if one.id not in dismissed] for name in found},
        {name: [one for one in found[name] if one.id in dismissed] for name in found},
    )


def _chosen(typed: str) -> list[Report]:
    name = arguments.choice(typed, ("summary", *(one.name for one in REPORTS)), "quality report")
    return [one for one in REPORTS if name in ("summary", one.name)]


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
    since: str | None = None,
    about: str | None = None,
    dismissed: bool = False,
) -> upkeep.Quality:
    warnings: list[str] = []
    end = arguments.at_least(0, offset, "--offset") + arguments.capped(limit, warnings)
    if fail_on is not None:
        fail_on = arguments.choice(fail_on, (*SEVERITIES, *_RISK_WORDS), "severity")
        fail_on = _RISK_WORDS.get(fail_on, fail_on)
        note_unimported_of_any_name(session)
    if "://" in report:
        raise arguments.bad("A mirror's URL goes after --mirror.")  # it may hold a password
    address = None if mirror is None else _address(mirror, report)
    base = None if since is None else _merge_base(session, since, report)
    typed = Graph.normal_key(about) if about else ""
    finding_id = typed if typed.startswith("finding:") else None
    audit = run_reports(session, report, subgraph, Options(threshold, address, base), finding_id)
    if about is not None:
        keys = {finding_id} if finding_id else _keys_for(session, about)
        audit = Audit(*(_about(keys, group) for group in audit))
    found = audit.dismissed if dismissed else audit.findings
    remedy = next((one.remedy for findings in found.values() for one in findings if one.remedy), ())
    findings = sorted(
        (finding for findings in found.values() for finding in findings),
        key=lambda finding: (-SEVERITIES.index(finding.severity), finding.summary),
    )
    severities = Counter(finding.severity for finding in findings)
    listed = [_to_result(finding, dismissed) for finding in findings[offset:end]]
    report = "summary" if len(found) > 1 else next(iter(found))
    step = ("inbox", "add", "--from-quality", report) if findings else ("status",)
    result = upkeep.Quality(
        report=report,
        status="degraded" if severities["error"] else "watch" if findings else "ok",
        filters={"subgraph": subgraph, "threshold": threshold, "limit": limit}
        | ({"mirror": address.shown} if address else {})
        | ({"since": since} if since else {})
        | ({"about": about} if about else {})
        | ({"dismissed": True} if dismissed else {}),
        metrics={
            "quality_counts": {
                name.replace("-", "_"): len(findings) for name, findings in found.items()
            },
            "quality_reports": list(found),
            "severities": {name: severities[name] for name in SEVERITIES},
            "total_findings": len(findings),
            "dismissed": sum(map(len, audit.dismissed.values())),
        },
        findings=listed,
        finding_count=len(listed),
        total=len(findings),
        truncated=len(listed) < len(findings),
        warnings=warnings,
        recommended_next_action=session.command(*(remedy or step)),
    )
    if fail_on and session.missing:
        message = f"The gate cannot pass over part of the memory. {' '.join(session.missing)}"
        raise GraphError("quality_gate", message, detail=result)
    if fail_on and not log.head(session.memory).seq:
        result.warnings.append("The memory is empty, so the gate had nothing to check.")
    if fail_on and (
        failing := sum(severities[name] for name in SEVERITIES[SEVERITIES.index(fail_on) :])
    ):
        message = f"Findings of severity {fail_on} or worse: {failing:,}."
        raise GraphError(
            "quality_gate", message, detail=result, next_action=result.recommended_next_action
        )
    return result


def _keys_for(session: Session, typed: str) -> set[str]:
    """Return the keys that stand for a claim or entity. An unknown one is refused."""
    key = Graph.normal_key(typed)
    graph = Graph.at(session)
    if key.startswith("claim:"):
        return {assertions_of_claim(graph, key)[0].claim_key}
    return set(graph.all_names([graph.stored(key).key])) | {key}


def _about(keys: set[str], found: dict[str, list[Finding]]) -> dict[str, list[Finding]]:
    def names(finding: Finding) -> list[str]:
        return [finding.id, *finding.entity_keys, *(row.claim_key for row in finding.claims)]

    return {name: [one for one in found[name] if keys.intersection(names(one))] for name in found}


def _address(url: str, report: str) -> Address:
    chosen = _chosen(report)
    if not any(one.takes_mirror for one in chosen):
        takers = ", ".join(one.name for one in REPORTS if one.takes_mirror)
        raise arguments.bad(f"--mirror goes with {takers} or summary, not with {chosen[0].name}.")
    return parse_url(url)


def _merge_base(session: Session, ref: str, report: str) -> str:
    from workbench.source.pins.past import Past

    if not all(one.takes_since for one in _chosen(report)):
        takers = ", ".join(one.name for one in REPORTS if one.takes_since)
        raise arguments.bad(f"--since goes with the report {takers} alone.")
    return Past(session.workspace).merge_base(ref)


def _to_result(finding: Finding, is_dismissed: bool) -> upkeep.Finding:
    diff, commit, note = finding.explain() if finding.explain else (None, finding.commit, "")
    return upkeep.Finding(
        finding_id=finding.id,
        kind=finding.kind,
        severity=finding.severity,
        summary=f"{finding.summary} {note}".strip(),
        classification=finding.classification,
        entity_keys=list(finding.entity_keys[:_MOST_KEYS]),
        claim_keys=list(dict.fromkeys(row.claim_key for row in finding.claims))[:_MOST_KEYS],
        predicates=sorted({row.predicate for row in finding.claims}),
        source_refs=source_refs(*finding.claims)[:_MOST_KEYS],
        suggested_action=finding.action,
        payload=finding.payload,
        dismissible=not (finding.remedy or finding.sides or is_dismissed),
        dismissal=dismissal_key(finding) if is_dismissed else None,
        diff=diff,
        commit=commit,
        disputed=finding.disputed,
        sides=[
            upkeep.Side(**side._asdict(), payload={"operations": side.ops})
            for side in finding.sides
        ],
    )
