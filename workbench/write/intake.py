"""Taking in other clones' commits, for `import` and `sync` alike.

Whether a commit comes in depends on it, on the commits that it had seen and on the signers. It never
depends on what else this store holds, so every clone takes the same ones.
"""

import heapq
import json
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property, partial
from typing import NamedTuple, Self

from inbox.item import OPEN
from plans.batch import BadBatch, fact_of
from plans.entry import batch_of, is_erased
from plans.model import Json, phrase
from plans.overlay import Overlay
from plans.redaction.finding import Wanted
from plans.redaction.rating import risks_despite_erasure
from plans.times import format_time, shift
from workbench.read.signatures import Signers, countersignatures_in, underrated
from workbench.results.command import Message
from workbench.results.upkeep import Held, NewClash
from workbench.session import CLOCK_SLACK_SECONDS, Session
from workbench.store import door, inbox_table, log, redactions
from workbench.store.merging import stored_history
from workbench.store.store import Undo
from workbench.write import redact
from workbench.write.clash_items import close_settled, file_clashes
from workbench.write.export_format import BadLine, Line
from workbench.write.inbox import file_item, mark_applied

_MOST_LISTED = 50


class Arrivals(NamedTuple):
    taken: list[str]  # mutation ids, in the order in which they came in
    held: list[Held]
    clashes: list[NewClash]
    warnings: list[str]


class _Spooled(NamedTuple):
    """An incoming commit, whose body waits in a temporary file."""

    format: int
    at: str
    id: str
    parents: list[str]
    line: int
    offset: int
    is_erased: bool


class _KeptOut(Exception):
    """Says why a commit does not come in."""


