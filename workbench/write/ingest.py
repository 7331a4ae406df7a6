"""Bring memory in step with an extraction. What is low in risk is committed, and the rest waits."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from plans.content_checks import MAX_TEXT_BYTES
from plans.model import ENDED, STATED, Assertion, Entity, Json, digest, phrase, same, to_json
from workbench.errors import GraphError
from workbench.read.graph import Graph
from workbench.results.bulk import BulkResult, IngestResult, Omission, ReviewPlan, Tally
from workbench.results.code import Gap
from workbench.session import Session
from workbench.store import inbox_table
from workbench.store.snapshot import StoreSnapshot
from workbench.write import bulk, ingest_review
from workbench.write.bulk_input import ListedOps
from workbench.write.extraction import RATIONALE, SOURCE, Doubt, Extraction, Said, version_of_text
from workbench.write.inbox import file_item
from workbench.write.propose import propose

_CHUNK_SIZE = 2000  # each op has at most two entities, so a chunk stays under the caps on a plan
_MOST_REHEARSALS = 3


class Options(NamedTuple):
    dry_run: bool
    verify: bool
    limit: int
    progress: Callable[[int, int], None] | None


def entities_with(memory: StoreSnapshot, name: str) -> list[Entity]:
    """The entities in use that have a property."""
    found = memory.unretracted.containing("properties", f'"{name}":').rows(Entity)
    return [entity for entity in found if name in entity.properties]


class _Difference:
    """The ops that would make memory say what the extraction says, and no others."""

    def __init__(self, graph: Graph, extraction: Extraction) -> None:
        self.graph, self.state, self.extraction = graph, graph.state, extraction
        self.now = graph.session.now()
        self.ops: list[Json] = []
        self.held: list[Json] = []  # they would undo or weaken what stands, so they need review
        self._held_ends: set[str] = set()  # the keys at the ends of the held claims
        self.outcomes: dict[str | Said, str] = {}
        self._low: dict[str | Said, Json] = {}  # the ops that are not known to need review
        self.kept: set[str] = set()  # the ids of the assertions that are stated again
        self.state.load(
            {*extraction.entities, *(key for fact, _ in extraction.claims for key in fact.ends)}
        )
        self._claims()
        self._entities()
        self._records()
        names = list(self._low)
        for start in range(0, len(names), _CHUNK_SIZE):
            self._sort_by_risk(names[start : start + _CHUNK_SIZE])

    def _add(self, name: str | Said, op: Json, needs_review: bool) -> None:
        if needs_review:
            self.held.append(op)
            if not isinstance(name, str):
                fact, _ = name
                self._held_ends.update(fact.ends)
        else:
            self._low[name] = op
        self.outcomes[name] = "held" if needs_review else "stored"

    def _sort_by_risk(self, names: list[str | Said]) -> None:
        """Rehearse a chunk, and hold back each op that would make all of it wait for review."""
        for attempt in range(_MOST_REHEARSALS):
            ops = [self._low[name] for name in names]
            plan = (
                propose(self.graph.session, ops, None, rehearsal=self.graph.memory) if ops else None
            )
            if plan is None or not plan.risk_reasons:
                self.ops += ops
                return
            # When one op of many creates a risky entity, the next one takes its place each time.
            is_last = attempt == _MOST_REHEARSALS - 1
            risky = {reason.op_index for reason in plan.risk_reasons}
            for index, name in enumerate(names):
                if is_last or index in risky:
                    self._add(name, ops[index], needs_review=True)
            names = [name for index, name in enumerate(names) if index not in risky]

    def _entities(self) -> None:
        extraction, canonical = self.extraction, self.state.canonical
        wanted: dict[str, Json] = {key: {"properties": {}} for key in extraction.rationales}
        wanted |= extraction.entities
        reasons: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for key, texts in extraction.rationales.items():
            for source, sentences in texts.items():
                reasons[canonical(key)].setdefault(source, []).extend(sentences)
        for entity in entities_with(self.graph.memory, RATIONALE):
            if isinstance(entity.properties[RATIONALE], dict) and not entity.merged_into:
                wanted.setdefault(entity.key, {"properties": {}})
        done = set()
        revived = {canonical(key) for key in self._held_ends}
        for key in sorted(wanted, key=lambda key: canonical(key) != key):
            winner = canonical(key)
            if winner in done:
                continue
            done.add(winner)
            stored = self.state.entity(winner) or Entity(winner, "")
            # A node that was merged away does not rename the winner, nor does any undo a person's edit.
            given = wanted[key] if winner == key else {"properties": {}}
            ref = {name: text for name, text in given.items() if not getattr(stored, name)}
            properties = given["properties"] | self._rationale(stored, reasons.get(winner, {}))
            ref["properties"] = {
                name: value
                for name, value in properties.items()
                if not same(stored.properties.get(name), value)
            }
            if stored.retracted and winner not in revived:
                self.outcomes[key] = "left_out"
            elif any(ref.values()) or stored.retracted:
                op = {"op": "upsert_entity", "subject": {"key": winner, **ref}}
                self._add(key, op, stored.retracted)

    def _records(self) -> None:
        """Record the files that are done.

        These ops come last, so that an ingest that is cut off leaves its files to do. They share a
        commit with what was read, so that reverting it does the same.
        """
        for _, records in sorted(self.extraction.done.items()):
            for key, properties in records.items():
                op = {"op": "upsert_entity", "subject": {"key": key, "properties": properties}}
                stored = self.state.entity(key)
                self._add(key, op, needs_review=bool(stored and stored.retracted))

    def _rationale(self, stored: Entity, sentences: dict[str, list[str]]) -> Json:
        """Return the rationale property, keyed by source file so that each replaces only its own."""
        old = stored.properties.get(RATIONALE)
        if old is None or isinstance(old, dict):
            covered = self.extraction.covered
            new = {
                source: text
                for source, text in (old or {}).items()
                if SOURCE + source not in covered
            }
        else:
            new = {"stated": old}
        for source, texts in sentences.items():
            text = "\n".join(dict.fromkeys(texts))
            new[source] = text.encode()[:MAX_TEXT_BYTES].decode(errors="ignore")
            if new[source] != text:
                self.graph.session.warnings.append(
                    f"The rationale of {stored.key} was cut at 64 KiB."
                )
        return {RATIONALE: new} if sentences or isinstance(old, dict) else {}

    def _claims(self) -> None:
        by_source: dict[str, dict[Said, Json]] = defaultdict(dict)
        for (fact, source), op in sorted(self.extraction.claims.items()):
            by_source[source][fact, source] = op
        for ops in by_source.values():
            # Stating a claim again pins its evidence anew, which only a new extraction may do.
            stated = [op | {"evidence": op["evidence"][0]} for op in ops.values()]
            version = digest(to_json(stated), 12)
            for said, op in ops.items():
                metadata = op["evidence"][0]["metadata"]
                self._claim(said, op, metadata.setdefault("extraction", version))

    def _claim(self, said: Said, op: Json, version: str) -> None:
        fact, source = said
        ends = self.state.entities([self.state.canonical(key) for key in fact.ends])
        rows = self.graph.assertions(fact)
        own = [row for row in rows if row.source == source and row.live(self.now)]
        self.kept.update(row.id for row in own)
        if any(_version(row) == version for row in own):
            return
        closed = [row for row in rows if not own and _version(row) == version]
        if any(row.source == source and _was_overruled(row) for row in closed):
            self.outcomes[said] = "left_out"
            return
        if any(_may_be_reworded(row) for row in own):
            del op["description"]
        if rows and not any(row.status == STATED and row.live(self.now) for row in rows):
            # What an extraction took away, a later one may bring back. A person's word stands.
            last = max(rows, key=lambda row: row.end)
            if last.status == ENDED and ingest_review.was_dropped(last) and last.end <= self.now:
                op["valid_from"] = self.now
        # Many ops may name one retracted entity, and a rehearsal would blame only one of them.
        self._add(said, op, needs_review=any(entity.retracted for entity in ends))

    def gone(self) -> list[Assertion]:
        """The live claims of the extracted files that they no longer state."""
        sources, live = self.extraction.covered, self.graph.memory.live(self.now)
        return [
            row
            for scheme in {source.partition(":")[0] for source in sources}
            for row in live.containing("evidence", f'"{scheme}:').rows(Assertion)
            if row.source in sources and row.id not in self.kept and self.graph.fact_of(row)
        ]


def _version(row: Assertion) -> str | None:
    version: str | None = (
        row.evidence[0].get("metadata", {}).get("extraction") if row.evidence else None
    )
    return version


def _may_be_reworded(row: Assertion) -> bool:
    """Whether a claim's description may be a person's, as far as its version tells."""
    return bool(row.description and _version(row) != version_of_text(row.description))


def _was_overruled(row: Assertion) -> bool:
    """Whether a person closed this very claim. Undoing a whole ingest is no verdict on it."""
    return not ingest_review.was_dropped(row) and not (row.reason or "").startswith("Reverts ")


def ingest(session: Session, extraction: Extraction, options: Options) -> IngestResult:
    with session.memory.db.reading():
        difference = _Difference(Graph.of_memory(session), extraction)
        gone = difference.gone()
    # The doubts go first, as nobody would look for them again once their file is done.
    db = session.memory.db
    with db.reading() if options.dry_run else db.writing(session.pot):
        filed = _file(session, extraction.doubts, options.dry_run)
    run = _commit(session, difference.ops, options)
    with db.reading() if options.dry_run else db.writing(session.pot):
        review = ingest_review.Review(session, options.dry_run)
        review.endings(gone, extraction.covered)
        review.restatements(difference.held)
    not_done = {
        path: why for path, why in extraction.not_done.items() if path not in extraction.done
    }
    waiting = {
        path: "the record that it was read is in a plan for review"
        for path, records in extraction.done.items()
        if any(difference.outcomes[key] == "held" for key in records)
    }

    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    omissions = []
    for kind, file, path, outcome, name, why in extraction.parts:
        if name is not None and outcome == "stored":
            outcome = difference.outcomes.get(name, "unchanged")
        tallies[kind].update(("total", outcome))
        if outcome == "left_out":
            what = name if isinstance(name, str) else name and phrase(name[0])
            code, message = why or ("overruled", f"{what} was ended or retracted by a person.")
            omissions.append(Omission(file=file, path=path, code=code, message=message))
    is_changed = difference.ops or filed
    result = IngestResult(
        **dict(run),
        outcome="review_required" if review.waits else "changed" if is_changed else "no_change",
        nodes=Tally(**tallies["node"]),
        edges=Tally(**tallies["edge"]),
        hyperedges=Tally(**tallies["hyperedge"]),
        members=Tally(**tallies["member"]),
        observations=Tally(**tallies["observation"]),
        inbox_filed=filed,
        endings=review.to_end,
        plans=review.plans,
        left_out=omissions[: options.limit],
        left_out_counts=Counter(one.code for one in omissions),
        left_out_total=len(omissions),
        left_out_truncated=len(omissions) > options.limit,
        files_done=len(extraction.done) - len(waiting),
        files_not_done=_gaps(not_done | waiting),
        set_aside=_gaps(extraction.set_aside),
    )
    if not options.dry_run:
        result.recommended_next_action = _next(session, review.plans, filed)
    if not_done or extraction.set_aside:
        result.recommended_next_action = session.command("extract")
    return result


def _gaps(reasons: dict[str, str]) -> list[Gap]:
    return [Gap(path=path, line=None, reason=reason) for path, reason in sorted(reasons.items())]


def _commit(session: Session, ops: list[Json], options: Options) -> BulkResult:
    settings = bulk.Options(
        _CHUNK_SIZE,
        dry_run=options.dry_run,
        verify=options.verify,
        progress=options.progress,
        muted=("unknown_code", "missing_description", "merged_key"),
    )
    try:
        return bulk.BulkRun(session, ListedOps(ops, _CHUNK_SIZE), settings).run()
    except GraphError as error:
        error.next_action = "the same command, which goes on where this one stopped"
        raise


def _file(session: Session, doubts: list[Doubt], dry_run: bool) -> int:
    """Put doubts in the inbox, and say how many were not there yet."""
    new = set()
    for summary, source, keys, ops in doubts:
        facts = [[op["subject"], op.get("predicate"), op.get("object")] for op in ops]
        fingerprint = SOURCE + digest(to_json([source, sorted(map(to_json, facts))]), 24)
        if inbox_table.by_fingerprint(session.memory, fingerprint):
            continue
        new.add(fingerprint)
        if not dry_run:
            file_item(
                session,
                f"Unsure: {summary}",
                details=f"An extraction of {source} calls this ambiguous. If it holds, propose the payload.",
                evidence=keys,
                source_refs=[SOURCE + source],
                payload={"operations": [_confirmed(op) for op in ops]},
                fingerprint=fingerprint,
            )
    return len(new)


def _confirmed(op: Json) -> Json:
    """Drop the extraction's source from an op, so a later extraction does not own its claim."""
    if "evidence" not in op:
        return op
    return op | {"evidence": op["evidence"][1:]}


def _next(session: Session, plans: list[ReviewPlan], filed: int) -> str:
    for plan in plans:
        if plan.status != "abandoned":
            step = ("commit",) if plan.status == "approved" else ("plans", "show")
            return session.command(*step, plan.plan_id)
    return session.command(*(("inbox", "list") if filed else ("search-entities", "NAME")))
