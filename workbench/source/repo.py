"""The name that stands for this repository in keys. docs/storage.md has the rules."""

import os
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote
from weakref import WeakKeyDictionary, proxy

from ontology import keys
from plans.model import Json, digest
from workbench.session import Session
from workbench.store import log, repository_table
from workbench.store.repository_table import Author
from workbench.store.snapshot import StoreSnapshot

if TYPE_CHECKING:
    from workbench.source.identity import Identity

_ID_LENGTH = 12
_SAMPLED_KEYS = 200
_NAMINGS: "WeakKeyDictionary[Session, _Naming]" = WeakKeyDictionary()


def repo_name(session: Session, save: bool = False) -> str:
    """Return the name. Once it is saved, renaming the folder or the remote changes no key."""
    if configured := _as_name(session.config.repo_name or ""):
        return configured
    naming = _naming(session)
    if save and not naming.is_saved:
        naming = _save(session)
    return naming.name


def other_names(session: Session) -> list[str]:
    """Return the other names that this same repository has in the pot, earliest first."""
    name, naming = repo_name(session), _naming(session)
    if naming.all_names <= {name}:
        return []
    return [other for other in naming.own_names if other != name]


def repository_id(session: Session) -> str | None:
    """Return the start of the root commit. There is none without commits or in a shallow clone."""
    return _naming(session).git.root[:_ID_LENGTH] or None


def is_other_repository(session: Session, id: str) -> bool:
    """Whether a `repository_id` is surely not this one's.

    Rewriting history changes the root too, so the pot must know that root, by other names alone.
    """
    naming = _naming(session)
    names = {author.name for author in naming.authors if id and author.root.startswith(id)}
    if not names or repo_name(session) in names:
        return False
    return bool(naming.git.root) and names.isdisjoint(naming.own_names)


def repository_stamp(session: Session) -> Json:
    """Return what a commit records of the repository that it is written in."""
    name, git = repo_name(session, save=True), _naming(session).git
    naming = _naming(session)
    # A root that is saved stays this clone's own when its history is rewritten.
    if name not in naming.saved.get(naming.owner, ()):
        repository_table.save_name(session.memory, naming.owner, name)
        naming.saved = repository_table.saved_names(session.memory)
    return {"name": name, "root": git.root, "head": git.head}


def _naming(session: Session) -> "_Naming":
    if session not in _NAMINGS:
        _NAMINGS[session] = _Naming(session)
    return _NAMINGS[session]


def _save(session: Session) -> "_Naming":
    """Choose the name again under the write lock, since another repository may have taken it."""
    store, git = session.memory, _naming(session).git
    with store.db.writing(store.pot):
        naming = _NAMINGS[session] = _Naming(session)
        naming.git = git
        repository_table.save_name(store, naming.owner, naming.name)
        naming.saved = repository_table.saved_names(store)
    return naming


def _as_name(text: str) -> str:
    return keys.fold(keys.fold("".join(filter(str.isprintable, text))).replace(":", "_")[:100])


