"""The repositories that wrote to a pot: one row for each name and root commit in its log."""

from collections.abc import Iterable
from typing import NamedTuple

from ontology import keys
from plans.model import Json
from workbench.store.store import Store


class Author(NamedTuple):
    """A repository under one name. What is not known is ''."""

    name: str
    root: str = ""  # git's root commit
    head: str = ""  # the git commit that it was on when it last wrote
    first_at: str = ""  # the time of its earliest commit to the pot


def authors(store: Store) -> list[Author]:
    """Return the rows, earliest first."""
    rows = store.rows(f"SELECT {', '.join(Author._fields)} FROM repositories WHERE pot = ?")
    return sorted(map(Author._make, rows), key=lambda author: (author.first_at, author.name))


def add_commit(store: Store, body: Json) -> None:
    if body["format"] == 1:
        add_keys(store, ((row["key"], body["at"]) for row in body["batch"]["entity_upserts"]))
    else:
        _add(store, Author(**body["repository"], first_at=body["at"]))


def add_keys(store: Store, written: Iterable[tuple[str, str]]) -> None:
    """Add the names in code keys, each given with its time. Format 1 names no repository."""
    first_at: dict[str, str] = {}
    for key, at in written:
        name, colon, _ = keys.body_of(key).partition(":")
        if key.startswith(keys.CODE) and colon:
            first_at[name] = min(at, first_at.get(name, at))
    for name, at in first_at.items():
        _add(store, Author(name, first_at=at))


def _add(store: Store, author: Author) -> None:
    store.rows(
        "INSERT INTO repositories (pot, name, root, head, first_at) VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT (pot, name, root) DO UPDATE SET"
        " head = COALESCE(NULLIF(excluded.head, ''), repositories.head),"
        " first_at = CASE WHEN excluded.first_at < repositories.first_at"
        " THEN excluded.first_at ELSE repositories.first_at END",
        *author,
    )


def saved_names(store: Store) -> dict[str, list[str]]:
    """Return the names that checkouts have used here, by root commit or else by folder.

    The one name that format 1 saved is under ''.
    """
    rows = store.rows("SELECT name, value FROM settings WHERE pot = ? ORDER BY name")
    return {
        owner: value.split(":")
        for setting, value in rows
        for kind, _, owner in [setting.partition(":")]
        if kind == "repo"
    }


def save_name(store: Store, owner: str, name: str) -> None:
    """Add to an owner's names. The earlier ones stay, since open plans may use them."""
    names = saved_names(store).get(owner, [])
    store.save_setting(f"repo:{owner}", ":".join(dict.fromkeys([*names, name])))
