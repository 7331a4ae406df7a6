"""Which file a specifier names, by the rules of Node and TypeScript."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from glob import escape
from typing import Any, NamedTuple

from workbench.source.globs import expand_braces, matches
from workbench.source.languages.base import Project
from workbench.source.languages.javascript.configs import (
    best_pattern,
    join,
    workspace_globs,
)
from workbench.source.manifests.values import mapping, strings
from workbench.source.paths import folders_above

FILE, EXTERNAL, UNRESOLVED, DANGLING = "file", "external", "unresolved", "dangling"

_TYPED = (".ts", ".tsx", ".mts", ".cts")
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
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


class Found(NamedTuple):
    status: str
    path: str = ""
    variants: tuple[str, ...] = ()  # the files that stand in for it on other platforms


class Options(NamedTuple):
    """What a tsconfig says once its `extends` are applied. Paths are from the root."""

    base: str | None = None
    paths: dict[str, Any] | None = None
    paths_folder: str = ""
    roots: tuple[str, ...] = ()
    out: str | None = None
    root: str | None = None
    include: tuple[str, ...] | None = None


def _leaves(value: Any, unwanted: str) -> Iterator[str]:
    """The targets of an `exports` or `imports` entry. Code comes before its declarations."""
    todo = [value]
    while todo:
        one = todo.pop()
        if isinstance(one, str):
            yield one
        elif isinstance(one, list):
            todo += reversed(one)
        elif isinstance(one, dict):
            late = ("types", "browser", "react-native", unwanted)
            todo += [one[key] for key in sorted(one, key=late.__contains__)][::-1]


class Modules:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._files = project.files
        self._found: dict[tuple[str, str, bool, bool, str], Found] = {}
        self._config_of: dict[str, str] = {}
        self._options: dict[str, Options] = {}
        self._workspaces: dict[str, dict[str, str]] = {}

    def find(self, importer: str, specifier: str, required: bool = False) -> Found:
        typed = importer.endswith(_TYPED)
        config = self._config(importer)
        key = (posixpath.dirname(importer), specifier, typed, required, config)
        if key not in self._found:
            options = self._merged(config)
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
        is_native = any(self._declared(importer, name) for name in ("react-native", "expo"))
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
                self._manifest_folder(importer) if glob[0] == "/" else posixpath.dirname(importer)
            )
            return [join(escape(folder or ""), glob.lstrip("/"))]  # a route may be named [id]
        aliased = (path for _, path in _aliased(self._merged(self._config(importer)), glob))
        return [*aliased, *self._framework_paths(importer, glob)]

    def _find(
        self, importer: str, name: str, typed: bool, required: bool, options: Options
    ) -> Found:
        name = name.rpartition("!")[2]  # after webpack's loaders
        name = name[:1] + re.split(r"[?#]", name[1:])[0]
        if name in (".", "..") or name.startswith(("./", "../")):
            return self._relative(importer, name, typed, options)
        missed = None
        for pattern, path in _aliased(options, name):
            if file := self._file(path, typed):
                return Found(FILE, file)
            if not pattern.startswith("*"):
                missed = missed or self._missing(path)
        if options.base is not None and (file := self._file(join(options.base, name), typed)):
            return Found(FILE, file)
        if name.startswith("#"):
            return self._private(importer, name, typed, required)
        package, rest = _split(name)
        folder_of = self._package(importer, package)
        if folder_of is not None:
            return self._entry(folder_of, rest, typed, required)
        if missed and self._declared(importer, package) is None:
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
            if alias in aliases and self._declared(importer, framework):
                home = self._manifest_folder(importer) or ""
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
            home = self._manifest_folder(f"{path}/")
            if home is not None and path == home:
                return self._entry(home, "", typed, False)
            if home is not None and posixpath.dirname(path) not in self._folders:
                file = self._unbuilt(home, path[len(home) :].lstrip("/"), typed)
        return Found(FILE, file) if file else self._missing(path)

    def _missing(self, path: str) -> Found:
        """A file that is not listed is a fault unless it is installed, built or outside."""
        names = path.split("/")
        if names[0] in ("..", "") or "node_modules" in names or path.endswith(".node"):
            return Found(EXTERNAL)
        for count, name in enumerate(names, 1):
            if "/".join(names[:count]) not in self._folders:
                built = name in _OUTPUT and name not in ("lib", "types") and count < len(names)
                if built or name in _GENERATED or name.startswith(".") or name == "$types":
                    return Found(UNRESOLVED)
        generated = re.search(r"\.(gen|generated)(\.|$)", names[-1])
        return Found(UNRESOLVED if generated else DANGLING)

    @cached_property
    def _folders(self) -> set[str]:
        direct = {path.rpartition("/")[0] for path in self._files}
        return direct.union(*map(folders_above, direct))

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
        for main in _mains(self._manifest(folder)):
            path = join(folder, main)
            if file := self._plain_file(path, typed) or self._index(path, typed):
                return file
        return self._index(folder, typed)

    def _manifest(self, folder: str) -> dict[str, Any]:
        return mapping(self._project.manifest(join(folder, "package.json")))

    def _manifest_folder(self, path: str) -> str | None:
        found = (one for one in folders_above(path) if join(one, "package.json") in self._files)
        return next(found, None)

    def _declared(self, importer: str, package: str) -> tuple[str, str] | None:
        """The folder of the nearest package.json that depends on a package, and the version."""
        for folder in folders_above(importer):
            for section in _DEPENDENCIES:
                version = mapping(self._manifest(folder).get(section)).get(package)
                if isinstance(version, str):
                    return folder, version
        return None

    def _package(self, importer: str, package: str) -> str | None:
        """The folder of a package that is part of the project."""
        folder, version = self._declared(importer, package) or ("", "")
        protocol, _, place = version.partition(":")
        if protocol in ("file", "link", "portal") or (protocol == "workspace" and place[:1] == "."):
            linked = join(folder, place)
            return linked if linked in self._folders else None
        if protocol == "npm" or package in _NODE:
            return None
        for folder in folders_above(importer):
            manifest = self._manifest(folder)
            # Node lets a package import itself only if it has `exports`; test tools always do.
            itself = "exports" in manifest or not version
            if itself and manifest.get("name") == package:
                return folder
            if package in (members := self._members(folder)):
                return members[package]
        return None

    @cached_property
    def _package_folders(self) -> list[str]:
        manifests = (path for path in self._files if path.endswith("/package.json"))
        return sorted(posixpath.dirname(path) for path in manifests if "node_modules/" not in path)

    def _members(self, root: str) -> dict[str, str]:
        """The folders of a workspace's packages, by name."""
        if root not in self._workspaces:
            globs = workspace_globs(self._project, root)
            wanted = [join(root, glob) for glob in globs if not glob.startswith("!")]
            unwanted = [join(root, glob[1:]) for glob in globs if glob.startswith("!")]
            members = self._workspaces[root] = {}
            for folder in self._package_folders if wanted else ():
                if any(matches(glob, folder) for glob in wanted) and not any(
                    matches(glob, folder) for glob in unwanted
                ):
                    for name in strings(self._manifest(folder).get("name")):
                        members.setdefault(name, folder)
        return self._workspaces[root]

    def _entry(self, folder: str, rest: str, typed: bool, required: bool) -> Found:
        manifest = self._manifest(folder)
        exports = manifest.get("exports")
        if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
            exports = {".": exports}
        targets = _mapped(exports, f"./{rest}" if rest else ".", required)
        targets += [rest] if rest else [*_mains(manifest), "index"]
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
            options = self._merged(join(folder, name))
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
        folder = self._manifest_folder(importer) or ""
        targets = _mapped(mapping(self._manifest(folder).get("imports")), name, required)
        for target in targets:
            if not target.startswith("."):
                package, rest = _split(target)
                home = self._package(importer, package)
                return Found(EXTERNAL) if home is None else self._entry(home, rest, typed, required)
            if file := self._file(join(folder, target), typed) or self._unbuilt(
                folder, target, typed
            ):
                return Found(FILE, file)
        return self._missing(join(folder, targets[0])) if targets else Found(UNRESOLVED)

    def _config(self, path: str) -> str:
        """The nearest config; or, if it refers to another that includes the file, that one."""
        if path not in self._config_of:
            names = ["tsconfig.json", "jsconfig.json"][:: 1 if path.endswith(_TYPED) else -1]
            nearby = (join(folder, name) for folder in folders_above(path) for name in names)
            nearest = next((one for one in nearby if one in self._files), "")
            self._config_of[path] = self._referenced(nearest, path) or nearest
        return self._config_of[path]

    def _referenced(self, config: str, path: str) -> str | None:
        todo, seen = [config], {config}
        for one in todo:
            include = self._merged(one).include
            if include is None:
                include = (posixpath.dirname(one),)
            covers = any(matches(join(glob, "**"), path) for glob in include)
            if covers and (one != config or self._merged(one).paths):
                return one
            listed = mapping(self._project.manifest(one)).get("references")
            for reference in listed if isinstance(listed, list) else ():
                for target in strings(mapping(reference).get("path")):
                    other = join(posixpath.dirname(one), target)
                    other = other if other in self._files else join(other, "tsconfig.json")
                    if other not in seen and other in self._files:
                        seen.add(other)
                        todo.append(other)
        return None

    def _merged(self, config: str) -> Options:
        if config not in self._options:
            # From the config itself to its farthest base: the first to set an option wins.
            todo, seen = [config], set()
            values: dict[str, Any] = {}
            while todo:
                one = todo.pop()
                if one not in seen:
                    seen.add(one)
                    values = self._own_options(one, posixpath.dirname(config)) | values
                    bases = strings(mapping(self._project.manifest(one)).get("extends"))
                    todo += filter(None, (self._base(one, name) for name in bases))
            self._options[config] = Options(**values)
        return self._options[config]

    def _own_options(self, config: str, home: str) -> dict[str, Any]:
        folder = posixpath.dirname(config)

        def place(path: str) -> str:
            rest = path.removeprefix("${configDir}")
            return join(folder, path) if rest == path else join(home, rest.lstrip("/"))

        whole = mapping(self._project.manifest(config))
        compiler = mapping(whole.get("compilerOptions"))
        values: dict[str, Any] = {}
        for field, name in (("base", "baseUrl"), ("out", "outDir"), ("root", "rootDir")):
            if isinstance(compiler.get(name), str):
                values[field] = place(compiler[name])
        if "paths" in compiler:
            up = "../" * len(folders_above(join(folder, "x"))[1:])
            values["paths"] = {
                pattern: [
                    one.replace("${configDir}", f"{up}{home}" or ".") for one in strings(targets)
                ]
                for pattern, targets in mapping(compiler["paths"]).items()
            }
            values["paths_folder"] = folder
        if "rootDirs" in compiler:
            values["roots"] = tuple(map(place, strings(compiler["rootDirs"])))
        if "include" in whole or "files" in whole:
            listed = strings(whole.get("include")) + strings(whole.get("files"))
            values["include"] = tuple(map(place, listed))
        return values

    def _base(self, config: str, name: str) -> str | None:
        """The config that `extends` names. One in an installed package is not read."""
        if name.startswith("."):
            paths = [join(posixpath.dirname(config), name)]
        else:
            package, rest = _split(name)
            folder = self._package(config, package)
            if folder is None:
                return None
            exports = mapping(self._manifest(folder).get("exports"))
            targets = [*_mapped(exports, f"./{rest}" if rest else ".", True), rest]
            paths = [join(folder, target) for target in targets]
        for path in paths:
            for one in (path, f"{path}.json", join(path, "tsconfig.json")):
                if one in self._files:
                    return one
        if self._missing(paths[0]).status == DANGLING:
            self._project.problem(config, f"extends {name}, which does not exist")
        return None


