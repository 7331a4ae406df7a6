"""Commits as timeline events, with their authors and the files that they touched."""

import re
import time
from datetime import UTC, datetime

from ontology.keys import fold
from ontology.truth import EVENT_TRUTH
from plans.derived import Claim, Statement, Upsert
from plans.model import Json
from plans.text import and_more
from plans.times import instant
from workbench.builders.context import Context, Gap, Statements, one_line
from workbench.errors import GraphError
from workbench.source.checkout import Checkout
from workbench.source.history import Commit, read_history
from workbench.source.languages.table import language_of

MOST_FILES = 100  # of one commit; a bigger one is an import or a reformatting
_LAST_SECOND = 253402300799  # of the year 9999
_GITHUB = re.compile(r"(?:\d+\+)?([^@]+)@users\.noreply\.github\.com", re.IGNORECASE)


def statements(context: Context) -> Statements:
    checkout = context.checkout
    if "history" not in checkout.moved and not checkout.is_reshaped:
        return
    commits, has_more, notes = _history(checkout)
    upserts, claims, people, capped, now = [], [], {}, [], time.time()
    for commit in reversed(commits):
        key, ref = f"activity:git:{commit.id}", f"git:{commit.id}"
        paths = [path for path in commit.paths or () if path in checkout.files]
        properties = _properties(commit)
        if len(paths) > MOST_FILES:
            properties["files_left_out"] = len(paths) - MOST_FILES
            paths = sorted(paths, key=lambda path: not language_of(path))[:MOST_FILES]
            capped.append(commit.id[:10])
        upserts.append(Upsert(key, commit.id[:10], one_line(commit.subject), properties))
        facts = [(key, "TOUCHED", context.key(path)) for path in paths]
        if author := _person(commit):
            people[author] = Upsert(author, one_line(commit.name or commit.email))
            facts.append((author, "AUTHORED", key))
        # A claim that began in the future would be hidden from every read until then.
        since = _instant(commit.time) if (commit.time or 0) <= now else None
        claims += [Claim(*fact, ref, valid_from=since, truth=EVENT_TRUTH) for fact in facts]
    ahead = [commit.time for commit in commits if commit.time and commit.time > now]
    checkout.cache.put("state", "history due", min(ahead, default=None))
    if capped:
        which = and_more(f"Commit {capped[-1]}", len(capped) - 1)
        notes.append(f"{which} touched over {MOST_FILES} files; only that many are linked.")
    gaps = [Gap("note", ".", note) for note in notes]
    context.report("history", gaps, commits=len(commits), history_truncated=int(has_more))
    yield "history", Statement([*upserts, *people.values()], claims)


def _history(checkout: Checkout) -> tuple[list[Commit], bool, list[str]]:
    """Git is asked only when HEAD has moved, and then for the files of the new commits alone."""
    cache = checkout.cache
    if "history" in checkout.moved:
        cache.put("history", "commits", ([], False, []))
        try:
            if checkout.head:
                known = cache.get("history", "diffs", {})
                found = read_history(checkout.workspace.root, checkout.head, known)
                rows = list(map(tuple, found.commits))
                cache.put("history", "commits", (rows, found.has_more, found.notes))
                cache.put("history", "diffs", found.diffs)
        except GraphError as error:
            note = f"History is left out; `graph build --rebuild` tries again. {error.message}"
            cache.put("history", "commits", ([], True, [note]))
    rows, has_more, notes = cache.get("history", "commits")
    return list(map(Commit._make, rows)), has_more, notes


def _properties(commit: Commit) -> Json:
    properties = {
        "verb": "merged" if len(commit.parents) > 1 else "committed",
        "occurred_at": _instant(commit.time),
        "authored_at": _instant(commit.authored) if commit.authored != commit.time else None,
        "files_changed": None if commit.paths is None else len(commit.paths),
    }
    return {name: value for name, value in properties.items() if value is not None}


def _instant(seconds: int | None) -> str | None:
    if seconds is None or seconds > _LAST_SECOND:
        return None
    return instant(datetime.fromtimestamp(seconds, UTC))


def _person(commit: Commit) -> str | None:
    """Key an author by address, or by the handle in GitHub's private one, as CODEOWNERS does."""
    handle = _GITHUB.fullmatch(commit.email)
    name = fold(one_line(handle[1] if handle else commit.email or commit.name, 200))
    return f"person:{name}" if name else None
