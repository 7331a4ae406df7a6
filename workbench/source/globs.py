"""Globs as JavaScript tools and coding agents read them."""

import re
from fnmatch import fnmatchcase

_BRACES = re.compile(r"\{([^{}]*)\}")
_MOST_EXPANSIONS = 1000


def matches(pattern: str, path: str) -> bool:
    """Whether a path fits a glob, in which only ** crosses folders."""
    names = path.split("/")
    places = {0}
    for part in pattern.split("/"):
        if part == "**":
            places = set(range(min(places), len(names) + 1))
        else:
            places = {n + 1 for n in places if n < len(names) and fnmatchcase(names[n], part)}
        if not places:
            return False
    return len(names) in places


def expand_braces(pattern: str) -> list[str]:
    """Return the globs that one with `{a,b}` stands for, up to a thousand."""
    waiting, done = [pattern], list[str]()
    while waiting and len(done) < _MOST_EXPANSIONS:
        glob = waiting.pop()
        if braces := _BRACES.search(glob):
            before, after = glob[: braces.start()], glob[braces.end() :]
            waiting += [before + choice.strip() + after for choice in braces[1].split(",")]
        else:
            done.append(glob)
    return done
