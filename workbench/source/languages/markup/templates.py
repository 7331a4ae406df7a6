"""Finds templates and static files by name, where each engine customarily looks for them."""

import posixpath
import re
from collections.abc import Iterable
from functools import cache

from workbench.source.languages.base import CONVENTION, Project
from workbench.source.languages.css.assets import WEB_ROOTS, Assets, Miss, Outcome
from workbench.source.paths import folders_above, join

_ROOTS = {"templates", "_templates", "template", "jinja2", "views", "view", "tpl"}
_TWIG_CONFIG = "config/packages/twig.yaml"
_TWIG_PATH = re.compile(r"""^[ \t]++["']?([^\s"':#]++)["']?:[ \t]*+["']?(\w++)""", re.MULTILINE)


def _is_root(folder: str) -> bool:
    return posixpath.basename(folder).lower() in _ROOTS


def _only(paths: Iterable[str]) -> Outcome | None:
    """Return the one candidate, or None. Several are ambiguous, which ends the search."""
    found = set(paths)
    if len(found) == 1:
        return found.pop(), CONVENTION
    return Miss.UNRESOLVED if found else None


def _nearest(folders: Iterable[str], holders: dict[str, str]) -> Outcome | None:
    return next(((holders[one], CONVENTION) for one in folders if one in holders), None)


class Templates:
    def __init__(self, project: Project, assets: Assets) -> None:
        self._project = project
        self._assets = assets
        self._namespaces = cache(self._read_namespaces)

    def _holders(self, path: str, name: str) -> dict[str, str]:
        """Map folders to their file of a name, but for `path`: it means the one it overrides."""
        holders = self._assets.holders(posixpath.normpath(name).lstrip("/"))
        return {folder: file for folder, file in holders.items() if file != path}

    def jinja(self, path: str, name: str) -> Outcome:
        """Find a template of Jinja, Django or Twig, which is named from a root folder."""
        if name.startswith(("./", "../")):
            target = join(posixpath.dirname(path), name)
            if target in self._assets.files:
                return target, CONVENTION
            return self._from_roots(path, name) or self._assets.absent(target)
        if name.startswith("@"):
            namespace, _, rest = name[1:].partition("/")
            return self._in_namespace(path, namespace, rest)
        if name.count(":") == 2:  # Symfony's older Bundle:Folder:file
            bundle, _, rest = name.partition(":")
            name = rest.replace(":", "/").lstrip("/")
            if bundle:
                return self._in_namespace(path, bundle.removesuffix("Bundle"), name)
        return self._from_roots(path, name) or Miss.UNRESOLVED

    def _from_roots(self, path: str, name: str) -> Outcome | None:
        holders, above = self._holders(path, name), folders_above(path)
        own = [folder for folder in above if _is_root(folder)]
        roots = [folder for folder in holders if _is_root(folder)]
        # Django keeps the templates of its second engine apart, in folders named jinja2.
        in_jinja2 = any(folder.endswith("jinja2") for folder in own)
        alike = [folder for folder in roots if folder.endswith("jinja2") == in_jinja2]
        return _nearest(own or above, holders) or _only(holders[one] for one in alike or roots)

    def _in_namespace(self, path: str, namespace: str, name: str) -> Outcome:
        holders = self._holders(path, name)
        configured = [
            folder
            for above in folders_above(path)
            for folder, known in self._namespaces(above)
            if known == namespace
        ]
        # `@!Name` asks for the bundle's own template, not for the application's override.
        overrides = f"/bundles/{namespace}Bundle"
        plain = namespace.removeprefix("!").lower()

        def is_home(folder: str) -> bool:
            owner = re.sub(r"(/resources)?/(views|templates)$", "", folder.lower()).split("/")
            if owner[-2:-1] == ["bundles"] and owner[-3:-2] == ["templates"]:
                return False
            return any("".join(owner[-n:]) in (plain, f"{plain}bundle") for n in (1, 2))

        return (
            _nearest(configured, holders)
            or _only(file for folder, file in holders.items() if folder.endswith(overrides))
            or _only(file for folder, file in holders.items() if is_home(folder))
            or Miss.UNRESOLVED
        )

    def _read_namespaces(self, folder: str) -> list[tuple[str, str]]:
        """The folders that a Symfony application gives a namespace."""
        config = posixpath.join(folder, _TWIG_CONFIG)
        text = self._project.read(config) if config in self._assets.files else None
        return [
            (join(folder, where.removeprefix("%kernel.project_dir%/")), namespace)
            for where, namespace in _TWIG_PATH.findall(text or "")
        ]

    def smarty(self, path: str, name: str) -> Outcome:
        """Find a template of Smarty, or of ThinkPHP or Discuz, which leave out its ending."""
        if name.startswith(("string:", "eval:", "db:")):
            return Miss.EXTERNAL
        module, _, name = name.removeprefix("file:").rpartition("@")
        name = name.replace(":", "/")
        if not posixpath.splitext(name)[1]:
            name += posixpath.splitext(path)[1]
        above = folders_above(path)
        if name.startswith(("./", "../")):  # from the file in Smarty, from the entry in ThinkPHP
            found = self._assets.first(join(folder, name) for folder in above)
            return (found, CONVENTION) if found else Miss.UNRESOLVED
        holders = self._holders(path, name)
        # A theme lies directly in a root, and falls back on the default theme.
        rooted = {
            folder: file
            for folder, file in holders.items()
            if _is_root(folder.removesuffix("/default"))
        }
        if module:
            owned = (rooted[one] for one in rooted if module.lower() in one.lower().split("/"))
            return _only(owned) or Miss.UNRESOLVED
        own = [folder for folder in above if _is_root(folder)]
        # Smarty tries its root before the file's folder; ThinkPHP means the current controller.
        first = own if path.endswith(".tpl") else []
        order = [*first, *above, *(f"{root}/default" for root in own)]
        return _nearest(order, holders) or _only(rooted.values()) or Miss.UNRESOLVED

    def static(self, path: str, name: str) -> Outcome:
        """Find a file below one of the folders that are served as they are."""
        holders = {
            folder: file
            for folder, file in self._holders(path, name).items()
            if posixpath.basename(folder).lower() in WEB_ROOTS
        }
        for above in folders_above(path):
            beside = (file for root, file in holders.items() if posixpath.dirname(root) == above)
            if found := _only(beside):
                return found
        return _only(holders.values()) or Miss.UNRESOLVED
