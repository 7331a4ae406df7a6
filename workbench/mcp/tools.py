"""The tools. Every word of their docstrings and fields is in an agent's context all the time."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from ontology.records import RECORD_TYPES
from ontology.subgraphs import VIEWS
from plans.model import Json
from plans.normalize import unquote_json
from plans.ops import OPS
from workbench.api import Workbench
from workbench.errors import bad
from workbench.mcp import vocabulary
from workbench.mcp.tool import Tool, field, text, texts
from workbench.report_table import REPORTS
from workbench.results.base import Result

_MOST_TOKENS = 6000  # a larger pack would not fit a reply
_CHANGES = 30

Limit = Annotated[int, field("integer", "Most to list.")]
Offset = Annotated[int, field("integer", "How many to skip.")]
AsOf = Annotated[str | None, text("A past ISO 8601 time.")]
Scope = Annotated[Sequence[str], texts("Such as service:shop or path:pay.py.")]
_EVIDENCE = texts("Such as file:pay.py#L10-L20, file:pay.py#charge or a URL.")

_OP = {
    "type": "object",
    "properties": {
        "op": text("What to do.", enum=list(OPS)),
        "subject": text("A key, such as service:shop."),
        "predicate": text("Such as DEPENDS_ON."),
        "object": text("A key."),
        "description": text("The fact in a searchable sentence."),
        "evidence": _EVIDENCE,
        "truth": text("source_observation if the evidence shows it. Default: agent_claim."),
        "summary": text("For upsert_entity: what the subject is."),
        "reason": text("Why it ends or is replaced."),
    },
    "required": ["op"],
    "additionalProperties": True,
}
_DETAILS = {
    "symptom": text("fix: what went wrong."),
    "bug": text("fix: the bug's key, if it is stored."),
    "kind": text("bug_pattern needs it, such as race."),
    "rationale": text("decision needs it."),
    "policy_kind": text("policy and preference need it, such as testing."),
    "target_ref": text("verification needs the fix's key."),
    "outcome": text("fix, verification: worked, partial or didnt_work."),
}


def context(
    bench: Workbench,
    task: Annotated[str, text("The whole task or error message.")],
    paths: Annotated[Sequence[str], texts("Files or folders involved.")] = (),
    budget: Annotated[int, field("integer", "In tokens. Default: 2000.")] = 2000,
) -> Result:
    """The files to work on, ranked, and the decisions, rules and earlier bugs that bear on a task.
    Use it first. Not for finding one thing: use search."""
    result = bench.context(task, paths=paths, budget=min(budget, _MOST_TOKENS))
    if budget > _MOST_TOKENS:
        result.warnings.append(f"`budget` was lowered to {_MOST_TOKENS:,}, the most for a reply.")
    return result


def search(
    bench: Workbench,
    query: Annotated[str | None, text("Words, a key or an external id.")] = None,
    types: Annotated[Sequence[str], texts("Such as Service.")] = (),
    scope: Scope = (),
    include_retired: Annotated[bool, field("boolean", "Also what was superseded.")] = False,
    limit: Limit = 10,
    offset: Offset = 0,
) -> Result:
    """Find entities and their keys. Use it before writing, to reuse a key. Not a text search."""
    return bench.search_entities(
        query, types=types, scope=scope, include_retired=include_retired, limit=limit, offset=offset
    )


def show(
    bench: Workbench,
    key: Annotated[str, text("An entity key, plan_id or item_id.")],
    as_of: AsOf = None,
    limit: Limit = 20,
) -> Result:
    """An entity with its version, facts and sources, or a plan with its verdict. Use it before
    changing an entity, and after a review. Not without the key: use search."""
    prefix = key.strip().lower().partition(":")[0]
    if prefix not in ("mutation-plan", "graph-inbox"):
        return bench.show(key, as_of=as_of, limit=limit)
    if as_of is not None:
        raise bad("`as_of` goes with an entity, not with a plan or an inbox item.")
    return bench.plan(key, limit=limit) if prefix == "mutation-plan" else bench.inbox_show(key)


def read(
    bench: Workbench,
    view: Annotated[str, text("Which list.", enum=[view.name for view in VIEWS])],
    query: Annotated[str | None, text("Words or an error to rank by.")] = None,
    scope: Scope = (),
    environment: Annotated[str | None, text("Such as prod.")] = None,
    since: Annotated[str | None, text("An ISO 8601 time.")] = None,
    as_of: AsOf = None,
    limit: Limit = 10,
    offset: Offset = 0,
) -> Result:
    """One kind of knowledge in depth. Use it to ask, say, whether a bug was seen before.
    Not for an overview: use context."""
    return bench.read(
        view, query=query, scope=scope, environment=environment, since=since, as_of=as_of,
        limit=limit, offset=offset,
    )  # fmt: skip


def impact(
    bench: Workbench,
    targets: Annotated[Sequence[str], texts("Paths or symbols, such as Cart.total.")],
    direction: Annotated[str, text("up: what uses them (default); down; both.")] = "up",
    depth: Annotated[int, field("integer", "Steps. Default: 2.")] = 2,
    limit: Limit = 25,
) -> Result:
    """The code and tests that depend on files or symbols, and what is known of them. Use it
    before changing shared code. Not proof that nothing else does: see `unresolved`."""
    return bench.impact(targets, direction=direction, depth=depth, limit=limit)


def catalog(
    bench: Workbench,
    subgraph: Annotated[str | None, text("Only this one, with examples.")] = None,
    op: Annotated[str | None, text("Only this op's fields.")] = None,
) -> Json:
    """The vocabulary: key shapes, predicates, truth classes and ops. Use it before your first
    propose. Not for stored facts."""
    if subgraph is None and op is None:
        return vocabulary.whole(bench.catalog())
    found = vocabulary.op_fields(bench.schema(), op) if op else {}
    if subgraph:
        found |= vocabulary.part(bench.describe(subgraph, examples=True))
    return found


def quality(
    bench: Workbench,
    report: Annotated[
        str,
        text(f"summary (default), {', '.join(report.name for report in REPORTS)}."),
    ] = "summary",
    limit: Limit = 10,
    offset: Offset = 0,
) -> Result:
    """Audit the memory, with operations that repair it. Use it when asked to tidy up. Not after
    each commit."""
    return bench.quality(report, limit=limit, offset=offset)


def inbox_list(
    bench: Workbench,
    status: Annotated[str | None, text("Such as pending.")] = None,
    limit: Limit = 10,
    offset: Offset = 0,
) -> Result:
    """Open questions and guesses. Use it before filing one. Not facts."""
    return bench.inbox_list(status=status, limit=limit, offset=offset)


def propose(
    bench: Workbench,
    operations: Annotated[
        list[Any],
        field("array", "In order. catalog has their other fields.", items=_OP),
    ],
    idempotency_key: Annotated[str | None, text("A retry with it gives the same plan.")] = None,
) -> Result:
    """Check changes and keep them as a plan to commit. Only a person approves a risky one. Use it
    for facts that you can cite. Not for guesses: use inbox."""
    first = operations[0] if len(operations) == 1 else None
    if isinstance(first, dict) and "operations" in first:  # a whole payload, as in a file
        if len(first) > 1:
            raise bad("`operations` takes only the list of ops, with no other field of a payload.")
        operations = first["operations"]
    payload = {"operations": operations, "idempotency_key": idempotency_key}
    return bench.propose(payload, limit=_CHANGES)


def commit(
    bench: Workbench,
    plan_id: Annotated[str, text("From propose.")],
    verify: Annotated[bool, field("boolean", "Read every effect back. Default: true.")] = True,
) -> Result:
    """Apply a plan, whole or not at all; safe to repeat. Use it once validated or approved.
    Not while it waits for review."""
    return bench.commit(plan_id, verify=verify)


def record(
    bench: Workbench,
    type: Annotated[str, text("What it is.", enum=[*RECORD_TYPES, "note"])],
    summary: Annotated[str, text("The lesson, in searchable words.")],
    scope: Scope = (),
    details: Annotated[
        Mapping[str, Any] | None,
        field("object", "By type.", properties=_DETAILS, additionalProperties=True),
    ] = None,
    evidence: Annotated[Sequence[str], _EVIDENCE] = (),
) -> Result:
    """Write and verify one lesson in one call; a decision waits for a person. Use it after a fix,
    or when the user states a rule. Not for links between entities: use propose."""
    given = {name: _detail(value) for name, value in (details or {}).items() if value is not None}
    return bench.record(type, summary, scope=scope, details=given, evidence=evidence, verify=True)


def _detail(value: Any) -> str | list[str]:
    def as_text(one: Any) -> str:
        return one if isinstance(one, str) else json.dumps(one, ensure_ascii=False)

    value = unquote_json(value) if isinstance(unquote_json(value), list) else value
    return list(map(as_text, value)) if isinstance(value, list) else as_text(value)


def inbox(
    bench: Workbench,
    summary: Annotated[str, text("The guess or question.")],
    details: Annotated[str | None, text("What would settle it.")] = None,
    evidence: Annotated[Sequence[str], texts("Files or URLs.")] = (),
) -> Result:
    """File a doubt for someone to settle. Use it when unsure. Not for what you can cite."""
    return bench.inbox_add(summary, details=details, evidence=evidence)


_READS = (context, search, show, read, impact, catalog, quality, inbox_list)
_WRITES = (propose, commit, record, inbox)
_WITHOUT_CODE = (catalog, inbox_list, inbox)
TOOLS = {
    one.__name__: Tool.of(one, writes=one in _WRITES, reads_code=one not in _WITHOUT_CODE)
    for one in (*_READS, *_WRITES)
}
