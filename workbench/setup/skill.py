"""The skill's files. The last line of each is a stamp, by which any clone can update or undo the setup."""

import json
import re
from pathlib import Path
from typing import NamedTuple

import templates
from plans.model import digest

MAIN, REFERENCES = "SKILL.md", ("references/extract.md", "references/trial.md")
_STAMP = re.compile(r"^<!-- graph setup: (\{.*\}) -->(?=\r?$)", re.MULTILINE)


class Stamp(NamedTuple):
    skill: str  # the fingerprint of the text as it was installed
    configs: dict[str, str]  # the same of each config that was there before
    folders: list[str]  # those that were there before, though empty


def fingerprint(text: str) -> str:
    return digest(text.replace("\r\n", "\n"), 8)  # git may convert line ends


def template(name: str = MAIN) -> str:
    return (Path(templates.__file__).parent / "skill" / name).read_text("utf-8")


def stamped(name: str, configs: dict[str, str], folders: list[str]) -> str:
    text = template(name)
    stamp = Stamp(fingerprint(text.strip()), configs, sorted(set(folders)))
    return f"{text}\n{_line(stamp)}\n"


def restamped(text: str, stamp: Stamp) -> str:
    """Return an installed skill with another stamp, and all else as it is."""
    return _STAMP.sub(lambda _: _line(stamp), text)


def _line(stamp: Stamp) -> str:
    return f"<!-- graph setup: {json.dumps(stamp._asdict())} -->"


def stamp_of(text: str) -> tuple[Stamp | None, bool]:
    """The stamp if there is one, and whether the rest is still what was installed."""
    text = text.replace("\r\n", "\n")
    if not (found := _STAMP.search(text)):
        return None, False
    try:
        fields = json.loads(found[1])
        stamp = Stamp(fields["skill"], dict(fields["configs"]), list(map(str, fields["folders"])))
    except (ValueError, KeyError, TypeError):
        return None, False
    return stamp, stamp.skill == fingerprint(text.replace(found[0], "").strip())
