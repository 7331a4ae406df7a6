"""What the evaluator finds that a term stands for."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from workbench.source.languages.python.modules import Module
from workbench.source.languages.python.terms import Term

# The kinds of value, with the fields that each one uses.
CLASS = 0  # path, name
FUNCTION = 1  # path, name, and the receiver if it is bound to one
PROPERTY = 2  # the same
VARIABLE = 3  # path, name if it is a symbol, receiver, and the term that it holds
INSTANCE = 4  # path and name of its class
MODULE = 5  # path unless it is a namespace package, folders
OUTSIDE = 6  # name: dotted, or "" if it is not known
SUPER = 7  # path and name of the class that the search starts behind, receiver
SEQUENCE = 8  # parts: the elements
MAPPING = 9  # parts: the keys, the values
TUPLE = 10  # parts: one for each position
ALIAS = 11  # parts: the values that a type stands for
RETURNS = 12  # parts: what a method of a builtin container returns

_MOST_VALUES = 8
_MOST_PARTS = 64


class Value(NamedTuple):
    kind: int
    path: str = ""
    name: str = ""
    receiver: "Value | None" = None
    term: Term = None
    parts: tuple["Values", ...] = ()
    folders: tuple[str, ...] = ()

    @property
    def module(self) -> Module:
        return Module(self.path or None, self.folders)

    @property
    def is_symbol(self) -> bool:
        return self.kind <= VARIABLE and bool(self.name)


Values = tuple[Value, ...]  # any one of them
PLAIN: Values = (Value(OUTSIDE),)


@lru_cache(1024)
def outside(name: str) -> Values:
    return (Value(OUTSIDE, name=name),)


@lru_cache(1024)
def of_module(module: Module) -> Values:
    return (Value(MODULE, module.file or "", folders=module.folders),)


def convert(found: Values, old: int, new: int) -> Values:
    """Turn the classes among some values into their instances, or the other way round."""
    return tuple(Value(new, one.path, one.name) for one in found if one.kind == old)


def merge(groups: Iterable[Values]) -> Values:
    found: Values = ()
    for group in groups:
        found = tuple(dict.fromkeys(found + group))[:_MOST_VALUES] if found else group
    return found


def container(kind: int, *parts: Values) -> Values:
    """Make a container. One that nests without end keeps its kind and forgets what it holds."""
    nested = [one for part in parts for one in part]
    for value in nested:
        nested += [one for part in value.parts for one in part]
        if len(nested) > _MOST_PARTS:
            return (Value(kind, parts=tuple(() for _ in parts)),)
    return (Value(kind, parts=parts),)
