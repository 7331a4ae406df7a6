"""Terms: the plain values in which the Go parser describes code for the resolver.

A term is an expression or a type, cut down to what decides which declaration a name means.
Pointers are left out, as `p.M` and `(*p).M` select the same thing.

    None                          not known
    "name"                        a name that is not local
    3                             the result of an earlier step of the body
    (MEMBER, x, name)             x.name
    (CALL, f, arguments)          the arguments are kept only where f may be generic
    (INDEX, x, indices)           an element, or an instance of something generic
    (NTH, x, n)                   one of several results
    (RANGE, x, n)                 the first or second variable of `range x`
    (ELEMENT, x)                  `<-x`, or the type that a nested literal leaves out
    (EITHER, x, (y,))             arithmetic, which has the type of its typed operand
    (KEY, x, name)                `name:` in a literal of type x
    (VALUE, x)                    a variable of the type x, or of the type that x has

    (SLICE, element), (CHANNEL, element), (MAP, element, key)
    (FUNC, parameters, results, is variadic)
    (STRUCT, {field: type}, names of the embedded fields)
    (INTERFACE, {method: FUNC}, embedded types, its symbol or None)
    (PARAMETER, position, name of the generic function or type)

The surface maps `Name` and `Type.Method` to (kind, term, constraints of the type parameters).
The body is (imports, steps, methods with their lines), and a step is (term, role, enclosing symbol,
line).
"""

from typing import Any, TypeAlias

Term: TypeAlias = Any
Step: TypeAlias = tuple[Term, str | None, str | None, int]

MEMBER, CALL, INDEX, NTH, RANGE = "member", "call", "index", "nth", "range"
ELEMENT, EITHER, KEY, VALUE = "element", "either", "key", "value"
SLICE, CHANNEL, MAP, FUNC = "slice", "channel", "map", "func"
STRUCT, INTERFACE, PARAMETER = "struct", "interface", "parameter"
SHAPES = frozenset({SLICE, CHANNEL, MAP, FUNC, STRUCT, INTERFACE, PARAMETER})

# Shapes that only the resolver makes.
NAMED = "named"  # (NAMED, Declaration)
RESULTS = "results"  # (RESULTS, types)
IMPORT = "import"  # (IMPORT, Package or None, import path)
BUILTIN = "builtin"  # (BUILTIN, name)
FOREIGN = "foreign"  # (FOREIGN, whether it is generic and so may give back the project's types)

# Kinds of declaration.
TYPE, ALIAS, FUNCTION, VARIABLE = "type", "alias", "function", "variable"

# Roles of a step. One with no role only gives a local name its type.
USED, CALLED, BUILT, EMBEDDED = "used", "called", "built", "embedded"
INDEXED = "indexed"  # f in `f[x](y)`: a generic function, or a table of functions

# Entries of the surface that are no declarations.
PACKAGE, IMPORTED, BUILD = "<package>", "<imports>", "<build>"
# These bear on methods in files that never name them: the terms of the file's interfaces, and of
# the types that each of its structs embeds.
INTERFACES, EMBEDS = "<interfaces>", "<embeds>"
