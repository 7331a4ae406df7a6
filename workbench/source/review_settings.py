"""The `[review]` settings in force: the stricter of those at HEAD and those in the working tree.

So an edit that nobody has committed can ask for more review, but never for less.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from plans.issues import Invalid, pick
from plans.risk import Always
from workbench.config import CONFIG_FILE, Config, TomlFile, parse_config
from workbench.errors import GraphError
from workbench.session import Session
from workbench.source.git import must_git
from workbench.source.head import head_commit
from workbench.workspace import FOLDER

_PATH = "path:"


class ReviewSettings(NamedTuple):
    inline_approval: bool
    always: Always
    signers: Sequence[str]  # the paths of the allowed-signers files; an approver must be in each


def review_settings(session: Session, to_approve: bool = False) -> ReviewSettings:
    """Return the settings. An unreadable HEAD is an error for an approval, and else a warning."""
    own, committed = session.config, _config_at_head(session, to_approve)
    named = (committed.review_signers, own.review_signers)
    return ReviewSettings(
        inline_approval=own.review_inline_approval and committed.review_inline_approval,
        always=_always(session, committed.review_always),
        signers=list(dict.fromkeys(path for path in named if path is not None)),
    )


def file_at_head(session: Session, path: str) -> bytes | None:
    """The committed bytes of a file, or None if HEAD has no such file."""
    commit = head_commit(session.workspace)
    return _committed_file(session.workspace.root, commit, path) if commit else None


@lru_cache(maxsize=8)
def _committed_file(root: Path, commit: str, path: str) -> bytes | None:
    request = f"{commit}:{path}\n".encode()
    printed = must_git(root, "cat-file", "--batch", "--follow-symlinks", stdin=request)
    header, _, content = printed.partition(b"\n")
    return content.removesuffix(b"\n") if header.split()[1:2] == [b"blob"] else None


def _config_at_head(session: Session, is_needed: bool) -> Config:
    path = f"{FOLDER}/{CONFIG_FILE}"
    try:
        data = file_at_head(session, path)
    except GraphError as error:
        if is_needed:
            error.message += " No approval counts until the [review] settings at HEAD can be read."
            raise
        warning = f"Only the working tree's [review] settings count, since {error.message}"
        if warning not in session.warnings:
            session.warnings.append(warning)
        return Config()
    if data is None:
        return Config()
    try:
        return parse_config(TomlFile(f"{path} at HEAD", data), only_table="review")
    except GraphError as error:
        error.message += " The committed [review] settings count too, so commit the correction."
        raise


def _always(session: Session, committed: Sequence[str]) -> Always:
    ontology = session.ontology
    prefixes, predicates = set(), set()
    for entry in (*session.config.review_always, *committed):
        if entry.startswith(_PATH):
            continue
        try:
            name = pick(entry, [*ontology.types, *ontology.predicates], "", "type or predicate")
        except Invalid as fault:
            if entry not in session.config.review_always:
                continue  # the working tree's ontology has dropped it, so no plan can use it
            message = f"{fault} {fault.suggestion} A path is written as path:src/pay/."
            file = TomlFile(session.workspace.folder / CONFIG_FILE)
            raise file.fault(f"review.always: {message}", "review", "always") from None
        if name in ontology.types:
            prefixes.add(ontology.types[name].prefix)
        else:
            predicates.add(name)
    # Each list is matched apart, so that a negation in one cannot cancel a pattern of the other.
    lists = [
        tuple(entry.removeprefix(_PATH) for entry in entries if entry.startswith(_PATH))
        for entries in (session.config.review_always, committed)
    ]
    return Always(prefixes, predicates, _path_matcher(*lists) if any(lists) else None)


@lru_cache(maxsize=4)
def _path_matcher(*lists: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        specs = [
            GitIgnoreSpec.from_lines(_anchored(pattern.strip()) for pattern in patterns)
            for patterns in lists
        ]
    except ValueError as error:
        raise GraphError("bad_config", f"review.always has a bad path: {error}.") from None

    def matches(path: str) -> bool:
        # A key does not say whether it names a file or a folder.
        return any(spec.match_file(name) for spec in specs for name in (path, f"{path}/"))

    return matches


def _anchored(pattern: str) -> str:
    """Read `./src` as `/src`: in .gitignore it matches nothing, but that is what people mean."""
    return pattern.removeprefix(".") if pattern.startswith("./") else pattern
