"""Where code went by the word of the pins on it, when history alone cannot tell."""

from collections.abc import Mapping

from ontology import keys
from plans.model import Assertion
from workbench.session import Session
from workbench.source.evidence import Sources, is_watched
from workbench.source.place import Place, Trail
from workbench.store.snapshot import StoreSnapshot


def places_by_pins(
    session: Session, memory: StoreSnapshot, lost: Mapping[str, Trail]
) -> dict[str, Place]:
    """Return the place of each lost key on which the pins of its claims agree.

    A pin can follow a move that a squash took out of history. And a person who points a claim at
    one of several equal candidates has said which it is.
    """
    doubtful = {key for key, trail in lost.items() if trail.status != "gone"}
    claims, sources = memory.pinned, Sources(session)
    rows = [row for end in ("subject", "object") for row in claims.among(Assertion, end, doubtful)]
    pins = [
        (key, item)
        for row in rows
        for key in row.fact.ends
        for item in filter(is_watched, row.evidence)
        if key in doubtful and "path" in item["pin"]
        if lost[key].candidates or item["pin"]["path"] == keys.code_place(key)[0]
    ]
    found: dict[str, set[Place]] = {}
    for (key, item), verdict in zip(pins, sources.check_all(item for _, item in pins), strict=True):
        if not (verdict.ref and verdict.place):
            continue
        was, pinned, now = Place(*keys.code_place(key)), sources.pinned(item).place, verdict.place
        if candidates := lost[key].candidates:
            is_there = now in candidates
        elif pinned == was:
            is_there = True
        else:
            now = Place(now.path, was.symbol)  # the pin is on another part of the same file
            is_there = not now.symbol or now.symbol in sources.files.open(now.path).names
        if is_there and now != was:
            found.setdefault(key, set()).add(now)
    return {key: places.pop() for key, places in found.items() if len(places) == 1}
