"""Confirming that stale claims still hold, which pins them anew where their code is now."""

from collections import Counter

from ontology import keys
from plans.model import Assertion, Fact, Json, is_derived, phrase
from workbench.errors import GraphError, bad
from workbench.quality.finding import fact_op
from workbench.read.claim import assertions_of_claim
from workbench.read.graph import Graph, deciding
from workbench.read.scope import path_key, workspace_path
from workbench.results.command import Message
from workbench.results.plan import Plan
from workbench.session import Session
from workbench.source.evidence import Sources, is_watched
from workbench.source.refs import parse_ref
from workbench.write.corrections import Approver, is_claim_key, submit_for_key
from workbench.write.people import checked_text


def confirm(
    session: Session, key: str, at: str | None, about: str | None, by: Approver | None
) -> Plan:
    at = None if at is None else checked_text(at, "The code to cite")
    if (at or about is not None) and not is_claim_key(key):
        raise bad("--at and --about go with a claim's key, which `quality stale-facts` gives.")
    with session.memory.db.reading():
        graph = Graph.at(session)
        rows = live_claims(graph, key)
        if about is None:
            operations = _confirmations(graph, key, rows, at)
        else:
            operations = _relocation(graph, rows[0], checked_text(about, "The place"), at)
    return submit_for_key(session, "confirm", key, operations, [], by)


def live_claims(graph: Graph, key: str) -> list[Assertion]:
    """Return the live assertions of a claim, or those that decide an entity's facts."""
    if not is_claim_key(key):
        rows = graph.state.touching(graph.entity(key).key)
        live = [row for row in rows if row.live(graph.as_of) and not is_derived(row)]
        return sorted(graph.without_backing(live), key=lambda row: (row.claim_key, row.id))
    rows = assertions_of_claim(graph, key)
    what, step = phrase(rows[0].fact), graph.session.command("history", "--claim", key)
    if is_derived(rows[0]):
        message = f"{what} is derived from the checkout, so it is never stale."
        raise GraphError("derived_from_checkout", message, next_action=step)
    if live := [row for row in rows if row.live(graph.as_of) and graph.fact_of(row)]:
        return deciding(live)
    raise GraphError("claim_not_found", f"{what} does not hold now.", next_action=step)


def _confirmations(graph: Graph, key: str, rows: list[Assertion], at: str | None) -> list[Json]:
    """Return an op for each stale row, which states it again under the keys that it is stored with."""
    sources, memory = graph.staleness.sources, Graph.of_memory(graph.session)
    sources.check_all(item for row in rows for item in row.evidence if is_watched(item))
    repeats = Counter(row.claim_key for row in rows)  # clones may each have asserted a claim
    operations = []
    for row in rows:
        fact = memory.fact_of(row)
        if fact is None or not (at or graph.staleness.of_claim(row) or _is_reworded(sources, row)):
            continue
        evidence = renewed_evidence(graph, row, at)
        op = fact_op("assert_claim", fact, evidence=evidence, description=row.description)
        if row.approved_by and graph.staleness.aged(row):
            # Saying the same again leaves an approved claim as it is. A new date renews it.
            op["observed_at"] = graph.as_of[:10]
        if repeats[row.claim_key] > 1:
            op["valid_from"] = row.valid_from
        operations.append(op)
    if not operations:
        message = f"Nothing of {key.strip()} is stale, so there is nothing to confirm."
        step = graph.session.command("quality", "stale-facts")
        raise GraphError("nothing_stale", message, next_action=step)
    return operations


def _is_reworded(sources: Sources, row: Assertion) -> bool:
    return any(sources.check(item).is_reworded for item in row.evidence if is_watched(item))


def renewed_evidence(graph: Graph, row: Assertion, at: str | None) -> list[Json]:
    """Return the items that an op must name: the first, for the claim's key, and those to pin anew."""
    sources = graph.staleness.sources
    pointed = _item_to_point(sources, row) if at else None
    items = []
    for item in row.evidence:
        named = {"source_ref": item["source_ref"]}
        if item is pointed:
            items.append(named | {"now_at": at})
        elif now_at := _place_now(graph, row, item):
            items.append(named | {"now_at": now_at})
        elif not items:
            items.append(named)
    return items


