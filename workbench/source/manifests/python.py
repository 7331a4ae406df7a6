"""pyproject.toml, setup.py, setup.cfg and requirements files."""

import posixpath
import re
from collections.abc import Iterator

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from workbench.source.globs import matches
from workbench.source.manifests import setuptools
from workbench.source.manifests.base import RUNTIME, Component, Need, Reading
from workbench.source.manifests.tables import Tables
from workbench.source.manifests.values import at, mapping, strings
from workbench.source.paths import folder_of, folders_of, join
from workbench.source.text import Unreadable

# The requirements in such a folder serve the component around it.
_SIDE_FOLDER = re.compile(r"requirements|docs?|tests?|ci|\..+")
_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(.+)")
_EDITABLE = re.compile(r"^(?:-e|--editable)[ =]*")
_LOCAL = re.compile(r"(?:file:///\$\{PROJECT_ROOT\}/|\{root:uri\}/|file:(?!/)|(?=\.))([^\[#;]*).*")
_ARCHIVE = re.compile(r"([\w.-]+?)-\d[^/]*\.(?:whl|tar\.gz|zip)(?:#.*)?$")
_SCRIPTS = (("project", "scripts"), ("project", "gui-scripts"), ("tool", "poetry", "scripts"))


def read(
    reading: Reading, projects: list[str], setups: list[str], requirements: list[str]
) -> list[Component]:
    found: dict[str, Component] = {}
    lists: dict[str, dict[str, str]] = {}  # by folder, its requirements files with their groups
    for path in projects:
        if reading.manifest(path) is None:
            continue
        tables = Tables(reading, path)
        if component := _project(reading, tables):
            found[component.folder] = component
            lists[component.folder] = dict(_dynamic(tables))
    for path in setups:
        try:
            setup = setuptools.read(reading, path)
        except Unreadable as reason:
            reading.problem(path, str(reason))
            continue
        if setup.name or setup.requirements or setup.files:
            folder = folder_of(path)
            _add_setup(
                reading, found.setdefault(folder, Component("pypi", path, folder)), path, setup
            )
            lists.setdefault(folder, {}).update(setup.files)
    declared = set(found)
    for path in requirements:
        # Beside its .in file it is pip-compile's output, which is a lock.
        if not (path.endswith(".txt") and f"{path[:-4]}.in" in reading.files):
            folder, group = _home(path, declared)
            lists.setdefault(folder, {}).setdefault(path, group)
    for folder, groups in lists.items():
        needs = list(_requirements(reading, groups))
        if folder in found:
            found[folder].needs += needs
        elif needs:
            manifest = min(groups, key=lambda path: (groups[path] != RUNTIME, path))
            found[folder] = Component("pypi", manifest, folder, needs=needs)
    return list(found.values())


def _add_setup(reading: Reading, component: Component, path: str, setup: setuptools.Setup) -> None:
    if setup.name and not component.name:
        component.manifest, component.line = path, setup.name.line
        component.name = setup.name.text.strip()
        component.identity = canonicalize_name(component.name)
    if setup.description and not component.summary:
        component.summary = setup.description.text
    for (text, line), group in setup.requirements:
        if need := _need(text, group, path, line):
            component.needs.append(need)
        else:
            reading.problem(path, f"{text!r} is left out: it is no requirement", line)


def _project(reading: Reading, tables: Tables) -> Component | None:
    folder = folder_of(tables.path)
    for script in (script for place in _SCRIPTS for script in tables.texts(*place)):
        module = "/" + script.partition(":")[0].strip().replace(".", "/")
        endings, within = (f"{module}.py", f"{module}/__init__.py"), f"{folder}/".removeprefix("./")
        fitting = [p for p in reading.files if p.startswith(within) and f"/{p}".endswith(endings)]
        reading.add_entry_point(sorted(fitting, key=lambda path: (path.count("/"), path)))
    about = ("project",) if tables.get("project", "name") else ("tool", "poetry")
    name, needs = (
        tables.expect(str, *about, "name").strip(),
        [*_listed(reading, tables), *_poetry(tables)],
    )
    if not name and not needs:
        return None  # it only holds the settings of tools
    summary, line = tables.expect(str, *about, "description"), tables.line(*about, "name")
    identity = canonicalize_name(name)
    return Component("pypi", tables.path, folder, name, identity, summary, line, needs)


def _listed(reading: Reading, tables: Tables) -> Iterator[Need]:
    groups: dict[tuple[str, ...], str] = {("project", "dependencies"): RUNTIME}
    for table in (
        "project.optional-dependencies",
        "dependency-groups",
        "tool.pdm.dev-dependencies",
    ):
        groups |= {(*table.split("."), one): one for one in tables.expect(dict, *table.split("."))}
    groups |= {("tool", "uv", "dev-dependencies"): "dev", ("build-system", "requires"): "build"}
    sources = _uv_sources(reading, tables)
    for place, group in groups.items():
        for index, text in enumerate(tables.expect(list, *place)):
            if isinstance(text, dict) and "include-group" in text:
                continue  # that group is read in its own right
            need = _need(text, group, tables.path, tables.line(*place, index))
            if need is None:
                tables.problem(f"{text!r} is left out: it is no requirement", *place, index)
            else:
                yield _with_source(need, *sources.get(need.name, (None, ".")))


