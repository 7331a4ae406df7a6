"""Pairing deleted files with added ones. Git's own search would miss those that are not staged."""

from collections.abc import Iterator

from rapidfuzz.distance import Indel

from workbench.source.diff.files import Change, Version

_ALIKE = 0.5  # of their lines
_MOST_PAIRS = 100_000
_MOST_LINES = 20_000


def with_renames(changes: list[Change]) -> list[Change]:
    """Pair up renamed files. One that is not found stays a deleted and an added file."""
    gone = {old.name: old for old, new in changes if old and not new}
    came = {new.name: new for old, new in changes if new and not old}
    found = [change for change in changes if change.before and change.after]
    for pairs in (_equal, _alike):
        for old, new in list(pairs(list(gone.values()), list(came.values()))):
            if old in gone and new in came:
                found.append(Change(gone.pop(old), came.pop(new)))
    found += [Change(old, None) for old in gone.values()]
    found += [Change(None, new) for new in came.values()]
    return sorted(found, key=lambda change: change.last.path)


def _base(version: Version) -> str:
    return version.path.rpartition("/")[2]


def _equal(gone: list[Version], came: list[Version]) -> Iterator[tuple[str, str]]:
    # Among copies, those of one name pair first. Empty files have only their names to go by.
    for by_name in (True, False):
        waiting: dict[tuple[str, str], list[Version]] = {}
        for old in reversed(gone):
            if old.digest and (by_name or old.data != b""):
                waiting.setdefault((old.digest, _base(old) * by_name), []).append(old)
        paired: set[str] = set()
        for new in came:
            if olds := waiting.get((new.digest, _base(new) * by_name)):
                pair = olds.pop().name, new.name
                paired.update(pair)
                yield pair
        gone, came = ([one for one in side if one.name not in paired] for side in (gone, came))


def _alike(gone: list[Version], came: list[Version]) -> Iterator[tuple[str, str]]:
    if not gone or not came:
        return
    lines = {
        one.name: [hash(line) for line in one.lines()[:_MOST_LINES] if line.strip()]
        for one in gone + came
    }
    is_crowded = len(gone) * len(came) > _MOST_PAIRS
    groups: dict[str, tuple[list[str], list[str]]] = {}
    for side, versions in enumerate((gone, came)):
        for one in versions:
            if lines[one.name]:
                group = _base(one) * is_crowded
                groups.setdefault(group, ([], []))[side].append(one.name)
    scored = [
        (-score, old, new)
        for olds, news in groups.values()
        if len(olds) * len(news) <= _MOST_PAIRS
        for old in olds
        for new in news
        if (score := Indel.normalized_similarity(lines[old], lines[new], score_cutoff=_ALIKE))
    ]
    yield from ((old, new) for _, old, new in sorted(scored))
