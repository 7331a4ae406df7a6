"""Find the fixture that pytest would give a test or another fixture."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from workbench.source.languages.base import Project
from workbench.source.languages.python import terms as t
from workbench.source.languages.python import values as v
from workbench.source.languages.python.evaluator import Evaluator
from workbench.source.languages.python.memo import TooDeep
from workbench.source.languages.python.terms import Term
from workbench.source.languages.python.values import Value
from workbench.source.manifests.values import mapping
from workbench.source.paths import folders_above, join

BUILT_IN = frozenset(
    "cache capfd capfdbinary caplog capsys capsysbinary capteesys doctest_namespace monkeypatch"  # noqa: SIM905
    " pytestconfig pytester record_property record_testsuite_property recwarn request subtests"
    " testdir tmp_path tmp_path_factory tmpdir tmpdir_factory".split()
)
_Offered = dict[str, tuple[Value, bool]]  # by name: the function, and whether it is autouse


def is_test_module(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith("test_") or name.endswith("_test.py") or name == "tests.py"


class Fixtures:
    def __init__(self, project: Project, evaluator: Evaluator) -> None:
        self._project, self._evaluator = project, evaluator
        self._in_module = cache(self._read_module)
        self._shared = cache(self._shared_modules)

    def find(self, path: str, name: str, asker: str) -> Value | None:
        """Find the fixture that a function or class gets. One that overrides gets the next."""
        for offered in self._visible(path, asker):
            function, _ = offered.get(name, (None, False))
            if function and (function.path, function.name) != (path, asker):
                return function
        return None

    def automatic(self, path: str) -> Iterator[tuple[str | None, Value]]:
        """Yield the autouse fixtures of a test module, each after the class that it is for."""
        for symbol, (_, is_autouse) in self._declared(path).items():
            if is_autouse:
                yield symbol.rpartition(".")[0] or None, Value(v.FUNCTION, path, symbol)
        shared = [self._in_module(file) for file in self._shared(path.rpartition("/")[0])]
        for name in dict.fromkeys(
            name for some in shared for name, (_, auto) in some.items() if auto
        ):
            if function := self.find(path, name, ""):
                yield None, function

    def _declared(self, path: str) -> dict[str, tuple[str, bool]]:
        found: dict[str, tuple[str, bool]] = self._evaluator.surface(path).get(t.FIXTURES, {})
        return found

    def _visible(self, path: str, asker: str) -> Iterator[_Offered]:
        """Yield the fixtures of each scope around a symbol, the nearest first."""
        while asker:
            if t.BASES + asker in self._evaluator.surface(path):
                for one in self._evaluator.mro(Value(v.CLASS, path, asker)):
                    yield self._within(one.path, one.name) if one.kind == v.CLASS else {}
            asker = asker.rpartition(".")[0]
        yield self._in_module(path)
        yield from map(self._in_module, self._plugins([path])[1:])
        yield from map(self._in_module, self._shared(path.rpartition("/")[0]))

    def _within(self, path: str, outer: str) -> _Offered:
        return {
            name: (Value(v.FUNCTION, path, symbol), is_autouse)
            for symbol, (name, is_autouse) in self._declared(path).items()
            if symbol.rpartition(".")[0] == outer
        }

    def _read_module(self, path: str) -> _Offered:
        """Return the fixtures that a module defines or imports."""
        evaluator, offered = self._evaluator, _Offered()
        files = [path]
        for file in files:
            stars = evaluator.surface(file).get(t.STARS, ())
            starred = (one.path for star in stars for one in evaluator.module(file, *star))
            files += [one for one in starred if one and one not in files]
        for file in reversed(files):
            for key, term in evaluator.surface(file).items():
                if key.isidentifier() and t.tag(term) in (t.IMPORTED, t.STARRED):
                    offered |= self._imported(file, key, term)
            offered |= self._within(file, "")
        return offered

    def _imported(self, path: str, key: str, term: Term) -> _Offered:
        """Return the fixture that a module imports under a name, if it is one."""
        self._evaluator.new_question()
        with suppress(TooDeep):
            for one in self._evaluator.named(term, path):
                if one.kind == v.FUNCTION and one.name in self._declared(one.path):
                    name, is_autouse = self._declared(one.path)[one.name]
                    return {key if name == one.name else name: (one, is_autouse)}
        return {}

    def _shared_modules(self, folder: str) -> list[str]:
        """Return the `conftest.py` files at and above a folder, and then the project's plugins."""
        folders = folders_above(join(folder, "conftest.py"))
        files = [
            file for one in folders if (file := join(one, "conftest.py")) in self._project.files
        ]
        for manifest in (join(one, "pyproject.toml") for one in folders):
            project = mapping(mapping(self._project.manifest(manifest)).get("project"))
            for name in mapping(mapping(project.get("entry-points")).get("pytest11")).values():
                files += self._modules(manifest, str(name))
        return self._plugins(files)

    def _plugins(self, files: list[str]) -> list[str]:
        """Return some files, and those that they name in `pytest_plugins`."""
        found = list(files)
        for file in found:
            for name in self._evaluator.surface(file).get(t.PLUGINS, ()):
                found += [one for one in self._modules(file, name) if one not in found]
        return found

    def _modules(self, importer: str, name: str) -> list[str]:
        return [one.path for one in self._evaluator.module(importer, 0, name) if one.path]
