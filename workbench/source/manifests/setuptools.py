"""What setup.py and setup.cfg tell setuptools. The script is read, and never run."""

import ast
import configparser
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.source.languages.python.syntax import parse_or_none
from workbench.source.manifests.base import RUNTIME, Reading
from workbench.source.paths import folder_of, join

_GROUPS = {"install_requires": RUNTIME, "setup_requires": "build", "tests_require": "test"}
_MUTATORS = {"append", "extend", "insert", "remove", "pop", "update", "setdefault", "add"}
_MOST_STEPS = 10_000  # names may stand for each other in a circle


class Listed(NamedTuple):
    text: str
    line: int | None


@dataclass
class Setup:
    name: Listed | None = None
    description: Listed | None = None
    requirements: list[tuple[Listed, str]] = field(default_factory=list)  # each with its group
    files: dict[str, str] = field(default_factory=dict)  # of requirements, each with its group


def read(reading: Reading, path: str) -> Setup:
    """Raises Unreadable."""
    return _script(reading, path) if path.endswith(".py") else _config(reading, path)


def _extra_group(key: str) -> str:
    """Return the group of a key of `extras_require`, which may end in `:` and a marker."""
    return key.partition(":")[0].strip() or RUNTIME


def _lines(text: str) -> list[str]:
    return [
        row
        for line in text.splitlines()
        if (row := line.partition(" #")[0].strip()) and row[0] != "#"
    ]


def _config(reading: Reading, path: str) -> Setup:
    text, setup = reading.text(path), Setup()
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        reading.problem(path, "it is not a valid INI file")
        return setup
    numbers: dict[str, int] = {}  # configparser keeps no lines; this has the first of each value
    for number, line in enumerate(text.split("\n"), 1):
        for value in _lines(line) + _lines(line.partition("=")[2]):
            numbers.setdefault(value, number)
    if name := parser.get("metadata", "name", fallback=""):
        setup.name = Listed(name, numbers.get(name))
    setup.description = Listed(parser.get("metadata", "description", fallback=""), None)
    lists = [(parser.get("options", key, fallback=""), group) for key, group in _GROUPS.items()]
    if parser.has_section(extras := "options.extras_require"):
        lists += [(value, _extra_group(key)) for key, value in parser.items(extras)]
    for value, group in lists:
        if value.strip().startswith("file:"):
            for file in value.strip().removeprefix("file:").split(","):
                setup.files[join(folder_of(path), file.strip())] = group
            continue
        for row in _lines(value):
            # To setuptools, a value of one line is a list with semicolons.
            for one in [row] if "\n" in value else _lines(row.replace(";", "\n")):
                setup.requirements.append((Listed(one, numbers.get(row)), group))
    return setup


def _script(reading: Reading, path: str) -> Setup:
    setup = Setup()
    if (body := parse_or_none(reading.text(path))) is None:
        reading.problem(path, "its dependencies are left out: this Python cannot parse it")
        return setup
    script = _Script(ast.Module(body, []))
    for call in script.setup_calls:
        arguments = script.items(call)
        for key, value in arguments.items():
            if key in _GROUPS:
                setup.requirements += [(one, _GROUPS[key]) for one in script.texts(value)]
        extras = script.items(arguments["extras_require"]) if "extras_require" in arguments else {}
        for key, value in extras.items():
            setup.requirements += [(one, _extra_group(key)) for one in script.texts(value)]
        setup.name = setup.name or script.text(arguments.get("name"))
        setup.description = setup.description or script.text(arguments.get("description"))
    if script.computed:
        reason = "dependencies may be missing: the script computes them, and is never run"
        reading.problem(path, reason, min(script.computed))
    return setup


class _Script:
    """The values that a script writes out. `computed` gets the line of each other that is asked for."""

    def __init__(self, module: ast.Module) -> None:
        self.setup_calls: list[ast.Call] = []
        self.computed: list[int] = []
        self._values: dict[str, ast.expr] = {}
        self._writes = Counter[str]()
        self._steps = 0
        for node in ast.walk(module):
            match node:
                case ast.Call(func=ast.Name(id="setup") | ast.Attribute(attr="setup")):
                    self.setup_calls.append(node)
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    self._values.setdefault(name, value)
                case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value):
                    self._values.setdefault(name, value)
                case ast.Name(id=name, ctx=ast.Store()):
                    self._writes[name] += 1
                case ast.Subscript(ctx=ast.Store() | ast.Del()):
                    self._writes[_variable_of(node)] += 1
                case ast.Attribute(value=owner, attr=method) if method in _MUTATORS:
                    self._writes[_variable_of(owner)] += 1

    def _resolve(self, node: ast.expr) -> ast.expr:
        """Follow a variable to its first value. One that is changed later counts as computed too."""
        while isinstance(node, ast.Name) and node.id in self._values and self._steps < _MOST_STEPS:
            self._steps += 1
            if self._writes[node.id] > 1:
                self.computed.append(node.lineno)
            node = self._values[node.id]
        return node

    def text(self, node: ast.expr | None) -> Listed | None:
        if isinstance(node, ast.Name) and self._writes[node.id] == 1:
            node = self._values.get(node.id)
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return Listed(node.value, node.lineno)
        return None

    def texts(self, start: ast.expr) -> Iterator[Listed]:
        """Yield the lines of a string, or of the strings in a list."""
        todo = [start]
        while todo:
            match node := self._resolve(todo.pop()):
                case ast.Constant(value=str(text)):
                    yield from (Listed(row, node.lineno) for row in _lines(text))
                case ast.Constant(value=None):
                    pass
                case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                    todo += reversed(items)
                case ast.Starred(value=value):
                    todo.append(value)
                # A sum with a string in it builds one requirement, and is no list of them.
                case ast.BinOp(left, ast.Add(), right) if not (self.text(left) or self.text(right)):
                    todo += [right, left]
                case ast.IfExp(body=body, orelse=otherwise):
                    todo += [otherwise, body]
                case _:
                    self.computed.append(node.lineno)

    def items(self, start: ast.expr) -> dict[str, ast.expr]:
        """Return the items of a dict, or the keyword arguments of `dict()` or `setup()`."""
        found, todo = {}, [start]
        while todo:
            pairs: list[tuple[ast.expr | None, ast.expr]] = []
            node = self._resolve(todo.pop())
            if isinstance(node, ast.Dict):
                pairs += zip(node.keys, node.values, strict=True)
            elif isinstance(node, ast.Call) and (
                node in self.setup_calls or _variable_of(node.func) == "dict"
            ):
                pairs += [
                    (ast.Constant(one.arg, lineno=0) if one.arg else None, one.value)
                    for one in node.keywords
                ]
                todo += node.args
            else:
                self.computed.append(node.lineno)
            for key, value in pairs:
                if key is None:  # **value
                    todo.append(value)
                elif name := self.text(key):
                    found[name.text] = value
                else:
                    self.computed.append(value.lineno)
        return found


def _variable_of(node: ast.expr) -> str:
    """Return the `a` of `a` or `a["b"]`."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
