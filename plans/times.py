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
    """Read an ISO 8601 date or time, or a date that can be read only one way. No zone means UTC."""
    text = text.strip()
    if re.search("[A-Za-z]{3}.* [0-9]{4}$", text):
        for form in ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"):
            with suppress(ValueError):
                return instant(datetime.strptime(text.replace(",", ""), form))
    iso = _with_iso_date(text).upper()
    try:
        return instant(datetime.fromisoformat(re.sub(r" ?(UTC|GMT)$", "Z", iso)))
    except (ValueError, OverflowError):
        raise ValueError(
            f"{text!r} is not a time; write it as 2026-03-04 or 2026-03-04T09:30:00Z"
        ) from None


def _with_iso_date(text: str) -> str:
    """Respell a date in numbers at the start of a text. Raises ValueError if it has two readings."""
    if found := re.match(r"(\d{4})[./-](\d\d?)[./-](\d\d?)(?!\d)", text):
        year, month, day = map(int, found.groups())
    elif found := re.match(r"(\d\d?)[./-](\d\d?)[./-](\d{2,4})(?!\d)", text):
        *rest, year = map(int, found.groups())
        month, day = sorted(rest)
        if len(found[3]) < 4 or 0 < month < day <= 12:
            raise ValueError(f"{text!r} is an ambiguous date; write it as YYYY-MM-DD")
    else:
        return text
    return f"{year:04}-{month:02}-{day:02}{text[found.end() :]}"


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
