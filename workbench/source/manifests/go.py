"""go.mod."""

import re

from workbench.source.manifests.base import RUNTIME, Component, Need, Reading, folder_of, join
from workbench.source.text import Unreadable

_WORD = re.compile(r'//.*|"[^"]*"|`[^`]*`|=>|[()]|(?:(?!//|=>)[^\s()"`])+')


def read(reading: Reading, path: str) -> Component:
    component = Component("go", path, folder_of(path))
    block: list[str] = []
    replaced: dict[str, str] = {}
    for line, row in enumerate(reading.text(path).split("\n"), 1):
        words = [word.strip('"`') for word in _WORD.findall(row) if not word.startswith("//")]
        if words[-1:] == ["("] or words == [")"]:
            block = words[:-1]
            continue
        match block + [word for word in words if word not in "()"] if words else []:
            case ["module", name]:
                component.name, component.identity, component.line = name, name, line
            case ["require", name, version] if version.startswith("v") or version.isalnum():
                group = "indirect" if re.search(r"//\s*indirect\b", row) else RUNTIME
                component.needs.append(Need(name, version, group, path, line))
            case ["require", _, *_]:
                reading.problem(path, "the line is skipped: it is no module and version", line)
            case ["replace", name, *_, "=>", folder]:
                replaced[name] = join(component.folder, folder)
    if not component.name:
        raise Unreadable("it has no module line")
    component.needs = [need._replace(folder=replaced.get(need.name)) for need in component.needs]
    return component
