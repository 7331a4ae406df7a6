"""Why a name leads to no class: it is a library's, it may be generated, or it is gone."""

import posixpath
import re
from functools import cached_property

from workbench.source.languages.base import Links, Project
from workbench.source.languages.java.classes import Classes, Unit

# Other languages and generators whose classes join a package, under names that we cannot see.
_GENERATORS = (".kt", ".scala", ".groovy", ".clj", ".g4", ".jj", ".jjt", ".flex", ".cup", ".aidl")
_SCHEMAS = (".proto", ".avsc", ".avdl", ".thrift", ".wsdl", ".xsd", ".fbs")
_GENERATED = re.compile(
    r"R|BR|BuildConfig|Manifest|(Dagger|AutoValue|Hilt).*|.*(_.*|Binding|Grpc|Protos?|OuterClass)"
)
_DERIVED = re.compile(r"(?:Q|Immutable|Modifiable)([A-Z].*)|(.+)(?:Impl|Builder|Factory)")


class Missing:
    def __init__(self, project: Project, classes: Classes) -> None:
        self._project, self._classes = project, classes

    @cached_property
    def _others(self) -> tuple[set[str], set[str], set[str]]:
        """Collect stems of files that may become classes, generators' folders, and schema modules."""
        stems, folders, modules = set(), set(), set()
        parsed = set(self._project.sources("java"))
        for path in self._project.files:
            folder, name = posixpath.split(path)
            if path not in parsed and (
                ".java" in name or name.endswith((*_GENERATORS, ".template"))
            ):
                stems.add(name.partition(".")[0])
            if name.endswith(_GENERATORS):
                folders.add(folder)
            elif name.endswith(_SCHEMAS) and "/resources/" not in path:
                modules.add(self._classes.modules.place(path, "").module or "")
        return stems, folders, modules

    def is_unknown(self, unit: Unit, name: str) -> bool:
        """Return whether a class that was not found may still be the project's."""
        package, dot, last = name.rpartition(".")
        if dot:
            return package in self._classes.packages and not package.startswith("java.")
        visible = (unit.package, *(imported for imported, _ in unit.wildcards))
        return any(last in self._classes.packages.get(one, ()) for one in visible)

    def report(self, links: Links, unit: Unit, name: str, line: int) -> None:
        """Count an import that led to no class as external, unresolved or dangling."""
        names = name.split(".")
        at = next((at for at, one in enumerate(names) if one[:1].isupper()), len(names) - 1)
        package, last = ".".join(names[:at]), names[at]
        known = self._classes.packages.get(package)
        if not known or names[0] in ("java", "javax") or not last[:1].isupper():
            links.external += 1
        elif last in known or not self._is_gone(unit, package, last):
            links.add_unresolved(name, line)
        else:
            links.add_dangling(name, line)

    def _is_gone(self, unit: Unit, package: str, name: str) -> bool:
        known = self._classes.packages[package]
        stems, folders, modules = self._others
        derived = _DERIVED.fullmatch(name)
        if name in stems or _GENERATED.fullmatch(name):
            return False
        if derived and (derived[1] or derived[2]) in known:
            return False
        tail = "/" + package.replace(".", "/")
        if any(f"/{folder}".endswith(tail) for folder in folders):
            return False
        # Tests often join the package of a library, which does not make it the project's.
        places = [self._classes.unit(paths[0]).place for paths in known.values()]
        return any(
            not place.test
            and (place.module or "") not in modules
            and self._classes.modules.choose(unit.place, [place])
            for place in places
        )
