"""package.json."""

import re
from collections.abc import Iterator

from workbench.source.manifests.base import RUNTIME, Component, Need, Reading
from workbench.source.manifests.tables import Tables
from workbench.source.manifests.values import at
from workbench.source.paths import folder_of, join

_GROUPS = {
    "dependencies": RUNTIME,
    "optionalDependencies": "optional",
    "peerDependencies": "peer",
    "devDependencies": "dev",
}
# Where pnpm, Yarn and Bun keep their catalogs of versions: a file, and the keys within it.
_CATALOGS = (
    ("pnpm-workspace.yaml", ()),
    (".yarnrc.yml", ()),
    ("package.json", ("workspaces",)),
    ("package.json", ()),
)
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
    needs = [need for section in _GROUPS for need in _needs(reading, tables, section)]
    if not name and not needs:
        return None  # it only sets the type of its folder's modules
    summary = tables.expect(str, "description")
    return Component("npm", path, folder, name, name, summary, tables.line("name"), needs)


def _spellings(path: str) -> Iterator[str]:
    yield from (path, re.sub(r"\.([cm]?)js$", r".\1ts", path))
    for stem in (path, join(path, "index")):
        yield from (stem + ending for ending in (".js", ".ts"))


def _needs(reading: Reading, tables: Tables, section: str) -> Iterator[Need]:
    for name in tables.expect(dict, section):
        constraint, folder = tables.expect(str, section, name), folder_of(tables.path)
        if constraint.startswith("catalog:"):
            if entry := _in_catalog(reading, tables.path, name, constraint):
                constraint, folder = entry
            else:
                tables.problem(f"the version of {name} is in no catalog", section, name)
        need = Need(name, constraint, _GROUPS[section], tables.path, tables.line(section, name))
        if alias := _ALIAS.fullmatch(constraint):
            need = need._replace(name=alias[2])
        if local := _LOCAL.fullmatch(constraint):
            yield need._replace(folder=join(folder, local[1]))
        elif constraint.startswith("workspace:"):
            yield need._replace(origin="workspace")
        else:
            yield need._replace(origin="remote" if alias or "/" in constraint else "")


def _in_catalog(reading: Reading, path: str, name: str, written: str) -> tuple[str, str] | None:
    """Return the constraint that `catalog:` or `catalog:NAME` means, and its file's folder."""
    catalog = written.removeprefix("catalog:").strip() or "default"
    for file_name, keys in _CATALOGS:
        for file, parsed in reading.manifests_above(path, file_name):
            constraint = at(parsed, *keys, "catalogs", catalog, name)
            if catalog == "default":
                constraint = constraint or at(parsed, *keys, "catalog", name)
            if isinstance(constraint, str):
                return constraint, folder_of(file)
    return None
