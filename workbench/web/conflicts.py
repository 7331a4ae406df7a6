"""Why a plan cannot commit, in plain words and with both versions."""

from itertools import groupby
from typing import Any, NamedTuple

from plans.model import ENDED, RETRACTED, Json
from workbench.results import changes
from workbench.results.plan import Conflict, Plan, as_message
from workbench.web import diff
from workbench.web.steps import Step, step_of
from workbench.web.text import when, words

_MOST_PLANNED = 5


class Versions(NamedTuple):
    """One thing as it is now, and as the plan would leave it."""

    name: str | None  # of the field
    now: diff.Pieces
    planned: diff.Pieces
    earlier: str | None = None  # as it was when the plan was proposed


class Explanation(NamedTuple):
    about: str | None
    sentences: list[str]
    versions: list[Versions]
    cited: list[Conflict]  # those over cited text, which bring their own diff


def explain(plan: Plan) -> list[Explanation]:
    """Return one explanation for each entity, fact or cited text that is in a plan's way."""
    found = []
    conflicts = sorted(plan.conflicts or (), key=lambda one: one.about or "")
    for about, group in groupby(conflicts, lambda one: one.about):
        same = list(group)
        versions = [_field_versions(one) for one in same if one.kind == "field"]
        if claims := [one for one in same if one.kind == "claims" and one.found]:
            versions.append(_claim_versions(claims, plan))
        # Where versions are shown, they say all that there is to say on fields and claims.
        said = [one for one in same if not (versions and one.kind in ("field", "claims"))]
        sentences = list(dict.fromkeys(map(_sentence, said)))
        if any(one.kind == "field" for one in same) and _is_added(about, plan):
            sentences.append(
                "This plan would add it, but it has been added since, with other content."
            )
        cited = [one for one in same if one.kind == "evidence"]
        found.append(Explanation(about, sentences, versions, cited))
    return found


def _sentence(conflict: Conflict) -> str:
    found = conflict.found
    match conflict.kind:
        case "field" | "claims":
            return "It has been changed or retracted since."
        case "version":
            return f"The plan is for version {conflict.expected} of it, and it is at {found} now."
        case "merge" if found:
            return f"It has been merged into {found} since."
        case "merge":
            return f"It is no longer merged into {conflict.expected}."
        case "gone":
            return "It has been retracted since."
        case "window":
            return f"The plan says that it holds until {when(conflict.wanted)}, which has passed."
        case "clash" if found:
            return "Another clone has brought a different version of it. That clash comes first."
        case "clash":
            return "The clash between clones over it has been settled since."
        case "place":
            return f"It now also holds at {found}, which this plan does not show."
        case "evidence":
            return "The plan cites this text, which has changed since."
        case "risk":
            return (
                f"The plan was rated {conflict.expected} risk, and needs more review now. {found}"
            )
        case "redaction":
            return "The text has been written again, or redacted, since."


def _is_added(about: str | None, plan: Plan) -> bool:
    return any(one.action == "add" and changes.title(one) == about for one in plan.changes)


def _field_versions(conflict: Conflict) -> Versions:
    name = conflict.field or ""

    def text(value: Any) -> str:
        return diff.format_field(name, value, changes.format_field(name, value, when))

    found, wanted = text(conflict.found), text(conflict.wanted)
    if found == wanted and name == "evidence":
        wanted += ", pinned to other text"
    now, planned = diff.compare(found, wanted)
    earlier = None if conflict.expected is None else text(conflict.expected)
    return Versions(diff.label(name), now, planned, earlier)


def _claim_versions(conflicts: list[Conflict], plan: Plan) -> Versions:
    about = conflicts[0].about
    now = dict.fromkeys(_standing(claim, about) for one in conflicts for claim in one.found)
    earlier = [_standing(claim, about) for one in conflicts for claim in one.expected]
    planned = [
        f"{changes.ACTIONS[one.action].verb} {'it' if changes.title(one) == about else changes.title(one)}."
        for one in plan.changes
        if about == one.object or f"{changes.title(one)} ".startswith(f"{about} ")
    ]
    planned = list(dict.fromkeys(planned))
    if len(planned) > _MOST_PLANNED:
        planned[_MOST_PLANNED:] = [f"And {len(planned) - _MOST_PLANNED:,} more."]
    return Versions(
        None,
        [("\n".join(now), False)],
        [("\n".join(planned) or "See its changes below.", False)],
        " ".join(earlier) or None,
    )


def _standing(claim: Json, about: str | None) -> str:
    """Say whether and when a claim holds."""
    fact = "It" if claim["fact"] == about else claim["fact"]
    reason = f": {claim['reason']}" if claim["reason"] else "."
    if claim["status"] == RETRACTED:
        return f"{fact} is retracted{reason}"
    if claim["status"] == ENDED:
        return f"{fact} ended at {when(claim['valid_until'])}{reason}"
    until = f" until {when(claim['valid_until'])}" if claim["valid_until"] else ""
    stated = f"{words(claim['truth'])}, by {claim['stated_by']}"
    return f"{fact} holds from {when(claim['valid_from'])}{until} ({stated})."


def other_problems(plan: Plan) -> dict[Step | None, list[str]]:
    """Return what stops a plan that has no conflicts to explain, by the page that says more."""
    found: dict[Step | None, list[str]] = {}
    for issue in plan.issues:
        if issue.severity != "warning":
            step = step_of(issue.command or ())
            text = as_message(issue).cause if step else str(issue)
            found.setdefault(step, []).append(text)
    return found
