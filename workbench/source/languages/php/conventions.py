"""The files that frameworks load by name: ThinkPHP's libraries, and templates."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from workbench.source.languages.php.paths import nearest
from workbench.source.paths import folders_above

FUNCTIONS = ("import", "vendor", "template")
_RENDERERS = ("render", "renderview", "renderform", "renderblock", "display", "fetch", "stream")
METHODS = frozenset({*_RENDERERS, "load", "loadtemplate", "htmltemplate", "import"})
_ENGINE_ENDINGS = (".twig", ".tpl")
_PAGE_ENDINGS = (".htm", ".html", ".php", ".tpl")
_TEMPLATE_FOLDERS = frozenset({"template", "templates", "tpl", "view", "views"})
_NAME = re.compile(r"[\w@][\w@#:./-]*")


def recognise(called: str, holder: str | None, given: list[str | None]) -> tuple[str, str] | None:
    """Return the kind of load that a call is, and the name loaded.

    `holder` is None for a function, and else the class written before `::`, if any. `given` has
    each argument that is a literal.
    """
    name = given[0]
    if not name or not _NAME.fullmatch(name):
        return None
    if called == "template":
        # PHPCMS names the module and the page apart.
        return called, f"{name}/{given[1]}" if len(given) > 1 and given[1] else name
    if called in ("import", "vendor"):
        if holder is not None and holder.rpartition("\\")[2] != "Loader":
            return None
        ending = given[2] if len(given) > 2 else ""
        if ending is None:
            return None
        return called, name.replace(".", "/").replace("#", ".") + f":{ending}"
    plain = called in ("render", "display", "fetch") and name.endswith((".html", ".htm"))
    return ("render", name) if plain or name.endswith(_ENGINE_ENDINGS) else None


class Conventions:
    def __init__(self, files: Collection[str]) -> None:
        self._files = files

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self._files):
            found[posixpath.basename(path).lower()].append(path)
        return found

    def ending_in(self, tail: str) -> dict[str, str]:
        """Map each file whose path ends in `tail`, in any case, to the folder before it."""
        tail = "/" + tail.lower()
        named = self._by_name.get(posixpath.basename(tail), ())
        return {path: path[: -len(tail)] for path in named if f"/{path}".lower().endswith(tail)}

    def candidates(self, kind: str, name: str, source: str) -> list[str]:
        """Return the files that fit a loaded name best. Only a single one makes an edge."""
        if kind == "render":
            return nearest(self._rendered(name), source)
        if kind == "template":
            return nearest(self._template(name), source)
        name, _, ending = name.rpartition(":")
        usual = (".class.php", ".php") if kind == "import" else (".php", ".class.php")
        for one in (ending,) if ending else usual:
            if found := self._library(kind, name + one, source):
                return nearest(found, source)
        return []

    def _library(self, kind: str, name: str, source: str) -> list[str]:
        if kind == "vendor":
            return list(self.ending_in(f"vendor/{name}"))
        head, _, rest = name.partition("/")
        if head == "@":  # the application or module that the caller is in
            found = self.ending_in(rest) | self.ending_in(f"lib/{rest}")
            for folder in folders_above(source):
                if here := [path for path, root in found.items() if root == folder]:
                    return here
            return []
        found = {}
        for tail in (f"library/{name}", f"extend/{name}", f"thinkphp/lib/{name}"):
            found |= self.ending_in(tail)
        if not found and rest:
            found = self.ending_in(f"{'thinkphp' if head.lower() == 'think' else head}/lib/{rest}")
        return list(found or (self.ending_in(name) if rest else ()))

    def _template(self, name: str) -> list[str]:
        plugin, _, page = name.removeprefix("diy:").rpartition(":")
        for ending in ("",) if page.endswith(_PAGE_ENDINGS) else _PAGE_ENDINGS:
            if plugin:
                found = list(self.ending_in(f"{plugin}/template/{page}{ending}"))
            else:
                # The name starts at the templates' folder, or at a theme inside it.
                files = self.ending_in(page + ending)
                roots = {path: root.lower().split("/")[-2:] for path, root in files.items()}
                found = [path for path in roots if _TEMPLATE_FOLDERS.intersection(roots[path])]
                found = [path for path in found if roots[path][-1] == "default"] or found
            if found:
                return found
        return []

    def _rendered(self, name: str) -> list[str]:
        name = name.removeprefix("file:")
        bundle = ""
        if name.startswith("@") or name.count(":") == 2:  # @Shop/x.twig, ShopBundle:Cart:x.twig
            bundle, _, name = name.replace(":", "/").lstrip("@").partition("/")
        name = name.lstrip("/")
        roots = {
            path: root.lower()
            for path, root in self.ending_in(name).items()
            if path.endswith(name) and bundle.lower().removesuffix("bundle") in root.lower()
        }
        rooted = [path for path in roots if posixpath.basename(roots[path]) in _TEMPLATE_FOLDERS]
        themed = [path for path in roots if _TEMPLATE_FOLDERS.intersection(roots[path].split("/"))]
        return rooted or themed or (list(roots) if name.endswith(_ENGINE_ENDINGS) else [])
