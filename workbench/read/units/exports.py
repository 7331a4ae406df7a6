"""A changed export as the commits that it gained and lost, since nobody can review its lines."""

import json
from collections.abc import Iterator
from typing import Literal

from plans.model import Json
from workbench.read.commit_summary import summarize
from workbench.results.units import ChangedCommit
from workbench.source.diff.edits import Edit
from workbench.source.export_file import id_of, is_export, numbered

_Status = Literal["added", "removed", "altered"]


def changes_export(edit: Edit) -> bool:
    return edit.is_counted and (is_export(edit.after.lines) or is_export(edit.before.lines))


def changed_commits(edit: Edit, most_facts: int) -> Iterator[ChangedCommit]:
    """List the commits that differ. Those removed or altered come first, as the least expected."""
    old, new = _by_id(edit.before.lines), _by_id(edit.after.lines)
    changed: list[tuple[_Status, str, str]] = []
    for one, line in old.items():
        if one not in new:
            changed.append(("removed", one, line))
        elif line != new[one] and _body(line) != _body(new[one]):
            changed.append(("altered", one, new[one]))
    changed += [("added", one, line) for one, line in new.items() if one not in old]
    for status, one, line in changed:
        try:
            summary = summarize(one, _body(line), most_facts)
        except (LookupError, TypeError, AttributeError, ValueError):  # the line is unchecked
            summary = None
        yield ChangedCommit(path=edit.path, status=status, mutation_id=one, summary=summary)


def other_lines(edit: Edit) -> str | None:
    """Say so if the export has lines that are no commits, which `import` would refuse."""
    number = next((n for n, line in numbered(edit.after.lines) if not id_of(line)), None)
    return f"line {number} of this export is no commit" if number else None


def _by_id(lines: list[str]) -> dict[str, str]:
    return {one: line for _, line in numbered(lines) if (one := id_of(line))}


def _body(line: str) -> Json:
    try:
        body: Json = json.loads(line)["entry"]
    except (ValueError, RecursionError):
        return {}
    return body