_NODE = {"assert", "buffer", "crypto", "events", "http", "os", "path", "process", "punycode"}
_NODE |= {"fs", "querystring", "stream", "string_decoder", "timers", "url", "util", "zlib"}


def _aliased(options: Options, name: str) -> Iterator[tuple[str, str]]:
    """Yield the paths that a tsconfig's `paths` give for a name, each after its pattern."""
    if options.paths and (match := best_pattern(options.paths, name)):
        folder = options.paths_folder if options.base is None else options.base
        pattern, starred = match
        for target in strings(options.paths[pattern]):
            yield pattern, join(folder, target.replace("*", starred))


def _split(name: str) -> tuple[str, str]:
    """A package's name, and the path below it."""
    names = name.split("/")
    count = 2 if name.startswith("@") else 1
    return "/".join(names[:count]), "/".join(names[count:])


def _mains(manifest: dict[str, Any]) -> list[str]:
    fields = ("source", "main", "module", "types", "typings")
    return [path for field in fields for path in strings(manifest.get(field))]


def _mapped(patterns: dict[str, Any], name: str, required: bool) -> list[str]:
    if not (match := best_pattern(patterns, name)):
        return []
    pattern, starred = match
    targets = _leaves(patterns[pattern], "import" if required else "require")
    return [target.replace("*", starred) for target in targets]
