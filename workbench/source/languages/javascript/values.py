"""The values that terms evaluate to."""

from typing import Any, NamedTuple

from workbench.source.languages.javascript import terms as t


class Value(NamedTuple):
    kind: str  # a tag of `terms`, or that of UNKNOWN or EXTERNAL
    path: str = ""
    key: str = ""  # under which its members are kept; for a builtin, its name
    term: Any = None  # of a function, class or type; for a builtin's method, its name
    bound: "Bound" = None
    parts: "tuple[Value, ...]" = ()  # options, items or type arguments; a method's receiver
    target: tuple[str, str] | None = None  # the file and Symbol that a use of it leads to
    inferred: bool = False  # whether a type led here, rather than names alone

    @property
    def signature(self) -> t.Function:
        """The term of a function, or the first fields of that of a class."""
        return t.Function(*self.term)


Bound = dict[tuple[str, str], Value] | None  # type parameters, by file and key

UNKNOWN = Value("unknown")
EXTERNAL = Value("external")
METHOD = "method"  # of a builtin


def union(values: list[Value]) -> Value:
    options = [one for value in values for one in options_of(value)]
    known = [one for one in options if one.target or one.kind not in ("unknown", "external")]
    if not known:
        return EXTERNAL if options and all(one.kind == "external" for one in options) else UNKNOWN
    unique = {(one.kind, one.path, one.key, id(one.term), one.target): one for one in known}
    known = list(unique.values())[:16]
    return known[0] if len(known) == 1 else Value(t.EITHER, parts=tuple(known))


def options_of(value: Value) -> tuple[Value, ...]:
    return value.parts if value.kind == t.EITHER else (value,)


def anonymous(value: Value) -> Value:
    """Return a value of the same type that stands for no Symbol. A class stays itself."""
    if value.kind == t.EITHER:
        return Value(t.EITHER, parts=tuple(map(anonymous, value.parts)))
    kind, path, key, term, bound, parts, target, _ = value  # _replace is slow, and this is hot
    return Value(kind, path, key, term, bound, parts, target if kind == t.CLASS else None, True)


def builtin(name: str, *parts: Value) -> Value:
    return Value(t.BUILTIN, key=name, parts=parts)


def part(value: Value, position: int) -> Value:
    return value.parts[position] if position < len(value.parts) else UNKNOWN
