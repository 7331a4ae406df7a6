"""Instants and durations. An instant is fixed-width UTC text, so that text order is time order."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

COMMIT = "commit"  # stands in a batch for the moment at which it will be committed
FOREVER = "9999-12-31T23:59:59.999999Z"
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def instant(moment: datetime) -> str:
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return moment.isoformat(timespec="microseconds") + "Z"


def shift(moment: str, seconds: float) -> str:
    return instant(datetime.fromisoformat(moment) + timedelta(seconds=seconds))


def parse_instant(text: str) -> str:
    """Read an ISO 8601 date or time. One that names no zone is UTC."""
    text = text.strip()
    if re.match(r"\d{1,2}[./-]\d{1,2}[./-]\d{2,4}\b", text):
        raise ValueError(f"{text!r} is an ambiguous date; write it as YYYY-MM-DD")
    if re.search("[A-Za-z]{3}.* [0-9]{4}$", text):
        for form in ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"):
            with suppress(ValueError):
                return instant(datetime.strptime(text.replace(",", ""), form))
    iso = re.sub(r"^(\d{4})/(\d\d)/", r"\1-\2-", text).upper()
    try:
        return instant(datetime.fromisoformat(re.sub(r" ?(UTC|GMT)$", "Z", iso)))
    except (ValueError, OverflowError):
        raise ValueError(
            f"{text!r} is not a time; write it as 2026-03-04 or 2026-03-04T09:30:00Z"
        ) from None


def parse_duration(text: str) -> int:
    """Seconds in `90s`, `30m`, `1h`, `7d` or `2w`."""
    found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([smhdw])", text.strip().lower())
    seconds = round(float(found[1]) * _UNITS[found[2]]) if found else 0
    if not 0 < seconds <= 100 * 365 * _UNITS["d"]:
        raise ValueError(f"{text!r} is not a duration from 1s to 100 years, such as 30m or 7d")
    return seconds


def format_time(moment: str | None) -> str:
    """Format an instant for people: to the second, and as a date alone at midnight."""
    if moment is None:
        return "open"
    return moment if moment == COMMIT else (moment[:19] + "Z").removesuffix("T00:00:00Z")


def days_between(earlier: str, later: str) -> float:
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)) / timedelta(days=1)
