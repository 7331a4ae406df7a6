"""package.json."""

import re
from collections.abc import Iterator

from workbench.source.manifests.base import RUNTIME, Component, Need, Reading
from workbench.source.manifests.tables import Tables
from workbench.source.paths import folder_of, join

_GROUPS = {
    "dependencies": RUNTIME,
    "optionalDependencies": "optional",
    "peerDependencies": "peer",
    "devDependencies": "dev",
}
_ALIAS = re.compile(r"(npm|workspace):(@?[a-zA-Z][^@]*)(?:@.*)?")
_LOCAL = re.compile(r"(?:file:|link:|portal:|(?:workspace:)?(?=\.\.?(?:/|$)))(.*)")
_RUN = re.compile(r"\b(?:node|nodemon|tsx|ts-node|bun)(?: +-\S+)* +([\w-]*[./][\w./-]*)")


def read(reading: Reading, path: str) -> Component | None:
    tables, folder = Tables(reading, path), folder_of(path)
    entries = [*tables.texts("bin"), *tables.texts("main"), *tables.texts("exports", ".")]
    entries += tables.texts("exports") if isinstance(tables.get("exports"), str) else []
    entries += [entry for script in tables.texts("scripts") for entry in _RUN.findall(script)]
    for entry in entries:
        reading.add_entry_point(_spellings(join(folder, entry)))
    name = tables.expect(str, "name").strip()
    needs = [need for section in _GROUPS for need in _needs(tables, section)]
    if not name and not needs:
        return None  # it only sets the type of its folder's modules
    summary = tables.expect(str, "description")
    return Component("npm", path, folder, name, name, summary, tables.line("name"), needs)


def _spellings(path: str) -> Iterator[str]:
    yield from (path, re.sub(r"\.([cm]?)js$", r".\1ts", path))
    for stem in (path, join(path, "index")):
        yield from (stem + ending for ending in (".js", ".ts"))


def _needs(tables: Tables, section: str) -> Iterator[Need]:
    for name in tables.expect(dict, section):
        constraint = tables.expect(str, section, name)
        need = Need(name, constraint, _GROUPS[section], tables.path, tables.line(section, name))
        if alias := _ALIAS.fullmatch(constraint):
            need = need._replace(name=alias[2])
        if local := _LOCAL.fullmatch(constraint):
            yield need._replace(folder=join(folder_of(tables.path), local[1]))
        elif constraint.startswith("workspace:"):
            yield need._replace(origin="workspace")
        else:
            yield need._replace(origin="remote" if alias or "/" in constraint else "")
