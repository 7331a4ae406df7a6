"""CODEOWNERS, as GitHub or GitLab reads it. Its patterns look like gitignore's, but are not the same."""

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
from workbench.source.globs import expand_braces
from workbench.source.text import LOSSY, Text, Unreadable, source_text

# The first one found counts.
LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
MAX_BYTES = 3 * 1024 * 1024
_ANY_DEPTH = "**"
# GitLab's `[Name]`, perhaps optional (^), with a number of approvals and with default owners.
_SECTION = re.compile(r"^[ \t]*\^?\[([^\]\n]+)\](?:\[ *\d+ *\])?(?=\s|$)(.*)", re.MULTILINE)


class Found(NamedTuple):
    path: str
    data: bytes
    error: str | None = None


class Rule(NamedTuple):
    line: int
    pattern: str
    owners: tuple[str, ...]  # as keys; with none, the rule leaves its files unowned
    section: str = ""
    is_exclusion: bool = False  # then no other rule of its section holds for its files


class Rules:
    """The rules of a CODEOWNERS file, and its faults with their lines. `path` is None without one."""

    def __init__(self, found: Found | None) -> None:
        self.path = found.path if found else None
        self.faults: list[tuple[int | None, str]] = []
        # By section, and by the folder to which each is confined, since there may be thousands.
        self.within: dict[str, dict[str, list[tuple[Rule, _Pattern]]]] = {}
        self.excluding: set[str] = set()  # the sections that have an exclusion
        try:
            text, is_lossy = _text(found) if found else ("", False)
        except Unreadable as reason:
            self.faults.append((None, f"{reason}, so no file has an owner"))
            return
        if is_lossy:
            self.faults.append((None, LOSSY))
        text, place = unicodedata.normalize("NFC", text), self.path or ""
        # Both hosts read the root and docs/. There, only a section shows that it is GitLab's.
        has_sections = not place.startswith(".github/") and _SECTION.search(text)
        self._is_gitlab = place.startswith(".gitlab/") or bool(has_sections)
        section, defaults = "", tuple[str, ...]()
        for number, line in enumerate(text.split("\n"), 1):
            try:
                if self._is_gitlab and (heading := _SECTION.match(line)):
                    section = heading[1].strip().casefold()
                    defaults = self._owners(_words(heading[2]), number)
                elif words := _words(line):
                    self._add(number, words, section, defaults)
            except ValueError as fault:
                self.faults.append((number, f"the line is skipped: {fault}"))

    def _add(self, line: int, words: list[str], section: str, defaults: tuple[str, ...]) -> None:
        written, *names = words
        is_exclusion = self._is_gitlab and written.startswith("!")
        texts = expand_braces(written.removeprefix("!")) if self._is_gitlab else [written]
        patterns = [_Pattern(text, self._is_gitlab) for text in texts]
        owners = self._owners(names, line) if names else defaults
        rule = Rule(line, written, () if is_exclusion else owners, section, is_exclusion)
        for pattern in patterns:
            in_section = self.within.setdefault(section, {})
            in_section.setdefault(pattern.start, []).append((rule, pattern))
        if is_exclusion:
            self.excluding.add(section)

    def _owners(self, words: list[str], line: int) -> tuple[str, ...]:
        """Return the keys of some owners. GitLab passes over a malformed one, and GitHub its line."""
        owners = []
        for word in words:
            try:
                owners.append(_owner(word, self._is_gitlab))
            except ValueError as fault:
                if not self._is_gitlab:
                    raise
                self.faults.append((line, f"an owner is skipped: {fault}"))
        return tuple(dict.fromkeys(owners))


def read_rules(root: Path) -> Rules:
    return Rules(find(root))


def winning_rules(rules: Rules, path: str) -> list[Rule]:
    """The last rule of each section that matches a file, which need not exist. The path has `/`."""
    found = (_winning_rule(rules, section, path) for section in rules.within)
    return [rule for rule in found if rule]


def _winning_rule(rules: Rules, section: str, path: str) -> Rule | None:
    names, best = path.split("/"), None
    for size in range(len(names) + 1):
        for rule, pattern in reversed(rules.within[section].get("/".join(names[:size]), ())):
            if best and rule.line < best.line and not rule.is_exclusion:
                if section not in rules.excluding:
                    break
            elif pattern.hint in path and pattern.matches(names):
                if rule.is_exclusion:
                    return rule
                best = rule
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
        raise Unreadable("it is over the limit of 3 MB")
    return source_text(found.path, found.data)


def _words(line: str) -> list[str]:
    words = re.findall(r"(?:\\.|\S)+", line)
    return words[: next((n for n, word in enumerate(words) if word[0] == "#"), len(words))]


def _owner(word: str, is_gitlab: bool) -> str:
    if len(word) < 300 and word.isprintable() and not find_secret(word):
        if is_gitlab and (role := re.fullmatch(r"@@(developer|maintainer|owner)s?", word.lower())):
            return f"team:{role[1]}s"
        handle = r"@(\w[\w.-]*(/[\w.-]+)*)" if is_gitlab else r"@(\w[\w-]*(/[\w.-]+)?)"
        if named := re.fullmatch(handle, word):
            return f"{'team' if named[2] else 'person'}:{fold(named[1])}"
        if re.fullmatch(r"[\w.%+'-]+@[\w-]+(\.[\w-]+)+", word):
            return f"person:{fold(word)}"
    raise ValueError(f"{mask(word)[:60]!r} is no @user, @org/team or email address")


class _Pattern:
    def __init__(self, text: str, is_gitlab: bool) -> None:
        if not is_gitlab:
            _refuse_gitlab_syntax(text)
        parts = [part for part in text.split("/") if part]
        if not parts or "." in parts or ".." in parts:
            raise ValueError(
                "its pattern can match no file; * stands for all, and / starts at the root"
            )
        is_rooted = text.startswith("/") if is_gitlab else "/" in text.rstrip("/")
        if not is_rooted:
            parts.insert(0, _ANY_DEPTH)
        # A pattern that names a folder owns all below it, but `docs/*` stops at the files in docs.
        self.takes_file = not text.endswith("/")
        self.takes_folder = not self.takes_file or (parts[-1] != "*" and not is_gitlab)
        self.parts = [*parts, "*"] if parts[-1] == _ANY_DEPTH else parts
        fixed = next((n for n, part in enumerate(parts) if re.search(r"[*?\\[]", part)), len(parts))
        self.start = "/".join(parts[:fixed])
        self.hint = max(re.split(r"\[.*\]|[*?\\/]", text), key=len)  # every match holds it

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


def _refuse_gitlab_syntax(pattern: str) -> None:
    if pattern.startswith("!"):
        raise ValueError("GitHub's CODEOWNERS has no negation with !")
    if pattern.startswith("\\#"):
        raise ValueError("GitHub's CODEOWNERS cannot escape a leading #")
    if re.search(r"[\[\]]", re.sub(r"\\.", "_", pattern)):
        raise ValueError("GitHub's CODEOWNERS has no ranges or sections in [ ]")


@cache
def _glob(part: str) -> Callable[[str], object]:
    """Compile one name of a pattern with fnmatch, which takes no exponential time on many stars."""
    quoted = re.sub(r"\\(.)", lambda one: f"[{one[1]}]" if one[1] in "*?[" else one[1], part)
    return re.compile(translate(quoted)).match
