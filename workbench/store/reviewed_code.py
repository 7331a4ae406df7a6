"""The changed code that a reviewer has read through, by its checksum."""

from collections.abc import Collection

from workbench.store.store import Store

_PREFIX = "reviewed:"  # of a setting, whose value is the time of the reading


def finish(store: Store, checksums: Collection[str], at: str) -> None:
    for checksum in checksums:
        store.save_setting(_PREFIX + checksum, at)


def finished(store: Store, checksums: Collection[str]) -> set[str]:
    names = [_PREFIX + checksum for checksum in checksums]
    rows = store.among("SELECT name FROM settings WHERE pot = ? AND name IN", names)
    return {name.removeprefix(_PREFIX) for (name,) in rows}
