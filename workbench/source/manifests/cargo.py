"""Cargo.toml."""

from collections.abc import Iterator
from typing import Any

from workbench.source.manifests.base import RUNTIME, Component, Need, Reading
from workbench.source.manifests.tables import Tables
from workbench.source.manifests.values import at, mapping, strings
from workbench.source.paths import folder_of, join

_GROUPS = {
    "dependencies": RUNTIME,
    "dev-dependencies": "dev",
    "dev_dependencies": "dev",
    "build-dependencies": "build",
    "build_dependencies": "build",
}


def read(reading: Reading, path: str) -> Component | None:
    tables, folder = Tables(reading, path), folder_of(path)
    if not (name := tables.expect(str, "package", "name").strip()):
        if tables.get("workspace") is None:
            reading.problem(path, "it has neither a package name nor a workspace")
        return None
    programs = [
        one for program in tables.expect(list, "bin") for one in strings(at(program, "path"))
    ]
    for program in ("src/main.rs", *programs):
        reading.add_entry_point([join(folder, program)])
    root_path, root = _workspace_root(reading, tables)
    summary = tables.get("package", "description")
    if at(summary, "workspace"):
        summary = at(root, "workspace", "package", "description")
    needs = list(_needs(tables, folder_of(root_path), root))
    line = tables.line("package", "name")
    return Component("cargo", path, folder, name, name, "".join(strings(summary)), line, needs)


def _workspace_root(reading: Reading, tables: Tables) -> tuple[str, Any]:
    """Return the path and content of the workspace's manifest, or else of the package's own."""
    start = join(folder_of(tables.path), tables.expect(str, "package", "workspace"), "Cargo.toml")
    for path, parsed in reading.manifests_above(start, "Cargo.toml"):
        if "workspace" in parsed:
            return path, parsed
    return tables.path, tables.get()


def _needs(tables: Tables, root_folder: str, root: Any) -> Iterator[Need]:
    targets = [(), *(("target", platform) for platform in tables.expect(dict, "target"))]
    sections = {(*target, name): group for target in targets for name, group in _GROUPS.items()}
    for section, group in sections.items():
        for key, given in tables.expect(dict, *section).items():
            spec, folder = given, folder_of(tables.path)
            if at(given, "workspace"):
                spec, folder = at(root, "workspace", "dependencies", key), root_folder
            if not isinstance(spec, str | dict):
                tables.problem(
                    f"{key} is left out: no version or source is given for it", *section, key
                )
                continue
            fields = {"version": spec} if isinstance(spec, str) else spec
            texts = {field: value for field, value in fields.items() if isinstance(value, str)}
            name = texts.get("package", key)
            need = Need(
                name,
                texts.get("version") or texts.get("git", ""),
                "optional" if group == RUNTIME and at(given, "optional") else group,
                tables.path,
                tables.line(*section, key),
                origin="remote",  # Cargo never takes a package of the checkout by its name alone
            )
            patch = mapping(at(root, "patch", texts.get("git", "crates-io"), name)).get("path")
            if "path" in texts:
                need = need._replace(folder=join(folder, texts["path"]))
            elif isinstance(patch, str):
                need = need._replace(folder=join(root_folder, patch))
            yield need
