"""Reading package.json, tsconfig.json and workspace files."""

import json
import posixpath
import re
from fnmatch import fnmatchcase
from typing import Any

from workbench.source.languages.base import Project

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")


def join(folder: str, path: str) -> str:
    """A path from the root, which is ""."""
    joined = posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))
    return "" if joined == "." else joined


def strings(value: Any) -> list[str]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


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


def best_pattern(patterns: dict[str, Any], name: str) -> tuple[str, str] | None:
    """The key that fits a name exactly, or else with the longest prefix; and what its * matched."""
    if name in patterns:
        return name, ""
    best, longest = None, (-1, 0)
    for pattern in patterns:
        before, star, after = pattern.partition("*")
        if (
            star
            and (len(before), len(after)) > longest
            and len(name) >= len(before) + len(after)
            and name.startswith(before)
            and name.endswith(after)
        ):
            best = pattern, name[len(before) : len(name) - len(after)]
            longest = len(before), len(after)
    return best


class Configs:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._read: dict[str, dict[str, Any]] = {}

    def json(self, path: str) -> dict[str, Any]:
        """A JSON file that may have comments and trailing commas. Empty if missing or broken."""
        if path not in self._read:
            self._read[path] = self._load(path) if path in self.project.files else {}
        return self._read[path]

    def _load(self, path: str) -> dict[str, Any]:
        source = (self.project.read(path) or "").lstrip("\ufeff")
        source = _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), source)
        source = _LAST_COMMA.sub(lambda found: found[1] or "", source)
        try:
            value = json.loads(source, strict=False) if source.strip() else {}
        except (ValueError, RecursionError) as error:
            self.project.problem(path, f"not valid JSON: {error}")
            return {}
        if not isinstance(value, dict):
            self.project.problem(path, "not a JSON object")
        return mapping(value)

    def workspace_globs(self, folder: str) -> list[str]:
        listed = self.json(join(folder, "package.json")).get("workspaces")
        globs = strings(listed.get("packages") if isinstance(listed, dict) else listed)
        globs += strings(self.json(join(folder, "lerna.json")).get("packages"))
        pnpm = join(folder, "pnpm-workspace.yaml")
        if pnpm in self.project.files:
            globs += _pnpm_globs(self.project.read(pnpm) or "")
        return globs


def _pnpm_globs(source: str) -> list[str]:
    """The list under `packages`, in block or flow style."""
    lines, inside = [], False
    for raw in source.lstrip("\ufeff").splitlines():
        row = raw.partition("#")[0]
        if row[:1].strip() and row[0] not in "-]":
            key, _, row = row.partition(":")
            inside = key.strip("'\" ") == "packages"
        if inside:
            lines += row.strip().removeprefix("-").split(",")
    return [glob for one in lines if (glob := one.strip("[]'\" \t"))]
