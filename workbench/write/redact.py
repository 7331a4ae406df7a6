"""Propose a redaction, and erase the copies outside the log when one comes in."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from plans.decode import to_text
from plans.entry import plan_digest, seal, signed_part
from plans.mismatch import Difference, Mismatch
from plans.model import Json, same, to_json
from plans.pipeline import new_plan
from plans.plan import Plan
from plans.redaction.erasing import new_erasures, whole_erasures
from plans.redaction.finding import MIN_CHARACTERS, Wanted
from plans.redaction.record import MARK, Copy, commits_named, erasures_of
from plans.risk import RiskReason
from plans.text import first_few
from workbench.errors import GraphError, bad
from workbench.results.wording import count
from workbench.session import Session
from workbench.store import copies, door, log, plan_table, redactions, sync_state
from workbench.store.merging import open_clash_ids
from workbench.store.snapshot import StoreSnapshot
from workbench.store.store import Store
from workbench.write import purge
from workbench.write.clash_items import close_items, file_clash_items
from workbench.write.people import checked_text, proposer
from workbench.write.propose import reading_input, setting_for

_MOST_CHARACTERS = 64 * 1024
_MOST_LISTED = 5
_REPLACEMENT_TTL_SECONDS = 10 * 365 * 86400  # nothing can propose it a second time


def redact(session: Session, text: str | bytes, reason: str, ttl: int | None) -> Plan:
    store, wanted = session.memory, _checked(text)
    if wanted.is_in(reason):
        raise bad("The reason holds the text itself. Say what kind of text it is.")
    reason = checked_text(reason, "The reason")
    with session.events.step("propose") as event:
        with store.db.reading():
            head = log.head(store)
            redaction = _survey(store, wanted) | {"reason": reason}
            found = copies.find(store, wanted)
            session.warnings += _cut_short(store, wanted, redaction)
        if not (redaction["erasures"] or found):
            message = f"No commit, plan or inbox item of the pot {session.pot} holds the text."
            raise GraphError("text_not_found", message)
        plan = _propose(session, head, redaction, found, ttl)
        event |= {"plan": plan.id, "actor": plan.proposer, "risk": plan.risk}
    session.warnings += [*_other_pots(session, wanted), purge.remaining_copies(session)]
    return plan


def replace_lost(session: Session) -> Plan | None:
    """Propose a redaction for the erased commits whose own was lost, if there are any.

    Without one they fail `check`, and no other clone takes them in.
    """
    store = session.memory
    in_force = redactions.in_force(store)
    redaction: Json = {
        "reason": "It replaces a redaction that was lost.",
        "erasures": [],
        "seals": {},
    }
    for entry in (one for one in log.outline(store) if one.erased):
        body = log.body(store, entry.seq)
        if not in_force.vouch_for(entry.id, body):
            redaction["erasures"] += [one._asdict() for one in whole_erasures(entry.id, body)]
            if entry.format == 1:
                redaction["seals"][entry.id] = seal(body)
    if not redaction["erasures"]:
        return None
    return _propose(session, log.head(store), redaction, [], _REPLACEMENT_TTL_SECONDS)


def _propose(
    session: Session, head: log.Entry, redaction: Json, found: list[Copy], ttl: int | None
) -> Plan:
    store, commits = session.memory, count(len(commits_named(redaction)), "commit")
    summary = f"It erases a text for good, from {commits} and any plan or inbox item."
    setting = setting_for(session, ttl, proposer(session))
    draft = setting.draft(StoreSnapshot(store, head.seq))
    plan = new_plan(setting, draft, [], reasons=[RiskReason("high", summary, kind="redact")])
    assert plan.work is not None
    plan = plan._replace(
        work=plan.work._replace(redaction=redaction, copies=found),
        issues=[],
        fingerprint=None,
        seen_version=head.seq,
        checkout=str(session.workspace.root),
    )
    plan = plan._replace(digest=plan_digest(signed_part(plan)))
    with store.db.writing(store.pot):
        plan_table.insert(store, plan)
    return plan


def _cut_short(store: Store, wanted: Wanted, redaction: Json) -> Iterator[str]:
    """Warn of the keys that keep the start of the text."""
    bodies = (log.body(store, entry.seq) for entry in redactions.named_entries(store, redaction))
    if keys := sorted({key for body in bodies for key in wanted.keys_with_start(body)}):
        yield f"The start of the text stays in keys, which cannot be erased: {_listed(keys)}."


def _other_pots(session: Session, wanted: Wanted) -> Iterator[str]:
    db = session.memory.db
    for pot in sorted(plan_table.pots(session.memory) - {session.pot}):
        if any(log.holding(Store(db, pot), to_json(text)[1:-1]) for text in wanted.texts):
            yield f"The pot {pot} holds the text too. Redact it there with --pot."


def _checked(given: str | bytes) -> Wanted:
    with reading_input():
        text = (given if isinstance(given, str) else to_text(given)).strip()
    text.encode()  # the session turns a failure into an error about Unicode
    if not MIN_CHARACTERS <= len(text) <= _MOST_CHARACTERS:
        raise bad(f"The text must have from {MIN_CHARACTERS} to {_MOST_CHARACTERS:,} characters.")
    # A shell or an editor may have changed the line ends.
    wanted = Wanted({text, text.replace("\r\n", "\n")})
    if wanted.is_in(MARK):
        raise bad(f"The text is part of {MARK}, which stands in place of what was erased.")
    return wanted


def _holding(store: Store, wanted: Wanted) -> Iterator[tuple[log.Entry, Json]]:
    for entry, text in log.entries(store):
        if wanted.may_be_in(text):
            yield entry, json.loads(text)


def _survey(store: Store, wanted: Wanted) -> Json:
    """Return the erasures and seals that take a text out of the log. Raises if it cannot all go."""
    erasures, seals = [], {}
    for entry, body in _holding(store, wanted):
        if place := wanted.lasting_place(body):
            raise GraphError(
                "cannot_redact",
                f"The text is part of {place}, in the commit {entry.id}. That cannot be erased, "
                "since commits find each other by it. If the text is a secret, change the secret.",
            )
        if spans := wanted.places(body):
            erasures += [one._asdict() for one in new_erasures(entry.id, body, spans)]
            if entry.format == 1:
                seals[entry.id] = seal(body)
    return {"erasures": erasures, "seals": seals}


@contextmanager
def committing(session: Session, plan: Plan) -> Iterator[None]:
    """Wrap the commit of a redaction's plan. Raises Mismatched if the text's places have changed."""
    assert plan.work is not None and plan.work.redaction is not None
    store, redaction = session.memory, plan.work.redaction
    texts = redactions.texts_named(store, redaction)
    wanted = Wanted(texts | copies.texts_at(store, list(plan.work.copies)))
    # What `replace_lost` proposes names no characters, so there is no text to look for again.
    has_text = wanted or any(one.spans for one in erasures_of(redaction))
    if has_text and log.head(store).seq != plan.seen_version:
        try:
            is_unchanged = same(_survey(store, wanted)["erasures"], redaction["erasures"])
        except GraphError:
            is_unchanged = False
        if not is_unchanged:
            found = "others, since it was written again or redacted"
            what, difference = "The places of the text", Difference("redaction")
            raise door.Mismatched([Mismatch(what, "those shown", found, None, difference)])
    with _erasing(session, redaction, wanted):
        yield
    session.warnings.append(purge.remaining_copies(session))


@contextmanager
def adopting(session: Session, redaction: Json) -> Iterator[Wanted]:
    """Wrap the adoption of another clone's redaction. Yields its text, if this store had that."""
    wanted = Wanted(redactions.texts_named(session.memory, redaction))
    with _erasing(session, redaction, wanted):
        yield wanted


