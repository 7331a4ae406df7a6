"""Sync: take in what the remote's branch has gained, and push what it lacks."""

import random
import time
from collections import Counter
from contextlib import suppress

from workbench.errors import GraphError, StoreUnavailable
from workbench.read import arguments
from workbench.read.commit_summary import summarize
from workbench.read.sharing import Tracking
from workbench.results.sync import SetAside, Synced
from workbench.results.wording import count
from workbench.session import Session
from workbench.source.remote import PushRefused, Remote
from workbench.store import log, sync_state
from workbench.workspace import BRANCH
from workbench.write.receive import Receiver

_MOST_PUSHES = 30  # each one that is lost means that somebody else's went through
_MOST_REFUSALS = 3  # with the branch unmoved, so that it was no race


def sync(session: Session, name: str | None, limit: int) -> Synced:
    limit = arguments.capped(limit, session.warnings)
    remote = Remote(session.workspace, session.config.sync_remote if name is None else name)
    run = _Sync(session, remote)
    try:
        run.exchange()
    except StoreUnavailable:
        raise
    except GraphError as error:
        error.detail = run.result(limit)
        if waiting := sync_state.count_unsent(session.memory, run.receiver.state()):
            error.message += f" Nothing is lost: a later sync sends {count(waiting, 'commit')}."
        raise
    return run.result(limit)


class _Sync:
    def __init__(self, session: Session, remote: Remote) -> None:
        self._session, self._remote, self._sent = session, remote, 0
        self._tracking = Tracking(session, remote.name)
        self.receiver = Receiver(session, self._tracking)

    def exchange(self) -> None:
        # What an earlier fetch brought comes first, for the remote may have lost it since.
        # If that cannot be read, the fetch below mends it or meets the same fault.
        if self._tracking.has_news():
            with suppress(GraphError):
                self.receiver.receive(self._tracking.tip)
        refusals = Counter[str | None]()
        while True:
            tip = self._fetch()
            state = self.receiver.receive(tip, retry=not refusals)
            if not (unsent := self.receiver.sendable(state)):
                return
            try:
                self._push(tip, unsent)
            except PushRefused:
                refusals[tip] += 1
                if refusals[tip] == _MOST_REFUSALS or refusals.total() == _MOST_PUSHES:
                    raise
                time.sleep(random.uniform(0.02, 0.3))
                continue
            if not state.has_pushed:
                self._session.warnings.append(
                    f"Whoever can read the repository at {self._remote.name} can read this memory, "
                    f"with its history, on the branch {BRANCH}."
                )
            return

    def _fetch(self) -> str | None:
        remote, branch = self._remote, self.receiver.branch
        if tip := remote.fetch():
            known = self.receiver.state().tip
            remote.fetch_files(known if known and branch.has(known) else None, tip)
            if not branch.is_memory(tip):
                raise GraphError(
                    "foreign_branch",
                    f"The branch {BRANCH} of {remote.name} holds something other than a memory, "
                    "and was left untouched. Rename it there, or sync with another remote.",
                )
        self._track(tip)
        return tip

    def _push(self, tip: str | None, ids: set[str]) -> None:
        receiver = self.receiver
        with self._session.memory.db.reading():
            lines = ((one, receiver.line(one)) for one in sorted(ids))
            commit = receiver.branch.write(tip, lines, f"Add {count(len(ids), 'commit')}")
        self._remote.push(commit)
        self._sent = len(ids)
        self._track(commit)
        receiver.receive(commit, pushed=ids)

    def _track(self, tip: str | None) -> None:
        if complaint := self._remote.track(tip):
            self._session.warnings.append(f"{self._tracking.label} was not updated: {complaint}")

    def result(self, limit: int) -> Synced:
        session, store = self._session, self._session.memory
        taken, clashes = self.receiver.taken, self.receiver.clashes
        aside = self.receiver.state().aside
        newest = (log.by_id(store, one)[0] for one in reversed(taken[-limit:]))
        is_idle = not (taken or self._sent)
        step = ("quality", "conflicting-claims") if clashes else ("history",)
        return Synced(
            status="needs_review" if clashes or aside else "no_op" if is_idle else "synced",
            remote=self._remote.name,
            branch=BRANCH,
            sent=self._sent,
            received=len(taken),
            incoming=[summarize(entry.id, log.body(store, entry.seq)) for entry in newest],
            clashes=clashes[:limit],
            clash_count=len(clashes),
            set_aside=[
                SetAside(mutation_id=one, reason=about.reason)
                for one, about in list(aside.items())[:limit]
            ],
            set_aside_count=len(aside),
            recommended_next_action=session.command(*step),
        )
