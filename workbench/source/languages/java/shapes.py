"""What a parsed Java file holds.

The surface has PACKAGE, IMPORTED and CLASSES, which any lookup may read, and one `Class.member`
entry for each member name: [field or None, *signatures]. Constructors go under the class's name.
A Header or Signature is stored as a plain tuple, for `marshal`.

    field      (type, flags)
    type       "Map.Entry" | ("List", *arguments) | (ARRAY, element) | (VARIABLE, name, *bounds) | None

The body is (imports, headers, members, steps). Its headers and members are those of local and
anonymous classes, whose keys start with LOCAL. Steps are the file's expressions laid flat, so that
a chain of any length needs no recursion. Each step fills the next slot, and reads earlier slots.
"""

from typing import Any, NamedTuple

Written = Any  # a type as the source has it
Step = tuple[Any, ...]
# Where an expression goes: a slot that holds a type and -1, or a call's slot and a position.
Target = tuple[int, int] | None

PACKAGE, IMPORTED, CLASSES = "#package", "#imports", "#classes"
# Of module-info.java: its name, the packages that it exports, and the modules that it passes on.
MODULE = "#module"
MODULE_PREFIX = "module "  # before the name of an imported module, which counts as a wildcard
ARRAY, VARIABLE, LOCAL = "[", "'", "#"
STATIC, PRIVATE, PACKAGE_ONLY, VARARGS, IMPLICIT = 1, 2, 4, 8, 16

PRIMITIVES = ("boolean", "byte", "short", "char", "int", "long", "float", "double", "void", "null")
# The first slots hold the types of literals, and slot 0 is whatever is not known.
PRESET = (None, *PRIMITIVES, "java.lang.String")
SLOT = {name: slot for slot, name in enumerate(PRESET)}
UNKNOWN = 0
# In place of an argument's slot. A lambda with n parameters is LAMBDA - n.
METHOD_VALUE, LAMBDA = -1, -2

(
    ENTER,  # symbol, class: where the following steps stand
    TYPE,  # type, line, kind of edge
    NAME,  # name, line, (slot, class) of a captured local or None
    FIELD,  # receiver, name, line
    THIS,  # named class or None
    SUPER,  # named class or None
    CALL,  # arguments, receiver or None, name, line, type arguments, target
    NEW,  # arguments, class, line, kind of edge
    INNER,  # outer instance, name: the class of `outer.new Name()`
    RESULT,  # call: its value, once its lambdas have been read
    PARAMETER,  # target, position: a lambda's parameter
    RETURNS,  # target, value: what a lambda gives back
    PASSED,  # target, value: an argument that was read after its call
    METHOD,  # receiver, name, line, target: a method reference
    ELEMENT,  # array or iterable
    EITHER,  # two branches
    ARITHMETIC,  # two operands
    CLASS_OF,  # type
    CASE,  # selector, name, line
) = range(19)


class Signature(NamedTuple):
    parameters: tuple[Written, ...]
    returns: Written
    flags: int = 0
    variables: tuple[str, ...] = ()  # its type parameters


class Header(NamedTuple):
    kind: str
    symbol: str | None
    outer: str | None  # the key of the enclosing class
    variables: tuple[str, ...]
    supers: list[Written]
    flags: int = 0
    function: tuple[Any, ...] | None = None  # the signature that a lambda implements