@contextmanager
def _erasing(session: Session, redaction: Json, wanted: Wanted) -> Iterator[None]:
    """Erase the copies outside the log, once the door has taken the redaction inside the block."""
    store = session.memory
    before = open_clash_ids(StoreSnapshot(store, log.head(store).seq))
    yield
    head = log.head(store)
    # Two texts may have become equal, or have ceased to be.
    after = open_clash_ids(StoreSnapshot(store, head.seq))
    close_items(session, before - after, head)
    file_clash_items(session, after - before)
    if wanted and (ended := copies.erase(store, wanted)):
        session.warnings.append(
            f"Open plans that held the redacted text, and can no longer commit: {_listed(ended)}."
        )
    sync_state.send_again(store, commits_named(redaction))
    purge.mark_due(store, head)


def note_unseen_copies(session: Session, wanted: Wanted) -> None:
    """Warn of commits that hold a redacted text, because the redaction had not seen them."""
    holding = _holding(session.memory, wanted)
    if ids := [entry.id for entry, body in holding if wanted.places(body)]:
        step = session.command("redact", "--reason", "TEXT")
        session.warnings.append(
            f"A redaction came in, but commits that it had not seen hold the same text: "
            f"{_listed(ids)}. Erase it there with `{step}`."
        )


def _listed(ids: list[str]) -> str:
    return first_few(ids, _MOST_LISTED)