def _item_to_point(sources: Sources, row: Assertion) -> Json:
    """Return the item that --at is meant for: a lost one, or else a stale one, or else the first."""
    verdicts = [(item, sources.check(item)) for item in row.evidence if is_watched(item)]
    stale = [(item, verdict) for item, verdict in verdicts if verdict.is_stale]
    candidates = [item for item, verdict in stale if verdict.ref is None]
    candidates += [item for item, _ in (*stale, *verdicts)] + list(row.evidence)
    if not candidates:
        raise bad(f"{row.claim_key} has no evidence to point elsewhere. State it again with some.")
    return candidates[0]


def _place_now(graph: Graph, row: Assertion, item: Json) -> str | None:
    """Return where to pin an item anew, or None if it stays as it is. Raises if that is unknown."""
    sources, ref = graph.staleness.sources, item["source_ref"]
    if is_watched(item):
        verdict = sources.check(item)
        is_format_1 = "path" not in item["pin"]
        if verdict.ref and (verdict.is_stale or verdict.is_reworded or is_format_1):
            return str(verdict.ref)
        if not verdict.is_stale:
            return None
        cause = verdict.reason
    elif ref == row.source and "pin" not in item and _cites_lines(sources, ref):
        cause = "those lines were never pinned, and may hold other code by now"
    else:
        return None
    raise GraphError(
        "evidence_not_found",
        f"{phrase(row.fact)} cites {ref}, but {cause}. "
        "Say where the code is now, or withdraw the claim.",
        next_action=graph.session.command("confirm", row.claim_key, "--at", "REF"),
    )


def _cites_lines(sources: Sources, source_ref: str) -> bool:
    ref = sources.cite(source_ref).pin and parse_ref(sources.workspace.root, source_ref)
    return bool(ref and ref.span)


def _relocation(graph: Graph, row: Assertion, about: str, at: str | None) -> list[Json]:
    """Return the ops that end a claim's fact, and state it of other code."""
    old = graph.fact_of(row) or row.fact
    key, ref = _code_named(graph, about)
    new = old._replace(**{_lost_end(graph, old): key})
    if new == old:
        raise bad(f"The claim is about {key} already.")
    operations = [fact_op("end_relation_validity", old, reason=f"It is about {key} now.")]
    for claim in deciding(graph.claims(old)):
        fields = claim.content | {"evidence": _current_evidence(graph, claim, at or ref)}
        for name in ("valid_from", "status", "reason"):
            del fields[name]
        operations.append(fact_op("assert_claim", new, **fields) | {"confidence": claim.confidence})
    return operations


def _lost_end(graph: Graph, fact: Fact) -> str:
    """Return which end of a fact, `subject` or `object`, is the code to replace."""
    ends = {"subject": fact.subject, "object": fact.object}
    code = [end for end, key in ends.items() if key.startswith(keys.CODE)]
    lost = [end for end in code if ends[end] in graph.moves.lost]
    if not code:
        raise bad(
            Message.of(f"{phrase(fact)} is about no code.", "To change what it cites, use --at.")
        )
    if not lost and len(code) > 1:
        raise bad(f"Both ends of {phrase(fact)} are still there, so it is unclear which is meant.")
    return (lost or code)[0]


def _code_named(graph: Graph, typed: str) -> tuple[str, str | None]:
    """Return the key of a folder, file or symbol that is there now, and a ref that cites it."""
    session = graph.session
    text = keys.short(typed) if typed.startswith(keys.CODE) else typed
    if (session.workspace.root / workspace_path(session, text)).is_dir():
        return path_key(session, text), None
    source_ref, pin, problem = graph.staleness.sources.cite(f"file:{text}")
    if pin is None:
        raise GraphError("not_found", f"{typed} names no code: {problem}.")
    place = f"{pin['path']}#{pin['symbol']}" if "symbol" in pin else pin["path"]
    return path_key(session, place), source_ref


def _current_evidence(graph: Graph, row: Assertion, substitute: str | None) -> list[Json]:
    """Return a claim's evidence as a new claim would cite it, with a substitute for what is lost."""
    items = []
    for item in row.evidence:
        ref: str | None = item["source_ref"]
        if is_watched(item):
            verdict = graph.staleness.sources.check(item)
            ref = str(verdict.ref) if verdict.ref else substitute
        if ref and "replaced_by" not in item:
            notes: Json = {name: item[name] for name in ("authority", "metadata") if name in item}
            items.append({"source_ref": ref, **notes})
    return items
