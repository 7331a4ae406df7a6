"""Work out what terms stand for, through calls, annotations and containers."""

from collections.abc import Iterable

from workbench.source.languages.python import terms as t
from workbench.source.languages.python.members import (
    ALIAS,
    CLASS,
    FUNCTION,
    INSTANCE,
    MAPPING,
    MODULE,
    OUTSIDE,
    PLAIN,
    PROPERTY,
    RETURNS,
    SEQUENCE,
    SLOT,
    SUPER,
    TUPLE,
    Members,
    Value,
    Values,
)
from workbench.source.languages.python.terms import Term

_MOST_VALUES = 8
_MOST_PARTS = 64
_WRAPPERS = {"optional", "union", "classvar", "final", "required", "notrequired", "initvar"}
_AWAITED = {"awaitable", "coroutine"}
_SEQUENCES = {
    *("list", "set", "frozenset", "deque", "sequence", "mutablesequence", "collection"),
    *("abstractset", "mutableset", "iterable", "iterator", "generator", "valuesview"),
    *("asynciterable", "asynciterator", "asyncgenerator"),
    *("contextmanager", "asynccontextmanager", "abstractcontextmanager"),
}
_MAPPINGS = {"dict", "mapping", "mutablemapping", "defaultdict", "ordereddict", "chainmap"}
_TYPING = ("typing.", "typing_extensions.")


def _merged(groups: Iterable[Values]) -> Values:
    found: Values = ()
    for group in groups:
        found = tuple(dict.fromkeys(found + group))[:_MOST_VALUES] if found else group
    return found


def _container(tag: int, *contents: Values) -> Values:
    """Containers that nest without end keep their kind and forget what they hold."""
    parts = [one for group in contents for one in group]
    for part in parts:
        if part[0] >= SEQUENCE:
            parts += [one for group in part[1:] for one in group]
        if len(parts) > _MOST_PARTS:
            return ((tag, *(() for _ in contents)),)
    return ((tag, *contents),)


