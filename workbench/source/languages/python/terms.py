"""What the parser hands to the resolver.

A term says how a value is reached, as a tuple that starts with one of the tags below. None stands
for a value of which nothing is known. Local variables are already replaced by what they hold.
Terms are bare tuples because `marshal` stores them; take them apart with `match`.
"""

from collections.abc import Iterable
from typing import Any

Term = tuple[Any, ...] | None

GLOBAL = 0  # name: as this module binds it in the end
MODULE = 1  # level, dotted name
IMPORTED = 2  # level, dotted name, name: from ... import name
CLASS = 3  # symbol
FUNCTION = 4  # symbol
VARIABLE = 5  # symbol or None, term
STARRED = 6  # name, position, term: the term, unless a later star import binds the name
ATTRIBUTE = 7  # term, name
EITHER = 8  # term, term...
FIRST = 9  # term, term: the second only if the first says nothing
RESULT = 10  # term that is called
TYPED = 11  # term of an annotation
SELF = 12  # class symbol
TYPE_OF = 13  # term
SUPER = 14  # term of the class, term of the receiver
OUTSIDE = 15  # dotted name, or "": builtin or third-party
ELEMENT = 16  # term that is iterated, and the position if it is unpacked
ITEM = 17  # term, position or None, terms between the brackets
ENTERED = 18  # term after `with`, name of the method that enters it
SEQUENCE = 19  # term of the elements
MAPPING = 20  # term of the keys, term of the values
TUPLE = 21  # term, term...
TYPE_UNION = 22  # term, term: A | B
ALIAS = 23  # term of the values that a type stands for

PLAIN: Term = (OUTSIDE, "")

# Surface keys. A bare symbol leads to what the name is bound to; these prefixes lead to:
BASES = "bases:."  # the terms of a class's bases
DECORATORS = "decorators:."  # the terms of a function's decorators
RETURNED = "returns:."  # the term of what a function returns
FIELD = "field:."  # what methods assign to an attribute of self
# And about the whole module:
STARS = "*"  # (level, dotted name) of each star import
EXPORTS = "*all"  # the names of __all__, modules whose __all__ it adds, whether that is all
OPEN = "*open"  # it binds names that cannot be read from the source
SPREAD = "*spread"  # it changes __path__ or sys.modules, so its submodules may lie anywhere
SCRIPT = "*script"  # it is made to be run, which puts its folder on the path
RELATIVE = "*relative"  # it has relative imports, so its folder is a package
PATHS = "*paths"  # the folders that it adds to sys.path, relative to the file itself
FIXTURES = "*fixtures"  # for the symbol of each pytest fixture: its name, whether it is autouse
PLUGINS = "*plugins"  # the modules in `pytest_plugins`

NO_EXPORTS = ((), (), True)

_MOST_CHOICES = 6
_MOST_PARTS = 48


def tag(term: Term) -> int | None:
    return term[0] if term else None


def element(source: Term) -> Term:
    return source and (ELEMENT, source)


def either(terms: Iterable[Term]) -> Term:
    found: list[Term] = []
    for term in filter(None, terms):
        kind, *choices = term
        for one in choices if kind == EITHER else (term,):
            if one not in found and len(found) < _MOST_CHOICES:
                found.append(one)
    if len(found) > 1:
        return (EITHER, *found)
    return found[0] if found else None


def bounded(term: Term) -> Term:
    """Forget a term that grew too large: repeated assignments can double it each time."""
    if term is None:
        return None
    parts = [term]
    for part in parts:
        for one in part:
            if type(one) is tuple:
                parts.append(one)
        if len(parts) > _MOST_PARTS:
            kind, symbol, *_ = term
            return (VARIABLE, symbol, None) if kind == VARIABLE else None
    return term
