"""The files that frameworks load by name: ThinkPHP's libraries, templates and Laravel's views."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from workbench.source.languages.php.paths import nearest
from workbench.source.languages.tags import pascal_case
from workbench.source.paths import folders_above

# A translated Blade template calls these for its tags.
VIEW, COMPONENT, LIVEWIRE = "view", "__blade_component", "__blade_livewire"
_LARAVEL = {VIEW: "view", COMPONENT: "component", LIVEWIRE: "livewire"}
FUNCTIONS = ("import", "vendor", "template", *_LARAVEL)
TEMPLATES = ("template", "render", *_LARAVEL.values())  # the kinds of load that bring no code
_RENDERERS = ("render", "renderview", "renderform", "renderblock", "display", "fetch", "stream")
_VIEW_METHODS = ("view", "make", "markdown", "layout", "loadview")
METHODS = frozenset({*_RENDERERS, "load", "loadtemplate", "htmltemplate", "import", *_VIEW_METHODS})
_ENGINE_ENDINGS = (".twig", ".tpl")
_PAGE_ENDINGS = (".htm", ".html", ".php", ".tpl")
_TEMPLATE_FOLDERS = frozenset({"template", "templates", "tpl", "view", "views"})
_NAME = re.compile(r"[\w@][\w@#:./-]*")


def recognise(called: str, holder: str | None, given: list[str | None]) -> tuple[str, str] | None:
    """Return the kind of load that a call is, and the name loaded.

    `holder` is None for a function, and else the class written before `::`, if any. `given` has
    each argument that is a literal.
    """
    if called in (*_LARAVEL, *_VIEW_METHODS):
        return _laravel(called, holder, given)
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


def _laravel(called: str, holder: str | None, given: list[str | None]) -> tuple[str, str] | None:
    facade = (holder or "").rpartition("\\")[2]
    if called == "make" and facade != "View":
        return None
    name = given[1] if facade == "Route" and len(given) > 1 else given[0]
    if name and _NAME.fullmatch(name):
        return _LARAVEL.get(called, VIEW), name
    return (VIEW, "(computed view)") if holder is None else None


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
        if kind in TEMPLATES:
            return nearest(self._view(kind, name), source)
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

    def _view(self, kind: str, name: str) -> list[str]:
        """Find a view of Laravel's. A component's class comes before its view."""
        package, _, dotted = name.rpartition("::")
        page = dotted.replace(".", "/")
        classes = "/".join(map(pascal_case, page.split("/")))
        pages = [f"{page}.blade.php", f"{page}.php"]
        tails = []
        if kind != VIEW:
            folder = "components" if kind == "component" else "livewire"
            tails = [f"{'view/components' if kind == 'component' else folder}/{classes}.php"]
            stems = page, f"{page}/index", f"{page}/{posixpath.basename(page)}"
            pages = [f"{folder}/{stem}.blade.php" for stem in stems]
        if package:  # the application may override a package's view
            tails = [*(f"views/vendor/{package}/{one}" for one in pages), *tails]
        for tail in [*tails, *(f"views/{one}" for one in pages)]:
            found = self.ending_in(tail)
            if package and "/vendor/" not in tail:
                # `resources/views` beside `artisan` is the application's, whose views have no prefix.
                own = [path for path, root in found.items() if not self._is_application(root)]
                found = {one: "" for one in own if package.lower() in one.lower()} or dict.fromkeys(
                    own, ""
                )
            if found:
                return list(found)
        return []

    def _is_application(self, folder: str) -> bool:
        return posixpath.join(posixpath.dirname(folder), "artisan") in self._files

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
