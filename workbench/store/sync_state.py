"""What a pot remembers of the memory's branch, so that a sync looks only at what is new.

Losing it costs only time: the whole branch is then compared with the whole log.
"""

import json
from collections.abc import Collection
from typing import NamedTuple

from workbench.store import log
from workbench.store.store import Store

_STATE, _SEEN = "sync-state:", "sync-seen:"


class Seen(NamedTuple):
    """The little that every command reads, to learn whether there is anything to take in."""

    ref: str | None  # where the branch was when it was last looked at
    set_aside: int
    conditions: str  # under which those were set aside


class Aside(NamedTuple):
    parts: list[str]  # the git blobs of its file
    reason: str


class State(NamedTuple):
    """How the log compares with one git commit of the branch, `tip`.

    Each commit there is in the log or in `aside`. Each commit of the log up to `position` is there,
    or in `unsent`.
    """

    tip: str | None
    position: str  # the id of a log entry, or ''
    unsent: list[str]
    aside: dict[str, Aside]
    has_pushed: bool = False

    def without_branch(self) -> "State":
        """Return the state against a branch that holds nothing."""
        return State(None, "", [], {}, self.has_pushed)


def seen(store: Store, name: str) -> Seen | None:
    saved = store.setting(_SEEN + name)
    return Seen(*json.loads(saved)) if saved else None


def load(store: Store, name: str) -> State:
    saved = store.setting(_STATE + name)
    state = State(*json.loads(saved)) if saved else State(None, "", [], {})
    if state.position and not log.by_id(store, state.position):
        return state.without_branch()  # the log has lost commits since
    return state._replace(aside={one: Aside(*about) for one, about in state.aside.items()})


def save(store: Store, name: str, state: State, ref: str | None, conditions: str) -> None:
    store.save_setting(_STATE + name, json.dumps(state))
    store.save_setting(_SEEN + name, json.dumps(Seen(ref, len(state.aside), conditions)))


def forget(store: Store) -> None:
    """Drop what is known of every remote's branch, as when the log has lost commits."""
    sql = "DELETE FROM settings WHERE pot = ? AND (name LIKE ? OR name LIKE ?)"
    store.rows(sql, f"{_STATE}%", f"{_SEEN}%")


def is_setting(name: str) -> bool:
    return name.startswith((_STATE, _SEEN))


def unsent(store: Store, state: State) -> set[str]:
    """Return the ids of the commits that the branch lacks."""
    sql = "SELECT id FROM log WHERE pot = ? AND seq > ?"
    return {*state.unsent, *(one for (one,) in store.rows(sql, _seq(store, state)))}


def count_unsent(store: Store, state: State) -> int:
    return len(state.unsent) + log.head(store).seq - _seq(store, state)


def send_again(store: Store, ids: Collection[str]) -> None:
    """Have the next sync with any remote replace the files of commits whose bodies were rewritten."""
    sql = "SELECT name FROM settings WHERE pot = ? AND name LIKE ?"
    for (setting,) in store.rows(sql, f"{_STATE}%"):
        state = load(store, setting.removeprefix(_STATE))
        waiting = sorted(unsent(store, state).union(ids))
        state = state._replace(position=log.head(store).id, unsent=waiting)
        store.save_setting(setting, json.dumps(state))


def _seq(store: Store, state: State) -> int:
    return log.by_id(store, state.position)[0].seq if state.position else 0