class Intake:
    def __init__(
        self, session: Session, *, refuse_malformed: bool = False, admitted: Collection[str] = ()
    ) -> None:
        """With `refuse_malformed`, a commit that the door refuses raises BadLine, and none comes in.

        The `admitted` commits were in this store before, so their approval is not judged again.
        """
        self._admitted = admitted
        self._session, self._refuse_malformed = session, refuse_malformed
        self._signers = Signers(session)
        self._history = stored_history(session.memory)
        self._entries: dict[str, _Spooled] = {}
        self._countersignatures: list[Json] = []
        self._redactions: dict[str, Json] = {}  # incoming ones, by the id of their commit
        self._redacted: list[Wanted] = []  # the texts that they erased here
        self._unvouched: set[str] = set()
        self._with_credentials: set[str] = set()
        self._unknown: set[str] = set()  # types and predicates that the ontology lacks

    def __enter__(self) -> Self:
        self._spool = tempfile.TemporaryFile()
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, line: Line) -> None:
        body, offset = line.body, self._spool.tell()
        parents = body.get("parents", [])
        entry = _Spooled(
            body["format"], body["at"], line.id, parents, line.number, offset, is_erased(body)
        )
        # A whole copy proves itself, and its redaction erases it. An erased one may be forged.
        if self._entries.setdefault(line.id, entry).is_erased and not entry.is_erased:
            self._entries[line.id] = entry
        if "redaction" in body:
            self._redactions[line.id] = body["redaction"]
        self._spool.write(line.text.encode() + b"\n")
        self._countersignatures += countersignatures_in(body)
        if line.has_credential:
            self._with_credentials.add(line.id)

    def _text_of(self, entry: _Spooled) -> str:
        self._spool.seek(entry.offset)
        return self._spool.readline().decode().removesuffix("\n")

    @cached_property
    def _countersigned(self) -> set[str]:
        return self._signers.countersigned(self._countersignatures)

    def adopt_all(self) -> Arrivals:
        """Take in, in one transaction, each added commit that is not here and may come in."""
        session, store = self._session, self._session.memory
        with store.db.writing(store.pot):
            start = log.head(store).seq
            named = {parent for entry in self._entries.values() for parent in entry.parents}
            here = {entry.id for entry in log.among(store, "id", named.union(self._entries))}
            lacking = [entry for entry in self._entries.values() if entry.id not in here]
            taken, held = self._adopt_vouched(lacking, here)
            for wanted in filter(None, self._redacted):
                redact.note_unseen_copies(session, wanted)
            clashes = []
            if taken:
                clashes = file_clashes(session, start)
                close_settled(session, start, log.head(store))
        warnings = list(self._warnings(taken, len(clashes)))
        return Arrivals([entry.id for entry in taken], held, clashes, warnings)

    def _adopt_vouched(
        self, lacking: list[_Spooled], here: set[str]
    ) -> tuple[list[_Spooled], list[Held]]:
        """Adopt the commits, but no erased one unless the redactions that follow it come in too."""
        store, warnings = self._session.memory, list(self._session.warnings)
        if not any(entry.is_erased for entry in lacking):
            return self._adopt_each(lacking, here)
        while True:
            try:
                with store.savepoint():
                    taken, held = self._adopt_each(lacking, set(here))
                    self._check_vouched(taken)
                    return taken, held
            except Undo:
                self._history, self._redacted = stored_history(store), []
                self._session.warnings[:] = warnings

    def _adopt_each(
        self, lacking: list[_Spooled], here: set[str]
    ) -> tuple[list[_Spooled], list[Held]]:
        taken, held = [], []
        for entry in _in_order(lacking):
            try:
                self._check_parents(entry, here)
                self._adopt(entry)
            except _KeptOut as reason:
                held.append(self._hold(entry, str(reason)))
            else:
                here.add(entry.id)
                taken.append(entry)
        return taken, held

    def _check_vouched(self, taken: list[_Spooled]) -> None:
        store = self._session.memory
        in_force = redactions.in_force(store)
        erased = log.among(store, "id", [entry.id for entry in taken if entry.is_erased])
        if found := {
            one.id for one in erased if not in_force.vouch_for(one.id, log.body(store, one.seq))
        }:
            self._unvouched |= found
            raise Undo

    def _check_parents(self, entry: _Spooled, here: set[str]) -> None:
        for parent in entry.parents:
            if parent not in here:
                state = "was held back" if parent in self._entries else "is missing"
                raise _KeptOut(f"It rests on the commit {parent}, which {state}.")

    def _adopt(self, entry: _Spooled) -> None:
        session, text = self._session, self._text_of(entry)
        store, ontology, body = session.memory, session.ontology, json.loads(text)
        if entry.id in self._unvouched:
            raise _KeptOut("A text of it was erased, and no redaction that can come in says so.")
        try:
            stored = self._through_door(entry, text, body)
        except BadBatch as fault:
            reason = f"The write door refused it: {fault}."
            # Format 1 names no parents, so there the cause may be a commit that is missing.
            if self._refuse_malformed and entry.format > 1:
                raise BadLine(entry.line, reason) from None
            raise _KeptOut(reason) from None
        item = inbox_table.by_fingerprint(store, f"mutation:{entry.id}")
        if item and item.status in OPEN:
            mark_applied(session, item, stored)
        batch = batch_of(body)
        self._unknown |= {upsert["type"] for upsert in batch.entity_upserts} - ontology.types.keys()
        self._unknown |= {e["predicate"] for e in batch.edge_upserts} - ontology.predicates.keys()

    def _through_door(self, entry: _Spooled, text: str, body: Json) -> log.Entry:
        store, admit = self._session.memory, partial(self._admit, entry, body)
        if "redaction" not in body:
            return door.adopt(store, self._history, text, body, admit)
        with redact.adopting(self._session, body["redaction"]) as wanted:
            stored = door.adopt(store, self._history, text, body, admit)
        self._redacted.append(wanted)
        self._history = stored_history(store)  # the old one remembers the bodies as they were
        return stored

    def _unseen_redactions(self, entry: _Spooled, body: Json) -> Iterator[Json]:
        store = self._session.memory
        commit = log.following(store, log.head(store), body, self._text_of(entry)).commit
        known = {one.id: (one, found) for one, found in redactions.stored(store)}
        yield from (found for one, found in known.values() if not commit.saw(one.commit))
        yield from (found for one, found in self._redactions.items() if one not in known)

    def _admit(self, entry: _Spooled, body: Json, seen: Overlay) -> None:
        """Raise if a commit lacks the approval that it needs."""
        if entry.id in self._admitted:
            return
        if body["risk"] != "low":
            objection = self._signers.objection_to_commit(body)
        elif entry.format > 1 or self._signers.paths:
            unseen = self._unseen_redactions(entry, body)
            objection = underrated(risks_despite_erasure(body, seen, unseen))
        else:
            return  # format 1 had laxer rules, and its commits keep their risk
        if objection and entry.id not in self._countersigned:
            raise _KeptOut(f"It cannot come in: {objection}.")

    def _hold(self, entry: _Spooled, reason: str) -> Held:
        body = json.loads(self._text_of(entry))
        batch = batch_of(body)
        does = [f"sets {item['key']}" for item in batch.entity_upserts]
        does += [f"states {phrase(fact_of(edge))}" for edge in batch.edge_upserts]
        does += [f"marks {phrase(fact_of(edge))} {edge['status']}" for edge in batch.invalidations]
        if len(does) > _MOST_LISTED:
            does[_MOST_LISTED:] = [f"and {len(does) - _MOST_LISTED:,} more"]
        item, _ = file_item(
            self._session,
            f"A commit by {body['proposer']} at {format_time(entry.at)} was held back. {reason}",
            details="\n".join([reason, "None of it was applied. It:", *does]),
            source_refs=[f"mutation:{entry.id}"],
            fingerprint=f"mutation:{entry.id}",
        )
        return Held(mutation_id=entry.id, line=entry.line, item_id=item.item_id, reason=reason)

    def _warnings(self, taken: list[_Spooled], clashes: int) -> Iterator[str]:
        if clashes:
            words = ("quality", "conflicting-claims")
            advice = f"`{self._session.command(*words)}` shows both sides."
            yield Message.of(f"New clashes between clones: {clashes:,}.", advice, words)
        if self._unknown:
            names = ", ".join(sorted(self._unknown))
            yield f"This project's ontology lacks {names}; add them to .graph/ontology.toml."
        if found := [entry.id for entry in taken if entry.id in self._with_credentials]:
            where = ", ".join(found[:_MOST_LISTED])
            yield f"Text that looks like a credential came in with {where}. If it is one, revoke it."
        latest = shift(self._session.now(), CLOCK_SLACK_SECONDS)
        if ahead := [entry for entry in taken if entry.at > latest]:
            last = max(ahead, key=lambda entry: entry.at)
            yield (
                f"Commits dated ahead of this clock: {len(ahead):,}, such as {last.id} at "
                f"{format_time(last.at)}. One of the two clocks is wrong."
            )


def _in_order(entries: list[_Spooled]) -> Iterator[_Spooled]:
    """Yield the commits by time, but each after its parents.

    One clone's run of commits stays together, which keeps the log's record of what each saw short.
    """
    ids = {entry.id for entry in entries}
    waits_for = {entry.id: ids.intersection(entry.parents) for entry in entries}
    children = defaultdict(list)
    for entry in entries:
        for parent in waits_for[entry.id]:
            children[parent].append(entry)
    ready = [entry for entry in entries if not waits_for[entry.id]]
    heapq.heapify(ready)
    following = None
    while following or ready:
        entry, following = following or heapq.heappop(ready), None
        yield entry
        for child in sorted(children[entry.id]):
            waits_for[child.id].remove(entry.id)
            if waits_for[child.id]:
                continue
            if following or entry.format == 1:
                heapq.heappush(ready, child)
            else:
                following = child
