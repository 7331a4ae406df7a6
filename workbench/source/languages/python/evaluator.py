"""Work out what terms stand for, through calls, annotations and containers."""

from typing import Any

from workbench.source.languages.python import terms as t
from workbench.source.languages.python import values as v
from workbench.source.languages.python.members import Members
from workbench.source.languages.python.terms import Term
from workbench.source.languages.python.values import Value, Values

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
_CONTAINERS = {t.SEQUENCE: v.SEQUENCE, t.MAPPING: v.MAPPING, t.TUPLE: v.TUPLE, t.ALIAS: v.ALIAS}


class Evaluator(Members):
    def named(self, term: Term, path: str, me: Value | None = None) -> Values:
        match term:
            case None:
                return ()
            case (t.GLOBAL, name):
                return self.global_name(path, name)
            case (t.SELF, name):
                if me and self.is_instance(me, path, name):
                    return (me,)
                return (Value(v.INSTANCE, path, name),)
            case (t.VARIABLE, name, held):
                return (Value(v.VARIABLE, path, name or "", None if name else me, held),)
            case (t.FUNCTION, name):
                return (Value(v.FUNCTION, path, name),)
            case (t.CLASS, name):
                return (Value(v.CLASS, path, name),)
            case (t.OUTSIDE, name):
                return v.outside(name)
        self.descend()
        found = self._compound(term, path, me)
        self.depth -= 1
        return found

    def values(self, term: Term, path: str, me: Value | None = None) -> Values:
        return self.held(self.named(term, path, me))

    def held(self, found: Values) -> Values:
        """Replace variables and properties by what they hold."""
        for one in found:
            if one.kind in (v.VARIABLE, v.PROPERTY):
                return v.merge([self._inside(one) for one in found])
        return found

    def _inside(self, value: Value) -> Values:
        if value.kind == v.VARIABLE:
            return self._once(self._stored, value.path, value.term, value.receiver)
        if value.kind == v.PROPERTY:
            return self._once(self._returned, value.path, value.name, value.receiver)
        return (value,)

    def _stored(self, path: str, term: Term, me: Value | None) -> Values:
        found = self.values(term, path, me)
        if me is None:
            return found
        groups = []
        for one in found:
            is_descriptor = one.kind == v.INSTANCE and self.defines(one, "__get__")
            groups.append(self._special(one, "__get__") if is_descriptor else (one,))
        return v.merge(groups)

    def _compound(self, term: tuple[Any, ...], path: str, me: Value | None) -> Values:
        """Evaluate a term that leads through other terms or other modules."""
        match term:
            case (t.ATTRIBUTE, owner, name):
                return v.merge([self.attribute(one, name) for one in self.values(owner, path, me)])
            case (t.IMPORTED, level, dotted, name):
                return self.imported(path, level, dotted, name)
            case (t.RESULT, callee):
                return v.merge([self._result(one) for one in self.values(callee, path, me)])
            case (t.MODULE, level, dotted):
                return self.module(path, level, dotted)
            case (t.EITHER, *choices):
                return v.merge([self.named(one, path, me) for one in choices])
            case (t.STARRED, name, position, earlier):
                return self.starred(path, name, position) or self.named(earlier, path, me)
            case (tag, *parts) if tag in _CONTAINERS:
                return v.container(_CONTAINERS[tag], *[self.values(one, path, me) for one in parts])
        tag, operand, *rest = term
        first = self.values(operand, path, me)
        match tag, *rest:
            case (t.FIRST, fallback):
                if any(one.kind != v.OUTSIDE for one in first) and first[0].parts != ((),):
                    return first
                return self.values(fallback, path, me) or first
            case (t.TYPED,):
                return self._instances(first, me)
            case (t.TYPE_OF,):
                return v.convert(first, v.INSTANCE, v.CLASS)
            case (t.TYPE_UNION, right):
                both = first + self.values(right, path, me)
                if all(one.kind in (v.CLASS, v.ALIAS, v.OUTSIDE) for one in both):
                    return v.container(v.ALIAS, self._instances(both, me))
                return v.merge([self._special(one, "__or__") for one in first])
            case (t.SUPER, receiver):
                receivers = self.values(receiver, path, me)
                bound = next((one for one in receivers if one.kind in (v.CLASS, v.INSTANCE)), None)
                classes = (one for one in first if one.kind == v.CLASS)
                return tuple(Value(v.SUPER, one.path, one.name, bound) for one in classes)
            case (t.ELEMENT, *position):
                return v.merge([self._element(one, *position) for one in first])
            case (t.ENTERED, method):
                return v.merge([self._entered(one, method) for one in first])
        return v.merge([self._item(one, term, path, me) for one in first])

    def attribute(self, owner: Value, name: str) -> Values:
        if owner.kind in (v.INSTANCE, v.CLASS):
            return self.in_class(owner, name)
        if owner.kind == v.MODULE:
            return self.in_module(owner.module, name)
        if owner.kind == v.OUTSIDE:
            return v.outside(f"{owner.name}.{name}") if 0 < len(owner.name) < 100 else v.PLAIN
        if owner.kind == v.SUPER:
            after = Value(v.CLASS, owner.path, owner.name)
            return self.in_class(owner.receiver or after, name, after)
        match owner.kind, name, owner.parts:
            case (v.MAPPING, "get" | "pop" | "setdefault", (_, held)):
                returned = held
            case (v.MAPPING, "values", (_, held)):
                returned = v.container(v.SEQUENCE, held)
            case (v.MAPPING, "items", parts):
                returned = v.container(v.SEQUENCE, (Value(v.TUPLE, parts=parts),))
            case (v.SEQUENCE, "pop" | "popleft", (held,)):
                returned = held
            case (v.SEQUENCE | v.MAPPING | v.TUPLE, "copy", _):
                returned = (owner,)
            case _:
                return v.PLAIN if owner.kind in (v.SEQUENCE, v.MAPPING, v.TUPLE) else ()
        return (Value(v.RETURNS, parts=(returned,)),)

    def _result(self, callee: Value) -> Values:
        if callee.kind == v.CLASS:
            return (Value(v.INSTANCE, callee.path, callee.name),)
        if callee.kind == v.FUNCTION:
            return self._once(self._returned, callee.path, callee.name, callee.receiver)
        if callee.kind == v.RETURNS:
            return v.merge(callee.parts)
        return v.PLAIN if callee.kind == v.OUTSIDE else self._special(callee, "__call__")

    def _returned(self, path: str, symbol: str, me: Value | None) -> Values:
        if me is None and "." in symbol:
            outer = symbol.rpartition(".")[0]
            me = Value(v.INSTANCE, path, outer) if t.BASES + outer in self.surface(path) else None
        for file in filter(None, (path, self.stub(path))):
            if found := self.values(self.surface(file).get(t.RETURNED + symbol), file, me):
                return found
        return ()

    def _special(self, owner: Value, name: str) -> Values:
        """Return what a special method returns. Only an instance has any."""
        members = self.in_class(owner, name) if owner.kind == v.INSTANCE else ()
        return v.merge([self._result(one) for one in members if one.kind == v.FUNCTION])

    def _instances(self, types: Values, me: Value | None) -> Values:
        return v.merge([self._instance(one, me) for one in types])

    def _instance(self, of: Value, me: Value | None) -> Values:
        if of.kind == v.CLASS:
            return self._result(of)
        if of.kind == v.ALIAS:
            return v.merge(of.parts)
        if of.kind == v.TUPLE:  # except (A, B)
            return v.convert(sum(of.parts, ()), v.CLASS, v.INSTANCE)
        if of.kind != v.OUTSIDE or of.name in ("object", "type"):
            return ()
        name = of.name.rpartition(".")[2]
        if of.name.startswith(_TYPING) and name in ("Self", "Any", "Callable", "Final"):
            return (me,) if me and name == "Self" else ()
        return v.PLAIN

    def _element(self, source: Value, position: int | None = None) -> Values:
        match source.kind, source.parts:
            case (v.SEQUENCE | v.MAPPING, (elements, *_)):
                return elements
            case (v.TUPLE, parts):
                return v.merge(parts if position is None else parts[position : position + 1])
        return v.merge(
            self._special(one, "__next__") if one.kind == v.INSTANCE else self._element(one)
            for one in self._special(source, "__iter__")
        )

    def _entered(self, manager: Value, method: str) -> Values:
        if manager.kind == v.SEQUENCE:  # a generator under @contextmanager
            return self._element(manager)
        return v.PLAIN if manager.kind == v.OUTSIDE else self._special(manager, method)

    def _item(self, base: Value, term: tuple[Any, ...], path: str, me: Value | None) -> Values:
        _, _, position, *arguments = term
        if base.kind in (v.CLASS, v.ALIAS):
            return (base,)
        if base.kind == v.INSTANCE:
            return self._special(base, "__getitem__")
        if base.kind == v.MAPPING:
            _, held = base.parts
            return held
        if base.kind != v.OUTSIDE or not base.name:
            return self._element(base, position)
        given = [self._instances(self.values(one, path, me), me) for one in arguments] or [()]
        name = base.name.rpartition(".")[2].lower()
        if name in _WRAPPERS:
            found = v.merge(given)
        elif name in _AWAITED:
            found = given[-1]
        elif name in _SEQUENCES:
            found = v.container(v.SEQUENCE, given[0])
        elif name in _MAPPINGS:
            found = v.container(v.MAPPING, given[0], given[-1])
        elif name == "tuple":
            found = v.container(v.TUPLE, *given)
        elif name == "type":
            found = v.convert(given[0], v.INSTANCE, v.CLASS)
        elif name == "callable":
            found = ()
        else:
            return (base,)
        return (Value(v.ALIAS, parts=(found,)),)
