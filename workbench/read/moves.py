"""Which of memory's keys have another key in this checkout, and which have no place left.

Nothing of this is stored, so each branch has its own answer and no commit is needed.
"""

from collections.abc import Collection, Iterator, Mapping
from weakref import WeakKeyDictionary

from ontology import keys
from plans.approved import is_record
from plans.overlay import Overlay
from workbench.read.missing_keys import likely_near, possibly_missing
from workbench.session import Session
from workbench.source.place import Place, Trail
from workbench.source.repo import other_names, repo_name
from workbench.store import log
from workbench.store.snapshot import StoreSnapshot


class Moves:
    """What became of memory's keys.

    Args:
        redirects: The key that each former key has now.
        lost: The trail of each code key that is gone, ambiguous, or beyond what git can tell.
    """

    def __init__(self, redirects: Mapping[str, str] = {}, lost: Mapping[str, Trail] = {}) -> None:
        self.redirects, self.lost = dict(redirects), dict(lost)
        self._former: dict[str, list[str]] = {}
        for old, new in sorted(redirects.items()):
            self._former.setdefault(new, []).append(old)

    def former_keys(self, key: str) -> list[str]:
        """Return the stored keys that are served under this one."""
        return list(self._former.get(key, ()))

    def arrivals(self, low: str, high: str) -> dict[str, str]:
        """Return the redirects that lead into a range of keys."""
        return {old: new for old, new in self.redirects.items() if low <= new < high}


_MOVES: "WeakKeyDictionary[Session, dict[tuple[int, str | None], Moves]]" = WeakKeyDictionary()


def moves_of(session: Session, tip: str | None = None) -> Moves:
    """Return the moves up to a commit, or by default up to the working tree."""
    seq, known = log.head(session.memory).seq, _MOVES.setdefault(session, {})
    if (seq, tip) not in known:
        memory = StoreSnapshot(session.memory, seq)
        known[seq, tip] = _derive(session, memory, tip) if seq else Moves()
    return known[seq, tip]


def moves_near(session: Session, paths: Collection[str]) -> Moves:
    """Like `moves_of`, but where that would parse many files, look only around some paths."""
    seq = log.head(session.memory).seq
    return _derive(session, StoreSnapshot(session.memory, seq), None, paths) if seq else Moves()


def _derive(
    session: Session, memory: StoreSnapshot, tip: str | None, near: Collection[str] | None = None
) -> Moves:
    repo = repo_name(session)
    redirects = {
        old: new for name in other_names(session) for old, new in _renamed(memory, name, repo)
    }
    renamed_code = [key for key in redirects if key.startswith(keys.CODE)]
    doubtful = possibly_missing(session, memory, renamed_code, tip)
    if near is not None:
        doubtful = likely_near(session, doubtful, near)
    lost = {}
    for key, trail in _follow(session, doubtful, tip).items():
        if trail.place is None:
            lost[key] = trail
        elif trail.status == "moved":
            redirects[key] = keys.code_key(repo, *trail.place)
    if lost and tip is None:
        from workbench.read.pinned_places import places_by_pins

        for key, place in places_by_pins(session, memory, lost).items():
            redirects[key] = keys.code_key(repo, *place)
            del lost[key]
    return Moves(_without_circles(memory, redirects), lost)


def _renamed(memory: StoreSnapshot, name: str, repo: str) -> Iterator[tuple[str, str]]:
    """Yield each key that holds another name of the repository, with its key under `repo`."""
    if memory.live_entities.equal(key=f"repo:{name}").count():
        yield f"repo:{name}", f"repo:{repo}"
    for prefix in ("code", "document", "decision"):
        start = f"{prefix}:{name}"
        for key in memory.live_entities.between("key", f"{start}:", f"{start};").column("key"):
            if prefix != "decision" or is_record(key):
                yield key, f"{prefix}:{repo}{key.removeprefix(start)}"


def _follow(session: Session, code_keys: Collection[str], tip: str | None) -> dict[str, Trail]:
    if not code_keys:
        return {}
    from workbench.source.following import Follower

    places = {key: Place(*keys.code_place(key)) for key in code_keys}
    trails = Follower(session.workspace, session.memo, tip).follow(places.values())
    return {key: trails[place] for key, place in places.items()}


def _without_circles(memory: StoreSnapshot, redirects: dict[str, str]) -> dict[str, str]:
    """Leave out each redirect whose new key leads back to it by a stored merge."""
    if not (redirects and memory.merged_keys):
        return redirects
    state, kept = Overlay(memory), dict[str, str]()
    state.load(redirects.values())
    for old, new in sorted(redirects.items()):
        end = state.canonical(new)
        while end in kept:
            end = state.canonical(kept[end])
        if end != old:
            kept[old] = new
    return kept
