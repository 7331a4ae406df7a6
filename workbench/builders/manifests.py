"""Components, and the packages and other components that they need."""

import re
from collections.abc import Iterator

from ontology.keys import fold
from plans.derived import Claim, Statement, Upsert
from plans.model import digest
from plans.text import and_more
from workbench.builders.context import Context, Gap, Statements, cite, one_line
from workbench.source.manifests.base import Component
from workbench.source.manifests.components import Components

_LOGIN = re.compile(r"(?<=://)[^/\s]*@")  # in an address, where it may hold a password
_LONGEST_NAME = 214  # npm's limit


def statements(context: Context) -> Statements:
    if (found := context.components) is None:
        return
    names = {one.manifest: _name(context, one) for one in found.all}
    keys = _keys(names)
    upserts, claims = [], []
    for one in found.all:
        key, ref = keys[one.manifest], cite(one.manifest, one.line)
        properties = {"kind": "component", "ecosystem": one.ecosystem, "path": one.folder}
        upserts.append(Upsert(key, names[one.manifest], one_line(one.summary), properties))
        claims.append(Claim(key, "DEFINED_IN", f"repo:{context.repo}", ref))
        # Of two needs of one package on one line, the first stands.
        needs = reversed(list(_needs(found, one, keys)))
        claims += {(c.predicate, c.object, c.source_ref): c for c in needs}.values()
    gaps = [
        Gap("problem", path, one_line(_LOGIN.sub("", why)), at) for path, why, at in found.problems
    ]
    gaps += [Gap("note", ".", note) for note in _notes(found)]
    context.report("manifests", list(dict.fromkeys(gaps)), components=len(found.all))
    yield "manifests", Statement(upserts, claims)


def _name(context: Context, component: Component) -> str:
    folder = context.repo if component.folder == "." else component.folder.rpartition("/")[2]
    names = (one_line(name, _LONGEST_NAME) for name in (component.name, folder))
    return next(filter(fold, names), "unnamed")


def _keys(names: dict[str, str]) -> dict[str, str]:
    """Give each manifest a key. The first of a name has the plain one, and others add their path."""
    manifests: dict[str, str] = {}
    for manifest, name in names.items():
        endings = "", f"@{one_line(manifest, 100)}", f"@{digest(manifest, 12)}"
        choices = (f"service:{fold(name + ending)}" for ending in endings)
        manifests[next(key for key in choices if key not in manifests)] = manifest
    return {manifest: key for key, manifest in manifests.items()}


def _needs(found: Components, component: Component, keys: dict[str, str]) -> Iterator[Claim]:
    for need in component.needs:
        other, confidence = found.provider(component, need)
        constraint = one_line(_LOGIN.sub("", need.constraint))
        metadata = {"constraint": constraint} if constraint else {}
        metadata["group"] = one_line(need.group)
        if other is component or (need.folder == component.folder and not other):
            continue  # one of its own extras
        if other:
            predicate, target = "DEPENDS_ON", keys[other.manifest]
        elif name := fold(one_line(need.name, _LONGEST_NAME)):
            predicate, target = "USES", f"dependency:{component.ecosystem}:{name}"
        else:
            found.problem(need.path, f"{constraint!r} names no package or component", need.line)
            continue
        ref = cite(need.path, need.line)
        yield Claim(keys[component.manifest], predicate, target, ref, metadata, confidence)


def _notes(found: Components) -> Iterator[str]:
    def some(paths: list[str]) -> str:
        return and_more(one_line(paths[0]), len(paths) - 1)

    if found.unsupported:
        yield f"No dependencies are read from {some(found.unsupported)}: the format is not supported."
    if found.foreign:
        yield (
            f"No component is made of {some(found.foreign)}: it looks like vendored code or test "
            "data. `[build] force` reads it."
        )