class Evaluator(Members):
    def named(self, term: Term, path: str, me: Value | None = None) -> Values:
        if term is None:
            return ()
        tag = term[0]
        if tag == t.SELF:
            return (me,) if me and self.is_a(me, path, term[1]) else ((INSTANCE, path, term[1]),)
        if tag == t.FUNCTION:
            return ((FUNCTION, path, term[1], None),)
        if tag == t.CLASS:
            return ((CLASS, path, term[1]),)
        if tag == t.VARIABLE:
            return ((SLOT, path, term[1], term[2], None if term[1] else me),)
        if tag == t.OUTSIDE:
            return ((OUTSIDE, term[1]),)
        if tag == t.GLOBAL:
            return self.global_name(path, term[1])
        self.descend()
        if tag == t.ATTRIBUTE:
            found = _merged(
                [self.attribute(one, term[2]) for one in self.values(term[1], path, me)]
            )
        elif tag == t.IMPORTED:
            found = self.imported(path, *term[1:])
        elif tag == t.RESULT:
            found = _merged([self._result(one) for one in self.values(term[1], path, me)])
        elif tag == t.EITHER:
            found = _merged([self.named(one, path, me) for one in term[1:]])
        else:
            found = self._derived(term, path, me)
        self.depth -= 1
        return found

    def values(self, term: Term, path: str, me: Value | None = None) -> Values:
        return self.held(self.named(term, path, me))

    def held(self, found: Values) -> Values:
        for one in found:
            if one[0] == SLOT or one[0] == PROPERTY:
                return _merged([self._inside(one) for one in found])
        return found

    def _inside(self, value: Value) -> Values:
        if value[0] == PROPERTY:
            return self._once(self._returned, *value[1:])
        return (
            self._once(self._stored, value[1], value[3], value[4]) if value[0] == SLOT else (value,)
        )

    def _stored(self, path: str, term: Term, me: Value | None) -> Values:
        found = self.values(term, path, me)
        if me is None:
            return found
        groups = []
        for one in found:
            is_descriptor = one[0] == INSTANCE and self.defines(one, "__get__")
            groups.append(self._special(one, "__get__") if is_descriptor else (one,))
        return _merged(groups)

    def _derived(self, term: Value, path: str, me: Value | None) -> Values:
        tag = term[0]
        if tag == t.MODULE:
            return self.module(path, term[1], term[2])
        if tag == t.STARRED:
            return self.starred(path, term[1], term[2]) or self.named(term[3], path, me)
        if tag in _CONTAINERS:
            return _container(_CONTAINERS[tag], *[self.values(one, path, me) for one in term[1:]])
        first = self.values(term[1], path, me)
        match tag:
            case t.FIRST:
                if first and any(one[0] != OUTSIDE for one in first) and first[0][1:] != ((),):
                    return first
                return self.values(term[2], path, me) or first
            case t.TYPED:
                return self._instances(first, me)
            case t.TYPE_OF:
                return tuple((CLASS, *one[1:]) for one in first if one[0] == INSTANCE)
            case t.TYPE_UNION:
                both = first + self.values(term[2], path, me)
                if all(one[0] in (CLASS, ALIAS, OUTSIDE) for one in both):
                    return _container(ALIAS, self._instances(both, me))
                return _merged(
                    [self._special(one, "__or__") for one in first if one[0] == INSTANCE]
                )
            case t.SUPER:
                receivers = [
                    one for one in self.values(term[2], path, me) if one[0] in (CLASS, INSTANCE)
                ]
                return tuple((SUPER, one, (*receivers, one)[0]) for one in first if one[0] == CLASS)
            case t.ELEMENT:
                return _merged([self._element(one, *term[2:]) for one in first])
            case t.ENTERED:
                return _merged([self._entered(one, term[2]) for one in first])
        return _merged([self._item(one, term, path, me) for one in first])

    def attribute(self, owner: Value, name: str) -> Values:
        tag = owner[0]
        if tag in (INSTANCE, CLASS):
            return self.in_class(owner, name)
        if tag == MODULE:
            return self.in_module(owner[1], name)
        if tag == OUTSIDE:
            return ((OUTSIDE, f"{owner[1]}.{name}"),) if 0 < len(owner[1]) < 100 else PLAIN
        if tag == SUPER:
            return self.in_class(owner[2], name, owner[1])
        if tag == MAPPING:
            if name in ("get", "pop", "setdefault"):
                return ((RETURNS, owner[2]),)
            if name == "values":
                return ((RETURNS, ((SEQUENCE, owner[2]),)),)
            if name == "items":
                return ((RETURNS, _container(SEQUENCE, ((TUPLE, owner[1], owner[2]),))),)
        if tag == SEQUENCE and name in ("pop", "popleft"):
            return ((RETURNS, owner[1]),)
        if tag in (SEQUENCE, MAPPING, TUPLE):
            return ((RETURNS, (owner,)),) if name == "copy" else PLAIN
        return ()

    def _result(self, callee: Value) -> Values:
        tag = callee[0]
        if tag == CLASS:
            return ((INSTANCE, callee[1], callee[2]),)
        if tag == FUNCTION:
            return self._once(self._returned, *callee[1:])
        if tag == INSTANCE:
            return self._special(callee, "__call__")
        if tag == RETURNS:
            found: Values = callee[1]
            return found
        return PLAIN if tag == OUTSIDE else ()

    def _returned(self, path: str, symbol: str, me: Value | None) -> Values:
        if me is None and "." in symbol:
            outer = symbol.rpartition(".")[0]
            me = (INSTANCE, path, outer) if t.BASES + outer in self.surface(path) else None
        for file in (path, self.stub(path)):
            signature = self.surface(file).get(t.SIGNATURE + symbol) if file else None
            if file and signature and (found := self.values(signature[1], file, me)):
                return found
        return ()

    def _special(self, instance: Value, name: str) -> Values:
        """What a special method returns."""
        methods = [one for one in self.in_class(instance, name) if one[0] == FUNCTION]
        return _merged([self._result(one) for one in methods])

    def _instances(self, types: Values, me: Value | None) -> Values:
        return _merged([self._instance(one, me) for one in types])

    def _instance(self, kind: Value, me: Value | None) -> Values:
        if kind[0] == CLASS:
            return ((INSTANCE, kind[1], kind[2]),)
        if kind[0] in (ALIAS, SEQUENCE):
            return kind[1] if kind[0] == ALIAS else ()
        if kind[0] == TUPLE:  # except (A, B)
            return tuple(
                (INSTANCE, *one[1:]) for part in kind[1:] for one in part if one[0] == CLASS
            )
        if kind[0] != OUTSIDE or kind[1] in ("object", "type"):
            return ()
        if kind[1].startswith(_TYPING):
            name = kind[1].rpartition(".")[2]
            if name in ("Self", "Any", "Callable", "Final"):
                return (me,) if me and name == "Self" else ()
        return PLAIN

    def _element(self, source: Value, position: int | None = None) -> Values:
        if source[0] in (SEQUENCE, MAPPING):
            found: Values = source[1]
            return found
        if source[0] == TUPLE:
            return _merged(source[1:] if position is None else source[1:][position : position + 1])
        if source[0] != INSTANCE:
            return ()
        return _merged(
            [
                self._special(one, "__next__") if one[0] == INSTANCE else self._element(one)
                for one in self._special(source, "__iter__")
            ]
        )

    def _entered(self, manager: Value, method: str) -> Values:
        if manager[0] == INSTANCE:
            return self._special(manager, method)
        if manager[0] == SEQUENCE:  # a generator under @contextmanager
            return self._element(manager)
        return PLAIN if manager[0] == OUTSIDE else ()

    def _item(self, base: Value, term: Value, path: str, me: Value | None) -> Values:
        tag = base[0]
        if tag in (CLASS, ALIAS):
            return (base,)
        if tag == INSTANCE:
            return self._special(base, "__getitem__")
        if tag == MAPPING:
            found: Values = base[2]
            return found
        if tag != OUTSIDE:
            return self._element(base, term[2])
        if not base[1]:
            return ()
        given = [self._instances(self.values(one, path, me), me) for one in term[3:]] or [()]
        name = base[1].rpartition(".")[2].lower()
        if name in _WRAPPERS:
            found = _merged(given)
        elif name in _AWAITED:
            found = given[-1]
        elif name in _SEQUENCES:
            found = _container(SEQUENCE, given[0])
        elif name in _MAPPINGS:
            found = _container(MAPPING, given[0], given[-1])
        elif name == "tuple":
            found = _container(TUPLE, *given)
        elif name == "type":
            found = tuple((CLASS, *one[1:]) for one in given[0] if one[0] == INSTANCE)
        elif name == "callable":
            return ((ALIAS, ()),)
        else:
            return (base,)
        return ((ALIAS, found),)


_CONTAINERS = {t.SEQUENCE: SEQUENCE, t.MAPPING: MAPPING, t.TUPLE: TUPLE, t.ALIAS: ALIAS}
