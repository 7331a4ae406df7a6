"""Choosing among methods of one name, and what a call then gives."""

from collections.abc import Sequence

from workbench.source.languages.java import shapes as s
from workbench.source.languages.java.classes import OBJECT
from workbench.source.languages.java.generics import Method, Type, Types
from workbench.source.languages.java.shapes import Signature, Written

Argument = Type | int | None  # an int is a lambda or a method reference, as in `shapes`

NO, BOXED, MAYBE, FITS, EXACT = range(5)
_WIDTH = {"byte": 1, "short": 2, "char": 2, "int": 3, "long": 4, "float": 5, "double": 6}
_BOXES = {name: name.title() for name in (*_WIDTH, "boolean")} | {
    "int": "Integer",
    "char": "Character",
}
_UNBOXED = {box: name for name, box in _BOXES.items()}
_FINAL = {"String", *_UNBOXED}
_ABOVE_VALUES = {"Object", "Comparable", "Serializable", "Number", "CharSequence", "Constable"}


def takes(signature: Signature, count: int) -> bool:
    wanted = len(signature.parameters)
    return count == wanted or (bool(signature.flags & s.VARARGS) and count >= wanted - 1)


def wider(first: Type | None, second: Type | None) -> Type | None:
    """Return the type of an arithmetic result, or of a concatenation."""
    if not first or not second:
        return None
    for one in (first, second):
        if one.of.name == "String":
            return one
    if first.of.key in _WIDTH and second.of.key in _WIDTH:
        return max(first, second, key=lambda one: _WIDTH[one.of.key])
    return first if first is second else None


def _spread(signature: Signature, arguments: Sequence[Argument]) -> tuple[Written, ...]:
    """Return the parameter type for each argument, expanding variable arguments."""
    parameters = signature.parameters
    if not signature.flags & s.VARARGS or not isinstance(parameters[-1], tuple):
        return parameters
    last = arguments[-1] if len(arguments) == len(parameters) else None
    if isinstance(last, Type) and last.of.key == s.ARRAY:
        return parameters
    *fixed, (_, element, *_) = parameters
    return (*fixed, *[element] * (len(arguments) - len(fixed)))


def fit(types: Types, given: Argument, wanted: Type | None) -> int:
    if given is None:
        return MAYBE
    if isinstance(given, int):
        return _fit_function(types, given, wanted)
    have = given.of
    if given is types.outside:
        return BOXED if wanted and wanted.of.unit else MAYBE
    if wanted is None or wanted.of.qualified == OBJECT:
        return BOXED if have.key in _BOXES else FITS
    want = wanted.of
    if s.ARRAY in (have.key, want.key) and have.key != "null":
        return fit(types, given.element, wanted.element) if have is want else NO
    if have is want:
        return EXACT
    if want.key in _BOXES:
        if have.key in _WIDTH and want.key in _WIDTH:
            return FITS if _WIDTH[have.key] < _WIDTH[want.key] else NO
        return BOXED if have.name in _UNBOXED else NO
    if have.key in _BOXES:
        return BOXED if want.name == _BOXES[have.key] or want.name in _ABOVE_VALUES else NO
    if have.key == "null" or want in types.views(given):
        return FITS
    if want.unit or not (want.name.isidentifier() and have.name.isidentifier()):
        return NO if want.unit else MAYBE
    # A library's hierarchy is hidden, and one of its classes may be known by two spellings.
    if have.name == want.name:
        return EXACT
    if any(one.name == want.name for one in types.views(given)):
        return FITS
    if want.name in _FINAL or (have.name in _FINAL and want.name not in _ABOVE_VALUES):
        return NO
    return MAYBE if types.classes.is_open(have) else NO


def _fit_function(types: Types, shape: int, wanted: Type | None) -> int:
    if function := types.function(wanted):
        return (
            FITS if shape in (s.METHOD_VALUE, s.LAMBDA - len(function.signature.parameters)) else NO
        )
    if not wanted:
        return BOXED
    made = wanted.of
    closed = made.key in (*_BOXES, s.ARRAY, OBJECT) or made.name in _FINAL
    return NO if closed or (made.unit and made.kind != "interface") else MAYBE


def choose(
    types: Types, methods: list[Method], arguments: Sequence[Argument]
) -> tuple[Method | None, bool]:
    """Return the most specific method that applies, and whether its owner is certain.

    `methods` has overriding ones first, so the first of equals wins.
    """
    methods = [one for one in methods if takes(one.signature, len(arguments))]
    if len(methods) < 2:
        return (methods[0] if methods else None), True
    rated = []
    for method in methods:
        spread = _spread(method.signature, arguments)
        bindings = {k: v for k, v in method.bindings.items() if k not in method.signature.variables}
        wanted = [types.within(method.owner, one, bindings) for one in spread]
        fits = [fit(types, *pair) for pair in zip(arguments, wanted, strict=False)]
        # The language tries plain calls, then boxing, then variable arguments.
        is_plain = spread is method.signature.parameters
        rank = (NO not in fits, is_plain, BOXED not in fits, sum(fits))
        rated.append((rank, method, wanted))
    top = max(rank for rank, _, _ in rated)
    (best, narrowest), *rest = [(one, wanted) for rank, one, wanted in rated if rank == top]
    sure, *_ = top  # whether the arguments fit at all
    for method, wanted in rest:
        if not _narrower(types, narrowest, wanted):
            if _narrower(types, wanted, narrowest) and None not in arguments:
                best, narrowest = method, wanted
            else:
                sure = sure and method.owner is best.owner
    return best, sure


def _narrower(types: Types, first: list[Type | None], second: list[Type | None]) -> bool:
    pairs = zip(first, second, strict=False)
    return all(not wide or fit(types, narrow, wide) >= FITS for narrow, wide in pairs)


class Call:
    """A chosen method, whose variables are bound as its arguments and lambdas are read."""

    def __init__(
        self, types: Types, method: Method, arguments: Sequence[Argument], free: Sequence[str] = ()
    ) -> None:
        self.types, self.owner = types, method.owner
        self.returns = method.signature.returns
        self.free = {*method.signature.variables, *free}
        self.parameters = _spread(method.signature, arguments)
        self.bindings = method.bindings
        self.made: Type | None = None  # by a constructor
        if self.free:
            self.bindings = {k: v for k, v in self.bindings.items() if k not in self.free}
            for written, given in zip(self.parameters, arguments, strict=False):
                if isinstance(given, Type):
                    self.infer(written, given)

    def infer(self, written: Written, given: Type | None) -> None:
        self.types.infer(self.owner, written, given, self.free, self.bindings)

    def parameter(self, position: int) -> Type | None:
        written = self.parameters[position] if position < len(self.parameters) else None
        return self.types.within(self.owner, written, self.bindings)

    def lambda_returns(self, position: int, given: Type | None) -> None:
        function = self.types.function(target := self.parameter(position))
        if self.free and function and target and target.of is function.owner:
            match function.signature.returns, self.parameters[position]:
                case (s.VARIABLE, result, *_), (name, *listed) if name != s.VARIABLE:
                    arguments = dict(zip(function.owner.variables, listed, strict=False))
                    self.infer(arguments.get(result), given)

    def result(self) -> Type | None:
        if not self.made:
            return self.types.within(self.owner, self.returns, self.bindings)
        if self.made.arguments:
            return self.made
        return self.types.of(self.owner, tuple(map(self.bindings.get, self.owner.variables)))
