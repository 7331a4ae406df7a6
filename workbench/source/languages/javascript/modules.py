"""Which file a specifier names, by the rules of Node and TypeScript."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from glob import escape
from typing import NamedTuple

from workbench.source.globs import expand_braces, matches
from workbench.source.languages.base import Project
from workbench.source.languages.javascript.configs import join
from workbench.source.languages.javascript.packages import (
    Packages,
    main_files,
    mapped_targets,
    split_specifier,
)
from workbench.source.languages.javascript.tsconfig import TYPED, Configs, Options, aliased_paths
from workbench.source.manifests.values import mapping

FILE, EXTERNAL, UNRESOLVED, DANGLING = "file", "external", "unresolved", "dangling"

_TYPED_FIRST = (".ts", ".tsx", ".js", ".jsx", ".d.ts", ".mjs", ".cjs", ".mts", ".cts", ".json")
_PLAIN_FIRST = (".js", ".jsx", ".json", ".mjs", ".cjs", ".ts", ".tsx", ".d.ts", ".mts", ".cts")
_PLATFORM_FILES = tuple(  # of React Native
    f".{platform}.{ending}"
    for platform in ("native", "ios", "android", "web", "macos", "windows")
    for ending in ("ts", "tsx", "js", "jsx")
)
_PLATFORM = re.compile(r"(?:\.(?:native|ios|android|web|macos|windows))?(?:\.d)?\.[jt]sx?$")
_LAST = [".vue", ".svelte", ".coffee", *_PLATFORM_FILES]  # what bundlers add
_SOURCES = {
    ".js": (".ts", ".tsx", ".jsx", ".d.ts"),
    ".jsx": (".tsx",),
    ".mjs": (".mts", ".d.mts"),
    ".cjs": (".cts", ".d.cts"),
}
_CHOICES = re.compile(r"[@+]?\(([^()|]*(?:\|[^()|]*)+)\)")  # in a glob: (ts|js)
_BUILT_ENDING = re.compile(r"(\.(esm?|cjs|umd|min|module|modern))*(\.d)?\.[cm]?[jt]sx?$")
_OUTPUT = {"dist", "build", "out", "lib", "esm", "cjs", "es", "umd", "types", "typings"}
_GENERATED = {"dist", "build", "out", "generated", "__generated__", "gen", "pkg", "+types"}
# The aliases that frameworks set up in configs which are generated, and so not in the checkout.
_FRAMEWORK_ALIASES: dict[str, dict[str, tuple[str, ...]]] = {
    "@sveltejs/kit": {"$lib": ("src/lib",)},
    "@vue/cli-service": {"@": ("src",)},
    "nuxt": {"~": ("app", ""), "@": ("app", ""), "~~": ("",), "@@": ("",)},
}


class Found(NamedTuple):
    status: str
    path: str = ""
    variants: tuple[str, ...] = ()  # the files that stand in for it on other platforms


class Modules:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._files = project.files
        self._found: dict[tuple[str, str, bool, bool, str], Found] = {}
        self._packages = Packages(project)
        self._configs = Configs(project, self._base)

    def find(self, importer: str, specifier: str, required: bool = False) -> Found:
        typed = importer.endswith(TYPED)
        config = self._configs.config_of(importer)
        key = (posixpath.dirname(importer), specifier, typed, required, config)
        if key not in self._found:
            options = self._configs.options(config)
            found = self._find(importer, specifier, typed, required, options)
            if found.status == FILE and self._has_platform_files:
                found = found._replace(variants=self._variants(importer, specifier, found.path))
            self._found[key] = found
        return self._found[key]

    @cached_property
    def _has_platform_files(self) -> bool:
        return any(path.endswith(_PLATFORM_FILES) for path in self._files)

    def _variants(self, importer: str, specifier: str, file: str) -> tuple[str, ...]:
        """Return the other files that React Native's bundler may load for a specifier."""
        stem = _PLATFORM.sub("", file)
        if (
            stem == file
            or _PLATFORM.search(specifier)
            or f"{specifier}.js".endswith(_PLATFORM_FILES)
        ):
            return ()  # it names one file
        # Elsewhere, `a.web.js` beside `a.js` is a module of its own.
        is_native = any(
            self._packages.declared(importer, name) for name in ("react-native", "expo")
        )
        if not is_native and not file.endswith(_PLATFORM_FILES):
            return ()
        others = (stem + ending for ending in _PLATFORM_FILES)
        return tuple(one for one in others if one != file and one in self._files)

    def glob(self, importer: str, patterns: list[str]) -> list[str]:
        """Return the files that the patterns of `import.meta.glob` match. `!` leaves some out."""
        wanted: list[str] = []
        unwanted: list[str] = []
        for pattern in patterns:
            globs = unwanted if pattern.startswith("!") else wanted
            braced = _CHOICES.sub(lambda one: "{" + one[1].replace("|", ",") + "}", pattern)
            for glob in expand_braces(braced.removeprefix("!")):
                globs += self._from_root(importer, glob)
        starts = tuple(re.split(r"[*?[]", glob)[0] for glob in wanted)
        return sorted(
            path
            for path in self._files
            if path.startswith(starts)
            and any(matches(glob, path) for glob in wanted)
            and not any(matches(glob, path) for glob in unwanted)
        )

    def _from_root(self, importer: str, glob: str) -> list[str]:
        """Spell a glob from the checkout's root. It may be relative, rooted or under an alias."""
        if glob.startswith("**"):
            return [glob]
        if glob.startswith((".", "/")):
            folder = (
                self._packages.folder_above(importer)
                if glob[0] == "/"
                else posixpath.dirname(importer)
            )
            return [join(escape(folder or ""), glob.lstrip("/"))]  # a route may be named [id]
        aliased = (
            path
            for _, path in aliased_paths(
                self._configs.options(self._configs.config_of(importer)), glob
            )
        )
        return [*aliased, *self._framework_paths(importer, glob)]

    def _find(
        self, importer: str, name: str, typed: bool, required: bool, options: Options
    ) -> Found:
        name = name.rpartition("!")[2]  # after webpack's loaders
        name = name[:1] + re.split(r"[?#]", name[1:])[0]
        if name in (".", "..") or name.startswith(("./", "../")):
            return self._relative(importer, name, typed, options)
        missed = None
        for pattern, path in aliased_paths(options, name):
            if file := self._file(path, typed):
                return Found(FILE, file)
            if not pattern.startswith("*"):
                missed = missed or self._missing(path)
        if options.base is not None and (file := self._file(join(options.base, name), typed)):
            return Found(FILE, file)
        if name.startswith("#"):
            return self._private(importer, name, typed, required)
        package, rest = split_specifier(name)
        folder_of = self._packages.folder_of(importer, package)
        if folder_of is not None:
            return self._entry(folder_of, rest, typed, required)
        if missed and self._packages.declared(importer, package) is None:
            return missed
        if not name.startswith(("/", "@/", "@@/", "~", "$")) or name.startswith(("$app/", "$env/")):
            return Found(EXTERNAL)
        # No package has such a name; it is an alias of the bundler's.
        files = (self._file(path, typed) for path in self._framework_paths(importer, name))
        file = next(filter(None, files), None)
        return Found(FILE, file) if file else Found(UNRESOLVED)

    def _framework_paths(self, importer: str, name: str) -> Iterator[str]:
        """Yield the paths that a name may stand for under an alias of the package's framework."""
        alias, _, rest = name.partition("/")
        for framework, aliases in _FRAMEWORK_ALIASES.items():
            if alias in aliases and self._packages.declared(importer, framework):
                home = self._packages.folder_above(importer) or ""
                yield from (join(home, join(folder, rest)) for folder in aliases[alias])

    def _relative(self, importer: str, name: str, typed: bool, options: Options) -> Found:
        path = join(posixpath.dirname(importer), name)
        is_folder = name.rpartition("/")[2] in ("", ".", "..")
        file = self._folder(path, typed) if is_folder else self._file(path, typed)
        for root in options.roots:
            if not file and (not root or path.startswith(root + "/")):
                others = (join(other, path[len(root) :].lstrip("/")) for other in options.roots)
                file = next(filter(None, (self._file(other, typed) for other in others)), None)
        if not file:
            home = self._packages.folder_above(f"{path}/")
            if home is not None and path == home:
                return self._entry(home, "", typed, False)
            if home is not None and posixpath.dirname(path) not in self._packages.folders:
                file = self._unbuilt(home, path[len(home) :].lstrip("/"), typed)
        return Found(FILE, file) if file else self._missing(path)

    def _missing(self, path: str) -> Found:
        """A file that is not listed is a fault unless it is installed, built or outside."""
        names = path.split("/")
        if names[0] in ("..", "") or "node_modules" in names or path.endswith(".node"):
            return Found(EXTERNAL)
        for count, name in enumerate(names, 1):
            if "/".join(names[:count]) not in self._packages.folders:
                built = name in _OUTPUT and name not in ("lib", "types") and count < len(names)
                if built or name in _GENERATED or name.startswith(".") or name == "$types":
                    return Found(UNRESOLVED)
        generated = re.search(r"\.(gen|generated)(\.|$)", names[-1])
        return Found(UNRESOLVED if generated else DANGLING)

    def _plain_file(self, path: str, typed: bool) -> str | None:
        stem, ending = posixpath.splitext(path)
        sources = [stem + other for other in _SOURCES.get(ending, ())]
        written = [*sources[:1], path, *sources] if typed else [path, *sources]
        added = (path + one for one in (*(_TYPED_FIRST if typed else _PLAIN_FIRST), *_LAST))
        return next((one for some in (written, added) for one in some if one in self._files), None)

    def _index(self, folder: str, typed: bool) -> str | None:
        return self._plain_file(join(folder, "index"), typed)

    def _file(self, path: str, typed: bool) -> str | None:
        return self._plain_file(path, typed) or self._folder(path, typed)

    def _folder(self, folder: str, typed: bool) -> str | None:
        for main in main_files(self._packages.manifest(folder)):
            path = join(folder, main)
            if file := self._plain_file(path, typed) or self._index(path, typed):
                return file
        return self._index(folder, typed)

    def _entry(self, folder: str, rest: str, typed: bool, required: bool) -> Found:
        manifest = self._packages.manifest(folder)
        exports = manifest.get("exports")
        if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
            exports = {".": exports}
        targets = mapped_targets(exports, f"./{rest}" if rest else ".", required)
        targets += [rest] if rest else [*main_files(manifest), "index"]
        for target in targets:
            if file := self._file(join(folder, target), typed) or self._unbuilt(
                folder, target, typed
            ):
                return Found(FILE, file)
        if file := self._file(join(folder, f"src/{rest or 'index'}"), typed):
            return Found(FILE, file)
        # A package's entry may be made by its build; a file below it that has no source is missing.
        return (
            self._missing(join(folder, targets[0]))
            if rest and "exports" in manifest
            else Found(UNRESOLVED)
        )

    def _unbuilt(self, folder: str, target: str, typed: bool) -> str | None:
        """The source of a file that a package's build would write."""
        path = _BUILT_ENDING.sub("", join(folder, target))
        candidates = []
        for name in ("tsconfig.build.json", "tsconfig.json"):
            options = self._configs.options(join(folder, name))
            if options.out and path.startswith(options.out + "/"):
                roots = [join(folder, "src"), folder] if options.root is None else [options.root]
                candidates += [join(root, path[len(options.out) + 1 :]) for root in roots]
        names = path[len(folder) :].strip("/").split("/")
        while names and names[0] in _OUTPUT:
            del names[0]
            candidates += [join(folder, "/".join([*at, *names])) for at in (["src"], ["source"])]
            candidates += [join(folder, "/".join(names))] if names else []
        return next(filter(None, (self._file(one, typed) for one in candidates)), None)

    def _private(self, importer: str, name: str, typed: bool, required: bool) -> Found:
        """A specifier that package.json maps under `imports`."""
        folder = self._packages.folder_above(importer) or ""
        targets = mapped_targets(
            mapping(self._packages.manifest(folder).get("imports")), name, required
        )
        for target in targets:
            if not target.startswith("."):
                package, rest = split_specifier(target)
                home = self._packages.folder_of(importer, package)
                return Found(EXTERNAL) if home is None else self._entry(home, rest, typed, required)
            if file := self._file(join(folder, target), typed) or self._unbuilt(
                folder, target, typed
            ):
                return Found(FILE, file)
        return self._missing(join(folder, targets[0])) if targets else Found(UNRESOLVED)

    def _base(self, config: str, name: str) -> str | None:
        """The config that `extends` names. One in an installed package is not read."""
        if name.startswith("."):
            paths = [join(posixpath.dirname(config), name)]
        else:
            package, rest = split_specifier(name)
            folder = self._packages.folder_of(config, package)
            if folder is None:
                return None
            exports = mapping(self._packages.manifest(folder).get("exports"))
            targets = [*mapped_targets(exports, f"./{rest}" if rest else ".", True), rest]
            paths = [join(folder, target) for target in targets]
        for path in paths:
            for one in (path, f"{path}.json", join(path, "tsconfig.json")):
                if one in self._files:
                    return one
        if self._missing(paths[0]).status == DANGLING:
            self._project.problem(config, f"extends {name}, which does not exist")
        return None
