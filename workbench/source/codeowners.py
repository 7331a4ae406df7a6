"""CODEOWNERS, as GitHub reads it. Its patterns look like gitignore's, but are not the same."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ontology.keys import fold
from plans.secrets import find_secret, mask
from workbench.source.text import LOSSY, Text, Unreadable, source_text

LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")  # the first one found counts
MAX_BYTES = 3 * 1024 * 1024
_ANY_DEPTH = "**"


class Found(NamedTuple):
    path: str
    data: bytes
    error: str | None = None


class Rule(NamedTuple):
    line: int
    pattern: str
    owners: tuple[str, ...]  # as keys; with none, the rule leaves its files unowned


class Rules:
    """The rules of a CODEOWNERS file, and its faults with their lines. `path` is None without one."""

    def __init__(self, found: Found | None) -> None:
        self.path = found.path if found else None
        self.faults: list[tuple[int | None, str]] = []
        # By the folder to which each is confined, since a big repository has thousands.
        self.within: dict[str, list[tuple[Rule, _Pattern]]] = {}
        try:
            text, is_lossy = _text(found) if found else ("", False)
        except Unreadable as reason:
            self.faults.append((None, f"{reason}, so no file has an owner"))
            return
        if is_lossy:
            self.faults.append((None, LOSSY))
        for number, line in enumerate(unicodedata.normalize("NFC", text).split("\n"), 1):
            if words := _words(line):
                try:
                    pattern = _Pattern(words[0])
                    rule = Rule(number, words[0], tuple(dict.fromkeys(map(_owner, words[1:]))))
                except ValueError as fault:
                    self.faults.append((number, f"the line is skipped: {fault}"))
                else:
                    self.within.setdefault(pattern.start, []).append((rule, pattern))


def read_rules(root: Path) -> Rules:
    return Rules(find(root))


def winning_rule(rules: Rules, path: str) -> Rule | None:
    """The last rule that matches a file, which need not exist. The path is relative, with `/`."""
    names, best = path.split("/"), None
    for size in range(len(names) + 1):
        for rule, pattern in reversed(rules.within.get("/".join(names[:size]), ())):
            if best and rule.line < best.line:
                break
            if pattern.hint in path and pattern.matches(names):
                best = rule
                break
    return best


def find(root: Path) -> Found | None:
    for path in LOCATIONS:
        place = root / path
        if os.path.isfile(place) and Path(os.path.realpath(place)) == place:
            try:
                with open(place, "rb") as file:
                    return Found(path, file.read(MAX_BYTES))
            except OSError as error:
                return Found(path, b"", f"it cannot be read ({error.strerror})")
    return None


def _text(found: Found) -> Text:
    if found.error:
        raise Unreadable(found.error)
    if len(found.data) >= MAX_BYTES:
        raise Unreadable("it is over GitHub's limit of 3 MB")
    return source_text(found.path, found.data)


def _words(line: str) -> list[str]:
    words = re.findall(r"(?:\\.|\S)+", line)
    return words[: next((n for n, word in enumerate(words) if word[0] == "#"), len(words))]


def _owner(word: str) -> str:
    if len(word) < 300 and word.isprintable() and not find_secret(word):
        if named := re.fullmatch(r"@(\w[\w-]*(/[\w.-]+)?)", word):
            return f"{'team' if named[2] else 'person'}:{fold(named[1])}"
        if re.fullmatch(r"[\w.%+'-]+@[\w-]+(\.[\w-]+)+", word):
            return f"person:{fold(word)}"
    raise ValueError(f"{mask(word)[:60]!r} is no @user, @org/team or email address")


class _Pattern:
    def __init__(self, text: str) -> None:
        bare = re.sub(r"\\.", "_", text)
        if text.startswith("!"):
            raise ValueError("CODEOWNERS has no negation with !")
        if text.startswith("\\#"):
            raise ValueError("CODEOWNERS cannot escape a leading #")
        if "[" in bare or "]" in bare:
            raise ValueError("CODEOWNERS has no ranges or sections in [ ]")
        parts = [part for part in text.split("/") if part]
        if not parts or "." in parts or ".." in parts:
            raise ValueError(
                "its pattern can match no file; * stands for all, and / starts at the root"
            )
        if "/" not in text.rstrip("/"):
            parts.insert(0, _ANY_DEPTH)
        # A pattern that names a folder owns all below it, but `docs/*` stops at the files in docs.
        self.takes_file = not text.endswith("/")
        self.takes_folder = parts[-1] != "*" or not self.takes_file
        self.parts = [*parts, "*"] if parts[-1] == _ANY_DEPTH else parts
        fixed = next((n for n, part in enumerate(parts) if re.search(r"[*?\\]", part)), len(parts))
        self.start = "/".join(parts[:fixed])
        self.hint = max(re.split(r"[*?\\/]", text), key=len)  # every match holds it

    def matches(self, names: list[str]) -> bool:
        ends: Iterable[int] = [0]  # how many names the parts so far can take up
        for part in self.parts:
            if part == _ANY_DEPTH:
                ends = range(min(ends), len(names) + 1)
            else:
                fits = _glob(part)
                ends = [end + 1 for end in ends if end < len(names) and fits(names[end])]
            if not ends:
                return False
        return any(self.takes_file if end == len(names) else self.takes_folder for end in ends)


@cache
def _glob(part: str) -> Callable[[str], object]:
    """Compile one name of a pattern with fnmatch, which takes no exponential time on many stars."""
    quoted = re.sub(r"\\(.)", lambda one: f"[{one[1]}]" if one[1] in "*?[" else one[1], part)
    return re.compile(translate(quoted)).match
