"""What the parser records for the resolver.

The body is `(steps, uses, loads, hints)`. A step stands for one expression and names earlier steps
by their index, so one loop evaluates them all, however deeply the source nests.

    uses   (CLASS, FUNCTION or CONSTANT, full name, line)
    loads  (kind, what is loaded, symbol, line, whether the code allows for its absence)
    hints  (class, property, step): what is assigned to a property that declares no type

Each value of the surface but LOADS is a Declaration, stored as a plain tuple for `marshal`.
"""

from typing import Any, NamedTuple

# A step, with what follows its code.
TYPE = 0  # types
CLASS = 1  # symbol, line, full name, predicate, kind
FUNCTION = 2  # symbol, line, the full names to try, kind, step of a `X::class` first argument
METHOD = 3  # symbol, line, receiver, name, kind, step of that argument, whether the class is named
CONSTANT = 4  # symbol, line, the full names to try
FIELD = 5  # receiver, name: `$name` for a property, bare for an enum case
ITEM = 6  # array
ARRAY = 7  # item
EITHER = 8  # steps
NARROW = 9  # the type that `instanceof` proved, the step before the test
DYNAMIC = 10  # line, source text
ALIAS = 11  # in the surface only

Step = tuple[Any, ...]
UNKNOWN = -1  # in place of a step

# Types are alternatives: each a full class name or one of these, with `[]` for an array of it.
Types = tuple[str, ...]
STATIC = "static"  # the receiver's class
ARGUMENT = "<argument>"  # the class that the first argument names
ANONYMOUS = "@"  # starts the name of an anonymous class, which means something in one file only
MAX_TYPES = 8

# The kinds of a FUNCTION or METHOD step. A string that only looks like a callable is no fault.
CALL, CALLABLE, STRING = "call", "callable", "string"

LOADS = "<loads>"
INCLUDES = ("include", "require")

# A formula computes a path. It is in postfix order: a string is itself, a tuple is the full names
# to try for a constant, and a number is one of these.
Formula = tuple[str | int | tuple[str, ...], ...]
FILE, DIRNAME, JOIN = range(3)


class Declaration(NamedTuple):
    sort: int  # CLASS, ALIAS, FUNCTION, CONSTANT, METHOD or FIELD
    name: str  # in full, but for a member
    symbol: str | None = None
    types: Types = ()  # of a result or a field; for an alias, the class that it stands for
    owner: str = ""  # the class of a member
    is_weak: bool = False  # an inherited method outranks it
    formulas: tuple[Formula, ...] = ()  # the values of a constant
    parent: str = ""
    traits: Types = ()
    interfaces: Types = ()
    rules: dict[str, tuple[str, str]] = {}  # for a method's name: a trait, and its method
