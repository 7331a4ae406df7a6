"""Parsing manifests and configs, for the resolvers and for the dependencies alike."""

import json
import posixpath
import re
from dataclasses import dataclass, field
from functools import cached_property
from html.entities import html5
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from plans.jsonc import to_strict
from workbench.source.paths import folder_of, join
from workbench.source.text import Unreadable

LINE = "line"
_STRICT_JSON = ("package.json", "composer.json", "composer.lock")
_GO_WORD = re.compile(r'//.*|"[^"]*"|`[^`]*`|=>|[()]|(?:(?!//|=>)[^\s()"`])+')


def parse_manifest(path: str, text: str) -> Any:
    """Return an Element for pom.xml, a GoModule for go.mod and go.work, and else a dict."""
    name = posixpath.basename(path)
    if name == "pom.xml":
        return _xml(text)
    if name in ("go.mod", "go.work"):
        return _go_module(folder_of(path), text)
    if name.endswith((".yaml", ".yml")):
        return _yaml(text)
    kind = "TOML" if name.endswith(".toml") else "JSON"
    try:
        if kind == "TOML":
            import tomllib

            return tomllib.loads(text)
        if name not in _STRICT_JSON:
            text = to_strict(text).rstrip() or "{}"
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"it is not valid {kind}: {error}") from None
    if not isinstance(value, dict):
        raise Unreadable("it is not a JSON object")
    return value


def _yaml(text: str) -> dict[str, Any]:
    import yaml

    try:
        # This loader makes nothing but strings, lists and mappings: 1.10 stays a version.
        value = yaml.load(text, yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        raise Unreadable(f"it is not valid YAML{where}") from None
    if not isinstance(value, dict):
        raise Unreadable("it is not a YAML mapping")
    return value


def _xml(text: str) -> Element:
    """Parse XML, giving each element its line as its only attribute. No entity is expanded."""
    tree, parser = TreeBuilder(), expat.ParserCreate("utf-8")
    body = text.lstrip()
    above = text.count("\n", 0, len(text) - len(body))

    def refuse(*_: object) -> None:
        raise Unreadable("it declares XML entities, which are never expanded")

    def start(tag: str, _: object) -> None:
        tree.start(tag, {LINE: str(above + parser.CurrentLineNumber)})

    parser.EntityDeclHandler, parser.StartElementHandler = refuse, start
    parser.EndElementHandler, parser.CharacterDataHandler = tree.end, tree.data
    # Maven knows HTML's entities. This makes them skipped ones, not errors; nothing is loaded.
    parser.UseForeignDTD(True)
    parser.SkippedEntityHandler = lambda name, _: tree.data(html5.get(f"{name};", ""))
    try:
        parser.Parse(body.encode(errors="replace"), True)
    except expat.ExpatError as error:
        fault = f"{expat.ErrorString(error.code)}, line {above + error.lineno}"
        raise Unreadable(f"it is not valid XML: {fault}") from None
    return tree.close()


class GoRequirement(NamedTuple):
    name: str
    version: str | None  # None if the line is malformed
    is_indirect: bool
    line: int


@dataclass
class GoModule:
    """A go.mod or a go.work."""

    folder: str
    module: str | None = None
    line: int | None = None
    required: list[GoRequirement] = field(default_factory=list)
    replaced: dict[str, str | None] = field(default_factory=dict)  # None: by a remote module
    used: list[str] = field(default_factory=list)

    @cached_property
    def required_names(self) -> set[str]:
        return {one.name for one in self.required}


def _go_module(folder: str, text: str) -> GoModule:
    found = GoModule(folder)
    block: list[str] = []
    for line, row in enumerate(text.split("\n"), 1):
        words = [word.strip('"`') for word in _GO_WORD.findall(row) if not word.startswith("//")]
        if words[-1:] == ["("] or words == [")"]:
            block = words[:-1]
            continue
        match block + [word for word in words if word not in "()"] if words else []:
            case ["module", name]:
                found.module, found.line = name, line
            case ["require", name, *rest]:
                version = " ".join(rest)
                is_valid = len(rest) == 1 and (version.startswith("v") or version.isalnum())
                is_indirect = bool(re.search(r"//\s*indirect\b", row))
                found.required.append(
                    GoRequirement(name, version if is_valid else None, is_indirect, line)
                )
            case ["use", used]:
                found.used.append(join(folder, used))
            case ["replace", name, *_, "=>", target]:
                found.replaced[name] = join(folder, target)
            case ["replace", name, *_, "=>", _, _]:
                found.replaced[name] = None
    return found
