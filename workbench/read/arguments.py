"""Checking what a caller asks for. A bad value is refused by name, never read as "nothing"."""

import re
from collections.abc import Collection, Iterable

from plans.issues import did_you_mean, near
from plans.plan import Plan
from plans.times import FOREVER, parse_duration, parse_instant
from workbench.errors import GraphError
from workbench.errors import bad as bad
from workbench.errors import choice as choice
from workbench.results.command import Message
from workbench.session import Session
from workbench.store import log, plan_table

MAX_DEPTH = 6
MAX_LIMIT = 1000


def choices(texts: Iterable[str], known: Collection[str], what: str) -> list[str]:
    """Like `choice` for several values, each of which may be a list with commas."""
    return [choice(name, known, what) for text in several(texts) for name in text.split(",")]


def several(values: Iterable[str]) -> list[str]:
    """Return the values as a list. One string is one value, never a list of characters."""
    return [values] if isinstance(values, str) else list(values)


def moment(text: str, flag: str) -> str:
    try:
        return parse_instant(text)
    except ValueError as error:
        raise bad(Message(f"{flag}: {error}.", cause=f"{error}.")) from None


def window(since: str | None, until: str | None) -> tuple[str, str]:
    """Parse a period, both ends included. A date alone as `until` takes in that whole day."""
    start = "" if since is None else moment(since, "--since")
    end = FOREVER if until is None else moment(until, "--until")
    if until is not None and ":" not in until and end.endswith("T00:00:00.000000Z"):
        end = end[:10] + FOREVER[10:]
    if start > end:
        raise bad("--since is later than --until.")
    return start, end


def duration(text: str | None, flag: str) -> int | None:
    try:
        return None if text is None else parse_duration(text)
    except ValueError as error:
        raise bad(f"{flag}: {error}.") from None


def at_least(least: int, value: int, flag: str) -> int:
    if value < least:
        raise bad(f"{flag} must be {least} or more, not {value}.")
    return value


def capped(limit: int, warnings: list[str]) -> int:
    if at_least(1, limit, "--limit") > MAX_LIMIT:
        warnings.append(
            f"A reply lists at most {MAX_LIMIT:,} items, so --limit was lowered to that."
        )
    return min(limit, MAX_LIMIT)


def checked_depth(depth: int) -> int:
    if not 1 <= depth <= MAX_DEPTH:
        raise bad(f"--depth must be from 1 to {MAX_DEPTH}, not {depth}.")
    return depth


def mutation(session: Session, text: str) -> log.Entry:
    """The log entry with this id, or with an id that starts with these 8 or more digits."""
    start = text.strip().lower()
    found = log.by_id(session.memory, start) if re.fullmatch("[0-9a-f]{8,}", start) else []
    if len(found) == 1:
        return found[0]
    if start.startswith("mutation-plan:") and (entry := log.by_plan(session.memory, start)):
        return entry
    problem = "More than one mutation starts with" if found else "There is no mutation"
    message = f"{problem} {text!r} in the pot {session.pot}."
    raise GraphError("not_found", message, next_action=session.command("history"))


def known(session: Session, text: str | None) -> log.Entry:
    """The last log entry that `--known-at` takes in."""
    if text is None:
        return log.head(session.memory)
    looks_like_id = re.fullmatch("[0-9a-f]{8,}|mutation-plan:.*", text.strip().lower())
    if looks_like_id and (
        not re.fullmatch(r"\s*[0-9]{8}\s*", text) or log.by_id(session.memory, text)
    ):
        return mutation(session, text)
    return log.last_by(session.memory, moment(text, "--known-at"))


def stored_plan(session: Session, plan_id: str) -> Plan:
    wanted = "mutation-plan:" + plan_id.strip().lower().removeprefix("mutation-plan:")
    plan = plan_table.find(session.memory, wanted) if wanted.isascii() else None
    if plan is None:
        help_ = did_you_mean(near(wanted, plan_table.recent_ids(session.memory), cutoff=88), "")
        message = f"There is no plan {plan_id!r} in the pot {session.pot}. {help_}".strip()
        raise GraphError("not_found", message, next_action=session.command("history"))
    return plan.at(session.now())
