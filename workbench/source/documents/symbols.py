"""The symbols and Python modules that a name in a document may stand for."""

import builtins
import re
import sys
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from workbench.source.checkout import Checkout
from workbench.source.languages.table import ending, language_of
from workbench.source.roles import role

_NAME = re.compile(r"@?(?:new )?[.\\]?([\w$]+(?:(?:\.|::|#|\\|->)[\w$]+)*+)(\(.*\))?;?")
_SEPARATOR = re.compile(r"\.|::|#|\\|->")
_COMPOUND = re.compile(r"[^\W_]_+[^\W_]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}")
_TYPES = ("class", "interface", "struct", "enum", "record", "trait", "type")
_DECLARATIONS = (".pyi", ".d.ts", ".d.mts", ".d.cts")
_NAMED_BY_FOLDER = (".go", ".java", ".php")


class Name(NamedTuple):
    parts: list[str]
    call: str  # the brackets after it, with what they hold


class Found(NamedTuple):
    path: str
    symbol: str  # "" for a module
    kind: str


def name_in(text: str) -> Name | None:
    """Parse a name such as `Cart.total(items)`, `Cart#total` or `Cart::total`."""
    found = _NAME.fullmatch(text)
    return Name(_SEPARATOR.split(found[1]), found[2] or "") if found else None


class Symbols:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout

    @cached_property
    def _by_last_part(self) -> dict[str, list[Found]]:
        table: dict[str, list[Found]] = {}
        for path in filter(is_source, self._checkout.files):
            if path.endswith(".py"):
                table.setdefault(_module(path)[-1], []).append(Found(path, "", "module"))
            outline = self._checkout.outline(path)
            for name, kind, *_ in outline.symbols if outline else ():
                table.setdefault(name.rpartition(".")[2], []).append(Found(path, name, kind))
        return table

    def in_file(self, path: str, parts: list[str]) -> list[str]:
        outline, name = self._checkout.outline(path), ".".join(parts)
        names = {name for name, *_ in outline.symbols} if outline else set()
        return [name] if name in names else [one for one in names if one.endswith(f".{name}")]

    def candidates(self, parts: list[str]) -> list[Found]:
        """Return all that a name could mean. Of a qualified name, every part must fit."""
        found = self._by_last_part.get(parts[-1], [])
        # The helpers of tests are not what a manual speaks of.
        if not any(part.lower().startswith("test") or "Test" in part for part in parts):
            found = [one for one in found if role(one.path) != "test"]
        found = [one for one in found if self._fits(one, parts)] or [
            one for one in found if self._is_in_package(one, parts)
        ]
        defined = [one for one in found if not one.path.endswith(_DECLARATIONS)]
        # Overloads are one symbol, and so are a Java class and its constructor.
        distinct = {(one.path, one.symbol): one for one in sorted(defined or found, reverse=True)}
        return [
            one
            for (path, symbol), one in distinct.items()
            if not ("." in symbol and (path, symbol.rpartition(".")[0]) in distinct)
        ]

    def _fits(self, one: Found, parts: list[str]) -> bool:
        own = one.symbol.split(".") if one.symbol else []
        if len(parts) <= len(own):
            return own[-len(parts) :] == parts
        module = _module(one.path)
        if ending(one.path) in _NAMED_BY_FOLDER:
            module = module[:-1]
        if one.path.endswith(".php"):  # App\Models is app/Models
            size = len(parts) - len(own)
            module = [part.lower() for part in module]
            parts = [part.lower() for part in parts[:size]] + parts[size:]
        depth = len(module + own) - len(parts)
        return (module + own)[depth:] == parts and not self._is_standard(one.path, parts, depth)

    def _is_standard(self, path: str, parts: list[str], depth: int) -> bool:
        """Return whether a name like `json.loads` is Python's, though a package has a `json` too."""
        above = "/".join([*path.split("/")[:depth], "__init__.py"])
        return parts[0] in sys.stdlib_module_names and above in self._checkout.files

    def _is_in_package(self, one: Found, parts: list[str]) -> bool:
        """Return whether a name such as `flask.Flask` gives a symbol by an enclosing package."""
        own = one.symbol.split(".")
        package, folders = parts[: -len(own)], one.path.split("/")[:-1]
        if not package or parts[-len(own) :] != own or not one.path.endswith(".py"):
            return False
        return any(
            folders[depth : depth + len(package)] == package
            and "/".join([*folders[: depth + len(package)], "__init__.py"]) in self._checkout.files
            and not self._is_standard(one.path, parts, depth)
            for depth in range(len(folders))
        )


def is_meant(name: Name, one: Found, named_files: Collection[str]) -> bool:
    """Return whether a code span means the symbol that it fits. `total` may be a JSON field."""
    word = name.parts[0]
    if len(name.parts) > 1 or (one.symbol and one.path in named_files):
        return True
    if not one.symbol or hasattr(builtins, word):
        return False
    if "." in one.symbol and one.kind not in _TYPES:
        # The names of members recur as those of options and parameters.
        return one.kind == "method" and bool(_COMPOUND.search(word) and name.call)
    is_type = one.kind in _TYPES and word[0].isupper()
    # With arguments, a plain word is as often a callback: `handler(request)`.
    return is_type or name.call == "()" or bool(_COMPOUND.search(word))


def is_source(path: str) -> bool:
    language = language_of(path)
    return language is not None and language.name not in ("markup", "css")


def is_built_in(word: str) -> bool:
    return word in sys.stdlib_module_names or hasattr(builtins, word)


def _module(path: str) -> list[str]:
    parts = re.sub(r"(?:\.d)?\.\w+$", "", path).split("/")
    index = "__init__" if ending(path) in (".py", ".pyi") else "index"
    is_package = len(parts) > 1 and parts[-1] == index and ending(path) not in _NAMED_BY_FOLDER
    return parts[:-1] if is_package else parts