def _uv_sources(reading: Reading, tables: Tables) -> dict[str, tuple[object, str]]:
    """Return each package's source, with the folder that its path starts from.

    A member of a workspace has the sources of its root, unless it gives its own.
    """
    folder = folder_of(tables.path)
    layers = [(tables.expect(dict, "tool", "uv", "sources"), folder)]
    for path, parsed in reading.manifests_above(tables.path, "pyproject.toml"):
        if (workspace := at(parsed, "tool", "uv", "workspace")) is not None:
            root = folder_of(path)
            is_listed, is_excluded = (
                any(matches(join(root, glob), folder) for glob in strings(at(workspace, key)))
                for key in ("members", "exclude")
            )
            if is_listed and not is_excluded:
                layers.insert(0, (mapping(at(parsed, "tool", "uv", "sources")), root))
            break
    return {
        canonicalize_name(name): (source, start)
        for sources, start in layers
        for name, source in sources.items()
    }


def _poetry(tables: Tables) -> Iterator[Need]:
    top = "tool", "poetry"
    groups: dict[tuple[str, ...], str] = {
        (*top, "dependencies"): RUNTIME,
        (*top, "dev-dependencies"): "dev",
    }
    for group in tables.expect(dict, *top, "group"):
        groups[*top, "group", group, "dependencies"] = group
    for place, group in groups.items():
        for name, value in tables.expect(dict, *place).items():
            choices = value if isinstance(value, list) else [value]
            versions = [one.get("version") if isinstance(one, dict) else one for one in choices]
            constraint = " || ".join(one for one in versions if isinstance(one, str))
            if name.lower() != "python":
                line = tables.line(*place, name)
                need = Need(canonicalize_name(name), constraint, group, tables.path, line)
                yield _with_source(need, value, folder_of(tables.path))


def _with_source(need: Need, source: object, folder: str) -> Need:
    """Add where a package comes from, which Poetry and uv say alike."""
    if isinstance(source, list) and source:  # one for each platform
        source = source[0]
    match source:
        case {"path": str(path)}:
            return need._replace(folder=join(folder, path))
        case {"workspace": True}:
            return need._replace(origin="workspace")
        case {"git": str(url)} | {"url": str(url)}:
            return need._replace(origin="remote", constraint=need.constraint or url)
        case {"index": str()}:
            return need._replace(origin="remote")
    return need


def _dynamic(tables: Tables) -> Iterator[tuple[str, str]]:
    """The files from which setuptools takes dependencies, with their groups."""
    top, extras = ("tool", "setuptools", "dynamic"), "optional-dependencies"
    places = {(extras, group): group for group in tables.expect(dict, *top, extras)}
    for place, group in (({("dependencies",): RUNTIME}) | places).items():
        for path in tables.texts(*top, *place, "file"):
            yield join(folder_of(tables.path), path), group


def _home(path: str, declared: set[str]) -> tuple[str, str]:
    """The folder of the component that a requirements file serves, and the group that it lists."""
    folder, stem = folder_of(path), posixpath.splitext(posixpath.basename(path))[0]
    group = stem.replace("requirements", "").strip("-_.")
    side = ""
    for above in folders_of(path):
        if above in declared:
            break
        if _SIDE_FOLDER.fullmatch(name := posixpath.basename(above)):
            folder, side = folder_of(above), "" if name == "requirements" else name
    return folder, "-".join(filter(None, (side, group))) or RUNTIME


def _requirements(reading: Reading, groups: dict[str, str]) -> Iterator[Need]:
    queue, seen = list(groups.items()), set(groups)
    for path, group in queue:
        try:
            rows = list(_rows(reading.text(path)))
        except Unreadable as reason:
            reading.problem(path, str(reason))
            continue
        needs, bad = [], []
        for line, row in rows:
            if included := _INCLUDE.fullmatch(row):
                other = join(folder_of(path), included[1].strip("\"'"))
                if other not in reading.files:
                    reading.problem(path, f"it includes {included[1]}, which is not here", line)
                elif other not in seen:
                    seen.add(other)
                    queue.append((other, group))
            elif row[0] != "-" or _EDITABLE.match(row):
                if need := _need(re.sub(r"\s--\w.*", "", row), group, path, line):
                    needs.append(need)
                else:
                    bad.append(line)
        if len(bad) > max(len(needs), 2):
            # In prose, a heading of one word would pass for a package.
            reading.problem(path, "it is left out: most of its lines are no requirements")
            continue
        for line in bad:
            reading.problem(path, "the line is skipped: it names no package", line)
        yield from needs


def _rows(text: str) -> Iterator[tuple[int, str]]:
    """Yield numbered lines without comments, and with continued lines joined."""
    first, row = 0, ""
    for line, piece in enumerate([*text.split("\n"), ""], 1):
        first, row = first or line, row + re.sub(r"(?:^|\s)#.*", "", piece).rstrip()
        if row.endswith("\\"):
            row = row[:-1]
            continue
        if row.strip():
            yield first, row.strip()
        first, row = 0, ""


def _need(text: object, group: str, path: str, line: int | None) -> Need | None:
    if not isinstance(text, str) or len(text) > 2000:
        return None
    text = _EDITABLE.sub("", text.strip())
    try:
        wanted = Requirement(text)
        name, url = wanted.name, wanted.url
        constraint = url or str(wanted.specifier)
        constraint += f"; {wanted.marker}" if wanted.marker else ""
    except (InvalidRequirement, RecursionError):
        # Pip also takes a bare path or address.
        named = re.search(r"[#&]egg=([\w.-]+)", text) or _ARCHIVE.search(text)
        if not re.fullmatch(r"[\w./${}+-]*(?:[/:]\S*|\.(?:\[.*\])?)", text):
            return None
        name, constraint, url = named[1] if named else "", text, text
        if ":" not in text and not text.startswith((".", "/")):
            url = f"./{text}"
    need = Need(canonicalize_name(name), constraint.lstrip("; "), group, path, line)
    if url and (local := _LOCAL.fullmatch(url)):
        return need._replace(folder=join(folder_of(path), local[1]))
    return need._replace(origin="remote" if url else "") if name else None