class _Naming:
    """The names in a pot, and which of them are this repository's."""

    def __init__(self, session: Session) -> None:
        self._session: Session = proxy(session)  # or the cache would keep the session alive
        self.authors = repository_table.authors(session.memory)
        self.saved = repository_table.saved_names(session.memory)
        self.all_names = {author.name for author in self.authors}.union(*self.saved.values())
        self._is_shared = session.workspace.is_shared
        self._folder = quote(os.fsencode(session.workspace.git_common or session.workspace.root))

    @cached_property
    def git(self) -> "Identity":
        from workbench.source.identity import Identity

        return Identity(self._session)

    @property
    def owner(self) -> str:
        """What this repository's names are saved under."""
        return self.git.root or self._folder

    @property
    def is_saved(self) -> bool:
        if self._is_shared:
            return self.name in self.saved.get(self.owner, ())
        return any(self.name in names for names in self.saved.values())

    @cached_property
    def name(self) -> str:
        # The usual case needs no git: a clone's own store, which knows one name.
        if not self._is_shared and self.saved and len(self.all_names) == 1:
            return next(iter(self.all_names))
        if self.all_names and self.own_names:
            return self.own_names[0]
        if self._is_shared and self._found in self.all_names:
            return f"{self._found[:90]}-{self.git.root[:7] or digest(self._folder, 7)}"
        return self._found

    @cached_property
    def _found(self) -> str:
        return _as_name(self.git.name) or "repo"

    @cached_property
    def own_names(self) -> list[str]:
        """This repository's names: those in commits, earliest first, then those only saved."""
        saved = [
            Author(name, root=owner if owner.isalnum() else "")
            for owner, names in self.saved.items()
            for name in names
        ]
        known = self.authors + saved
        # What is saved does not travel, so in a clone's own store all of it is this clone's.
        owners = {self.git.root, self._folder} - {""} if self._is_shared else set(self.saved)
        roots = {self.git.root, *owners} - {""}
        own = {name for owner in owners for name in self.saved.get(owner, ())}
        own |= {author.name for author in known if author.root in roots}
        own |= self._by_commits(known, roots)
        rooted = {author.name for author in known if author.root}
        own |= {name for name in self.all_names - own - rooted if self._is_likely_own(name)}
        if not self.git.root and not (self._is_shared and own):
            own |= self._without_root(known)
        return list(dict.fromkeys(author.name for author in known if author.name in own))

    def _by_commits(self, known: list[Author], roots: set[str]) -> set[str]:
        """Return the names that were written at a git commit which this clone has.

        That finds shallow clones, orphan branches and an amended root. A repository that is known
        by its own root does not become another by fetching or merging it.
        """
        is_known = any(author.root == self.git.root != "" for author in known)
        asked = [one for one in known if one.root not in roots and not (is_known and one.root)]
        present = self.git.present({one for a in asked for one in (a.root, a.head) if one})
        found = [author for author in asked if present & {author.root, author.head}]
        return _with_same_root(found, known)

    def _is_likely_own(self, name: str) -> bool:
        """Whether a name that was written with no root commit, as in format 1, is this one's."""
        if name == self._found:
            return True
        if not self._is_shared:
            # Among several names, some may be references to the code of other repositories.
            rootless = {author.name for author in self.authors if not author.root}
            return rootless == {name} and self._has_paths(name) is True
        # In a shared pot, a checkout that is still in its folder answers for the name.
        if any(
            name in names and os.path.isdir(unquote(owner)) for owner, names in self.saved.items()
        ):
            return self.git.is_shallow and self._has_paths(name) is True
        return len(self.all_names) == 1 and self._has_paths(name) is not False

    def _without_root(self, known: list[Author]) -> set[str]:
        """Return the names of the one repository that a checkout with no root commit can be."""
        if self._is_shared and not self.git.is_shallow:
            return set()
        rooted = [author for author in known if author.root]
        likely = [author for author in rooted if author.name == self._found]
        if len({author.root for author in rooted}) == 1:
            likely = rooted
        if self._is_shared or not self.git.is_shallow:
            likely = [author for author in likely if self._has_paths(author.name) is not False]
        return _with_same_root(likely, known)

    def _has_paths(self, name: str) -> bool | None:
        """Whether half or more of the paths in a name's code keys exist here. None if it has none."""
        store, root = self._session.memory, self._session.workspace.root
        entities = StoreSnapshot(store, log.head(store).seq).entity_rows
        under = entities.between("key", f"{keys.CODE}{name}:", f"{keys.CODE}{name};")
        paths = {path for path, _ in map(keys.code_place, under.column("key", _SAMPLED_KEYS))}
        if not (paths := paths - {"."}):
            return None
        return 2 * sum(os.path.lexists(root / path) for path in paths) >= len(paths)


def _with_same_root(found: list[Author], known: list[Author]) -> set[str]:
    """Return the names of some authors, and of all that share a root commit with one of them."""
    roots = {author.root for author in found if author.root}
    return {author.name for author in known if author in found or author.root in roots}
