"""Terms: the plain tuples in which the parser describes values for the resolver.

A term says where a value comes from; the term of a type stands for a value of that type. None is
a value that nothing is known of. A file is a table of terms by key. A variable's key ends in its
name, and a member's key is that of its owner, a dot and its name.
"""

from typing import Any, NamedTuple

Term = Any
Import = tuple[str, str, str | None, int, bool]  # kind, specifier, symbol, line, is inside `try`
Use = tuple[str, str | None, int, Term, str]  # kind, symbol, line, term, name to report if unbound

REF = "ref"  # key
GLOBAL = "global"  # name
MODULE = "module"  # specifier, or None for this file; whether it is loaded by require()
MEMBER = "member"  # term, name
CALL = "call"  # callee, arguments, type arguments
NEW = "new"  # the same
OBJECT = "object"  # key, and maybe the name that its members are Symbols under
CLASS = "class"  # key, symbol, type parameters
FUNCTION = "function"  # see Function
NAMED = "named"  # symbol, term: a variable or property that is a Symbol
COPY = "copy"  # term: the same type, but not known to be the same value
EITHER = "either"  # terms: a union, an intersection, overloads or several assignments
DECLARED = "declared"  # symbol, type parameters, term: an interface or a type alias
TYPE = "type"  # the term of its name, type arguments
VARIABLE = "variable"  # constraint: a type parameter
BUILTIN = "builtin"  # name, type arguments
TUPLE = "tuple"  # terms
ITEM = "item"  # term, position or None: what indexing gives
EACH = "each"  # term: what iterating gives
AWAIT = "await"  # term
EXPECTED = "expected"  # a CALL or NEW with the arguments so far, their full count: the next one
PARAMETER = "parameter"  # function, position
RESULT = "result"  # function
GUARDED = "guarded"  # the term of a test, the term tested, whether the test is a call
GUARD = "guard"  # term: the result of a type guard

PRIMITIVE = ("primitive",)
MANY = 99  # the most arguments of a function that takes any number
SELF = ("self",)  # as a result: whatever the method was called on

# Keys, and their parts. Those with a colon are looked up by no name in the source.
EXPORTS = "<export>"
ASSIGNED = "<export>:assigned"  # module.exports = ..., export = ...
DEFAULT = "<export>:default"
STARS = "<export>:stars"  # the specifiers of `export *`
SELECTORS = "<angular>:selectors"  # see Recorder.selectors
TYPES = "<type>."  # before a key: the type of that name
PROTOTYPE = ".prototype"
BASES = ":bases"
CALLED = ":call"
CONSTRUCTED = ":new"
INDEXED = ":index"


class Function(NamedTuple):
    """The fields of a FUNCTION term by name. It is stored as a plain tuple, for marshal."""

    tag: str = FUNCTION
    key: str = ""
    symbol: str | None = None
    variables: tuple[str, ...] = ()  # the keys of its type parameters
    parameters: tuple[Term, ...] = ()
    result: Term = None
    least: int = 0  # arguments
    most: int = MANY


def tag_of(term: Term) -> str | None:
    return term[0] if term else None


def holder_key(term: Term) -> str:
    """Return the key under which an OBJECT, CLASS or FUNCTION term keeps its members."""
    _, key, *_ = term
    return str(key)


def member_key(owner: str, name: str) -> str:
    return DEFAULT if name == "default" and owner == EXPORTS else f"{owner}.{name}"


def either(terms: list[Term]) -> Term:
    """Join alternatives. Primitives give way to other terms, as no edge leads to their members."""
    known = [term for term in terms if term and term is not PRIMITIVE]
    if not known:
        return PRIMITIVE if terms and all(terms) else None
    return known[0] if len(known) == 1 else (EITHER, tuple(known[:16]))


def array(item: Term) -> Term:
    return (BUILTIN, "Array", (item,))


def copy(term: Term) -> Term:
    return (COPY, term) if term and term is not PRIMITIVE else term
