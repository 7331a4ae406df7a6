"""Look names up in modules and classes."""

import builtins
from collections import Counter
from functools import cache

from workbench.source.languages.base import Project
from workbench.source.languages.python import terms as t
from workbench.source.languages.python import values as v
from workbench.source.languages.python.memo import Memo
from workbench.source.languages.python.modules import Module, Modules
from workbench.source.languages.python.terms import Term
from workbench.source.languages.python.values import Value, Values

_UNKNOWN_BASE = Value(v.ALIAS)
_EMPTY_BASES = {"object", "Generic", "Protocol", "ABC"}
_PROPERTIES = ("property", "Property", "DynamicClassAttribute")


class Members(Memo):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self.modules = Modules(project)
        self._project = project
        self.surface = cache(lambda path: project.surface(path) or {})

    def named(self, term: Term, path: str, me: Value | None = None) -> Values:
        """Return what a term names. `me` is the instance that the code around it runs on."""
        raise NotImplementedError

    def values(self, term: Term, path: str, me: Value | None = None) -> Values:
        """Return the same, with variables and properties replaced by what they hold."""
        raise NotImplementedError

    def stub(self, path: str) -> str | None:
        return path + "i" if path + "i" in self._project.files else None

    def module(self, path: str, level: int, dotted: str) -> Values:
        module, rest = self.modules.find(path, level, dotted)
        if module and not rest:
            return v.of_module(module)
        return () if level or (module and module.file) else v.outside(dotted)

    def global_name(self, path: str, name: str) -> Values:
        found = self._once(self._bound, path, name)
        if found or name in self.surface(path):
            return found
        is_builtin = hasattr(builtins, name) and name != "_"
        return v.outside(name) if is_builtin else self._from_outside_star(path, name)

    def _from_outside_star(self, path: str, name: str) -> Values:
        """Look up a name that only a star import from outside the project can have bound."""
        for level, dotted in self.surface(path).get(t.STARS, ()):
            if v.outside(dotted) == self.module(path, level, dotted):
                return v.outside(f"{dotted}.{name}")
        return ()

    def _bound(self, path: str, name: str) -> Values:
        surface = self.surface(path)
        if name in surface:
            return self.named(surface[name], path)
        return self.starred(path, name, 0)

    def starred(self, path: str, name: str, start: int) -> Values:
        for level, dotted in reversed(self.surface(path).get(t.STARS, ())[start:]):
            module, rest = self.modules.find(path, level, dotted)
            if not module or rest or not module.file:
                continue
            listed = self._once(self._exports, module.file, name)
            if listed == (True,):
                found = self.in_module(module, name)
            elif listed or name.startswith("_"):
                continue
            else:
                found = self._once(self._bound, module.file, name)
            if found:
                return found
        return ()

    def _exports(self, path: str, name: str) -> tuple[bool, ...]:
        """Whether a module's __all__ has a name; empty where it has none, or it cannot be told."""
        if not (exports := self.surface(path).get(t.EXPORTS)):
            return ()
        names, others, complete = exports
        if name in names:
            return (True,)
        for other in others:
            files = [one.path for one in self.values(other, path) if one.kind == v.MODULE]
            listed = self._once(self._exports, files[0], name) if files and files[0] else ()
            if listed == (True,):
                return listed
            complete = complete and bool(listed)
        return (False,) if complete else ()

    def in_module(self, module: Module, name: str) -> Values:
        return self._once(self._in_module, module, name)

    def _in_module(self, module: Module, name: str) -> Values:
        file, child = module.file, self.modules.child(module, name)
        if file and (found := self._once(self._bound, file, name)):
            return found
        if child:
            return v.of_module(child)
        if not file:
            return ()
        if (stub := self.stub(file)) and (found := self._once(self._bound, stub, name)):
            return found
        return self._from_outside_star(file, name)

    def imported(self, path: str, level: int, dotted: str, name: str) -> Values:
        for value in self.module(path, level, dotted):
            if value.kind == v.OUTSIDE:
                return v.outside(f"{dotted}.{name}")
            module = value.module
            # A package that imports from itself means its submodule.
            if module.file == path and (child := self.modules.child(module, name)):
                return v.of_module(child)
            found = self.in_module(module, name)
            return found if found or level or module.file else v.outside(f"{dotted}.{name}")
        return ()

    def is_open(self, path: str) -> bool:
        """Whether a module may have names that its source does not show."""
        todo, seen = [path], {path}
        for one in todo:
            surface = self.surface(one)
            if (not surface and self._project.surface(one) is None) or t.OPEN in surface:
                return True
            for level, dotted in surface.get(t.STARS, ()):
                module, rest = self.modules.find(one, level, dotted)
                if not module or rest:
                    return True
                if module.file and module.file not in seen:
                    seen.add(module.file)
                    todo.append(module.file)
        return False

    def mro(self, owner: Value) -> Values:
        """Return the method resolution order of a class, or of an instance's class."""
        return self._once(self._linearize, owner.path, owner.name)

    def _linearize(self, path: str, symbol: str) -> Values:
        """Merge the orders of a class's bases, by C3."""
        lines = []
        for term in self.surface(path).get(t.BASES + symbol, ()):
            found = self.values(term, path)
            if base := next((one for one in found if one.kind == v.CLASS), None):
                lines.append(self.mro(base))
            elif not found or found[0].kind != v.OUTSIDE:
                lines.append((_UNKNOWN_BASE,))
            elif found[0].name.rpartition(".")[2] not in _EMPTY_BASES:
                lines.append(found[:1])
        own = Value(v.CLASS, path, symbol)
        lines = [line for line in lines if line and own not in line]
        if len(lines) == 1:
            return (own, *lines[0])
        stacks = [list(reversed(line)) for line in (*lines, [line[0] for line in lines]) if line]
        waiting = Counter(one for stack in stacks for one in stack[:-1])
        order = {own: None}
        while stacks:
            head = next((stack[-1] for stack in stacks if not waiting[stack[-1]]), stacks[0][-1])
            order[head] = None
            for stack in stacks:
                if stack[-1] == head:
                    stack.pop()
                    if stack:
                        waiting[stack[-1]] -= 1
            stacks = [stack for stack in stacks if stack]
        return tuple(order)

    def in_class(self, owner: Value, name: str, after: Value | None = None) -> Values:
        """Look up an attribute of a class or an instance. For super(), start behind `after`."""
        return self._once(self._in_class, owner.path, owner.name, name, after)

    def _in_class(self, path: str, symbol: str, name: str, after: Value | None) -> Values:
        order = self._once(self._linearize, path, symbol)
        if after:
            if after not in order:
                order = self.mro(after)
            order = order[order.index(after) + 1 :] if order else ()
        me, outside = Value(v.INSTANCE, path, symbol), False
        field: Values = ()
        for one in order:
            if one.kind != v.CLASS:
                builtin = getattr(builtins, one.name, None)
                if name == "__init__" or (builtin and hasattr(builtin, name)):
                    return field or (v.PLAIN if one.kind == v.OUTSIDE else ())
                outside = outside or (one.kind == v.OUTSIDE and not builtin)
                continue
            surface, key = self.surface(one.path), f"{one.name}.{name}"
            if not after and t.FIELD + key in surface and not any(it.term for it in field):
                field = (Value(v.VARIABLE, one.path, receiver=me, term=surface[t.FIELD + key]),)
            if key in surface:
                found = tuple(self._bind(it, me) for it in self.named(surface[key], one.path, me))
                return found if any(it.kind != v.VARIABLE for it in found) else field + found
        known = _UNKNOWN_BASE not in order
        return field or (v.PLAIN if outside or (known and hasattr(type, name)) else ())

    def _bind(self, member: Value, me: Value) -> Value:
        """Turn a function of a class into a method or a property of an instance."""
        if member.kind != v.FUNCTION:
            return member
        is_property = self._once(self._property_decorator, member.path, member.name)
        return Value(v.PROPERTY if is_property else v.FUNCTION, member.path, member.name, me)

    def _property_decorator(self, path: str, symbol: str) -> Values:
        """Return the decorator that makes a function a property, if it has one."""
        terms = self.surface(path).get(t.DECORATORS + symbol, ())
        for one in [one for term in terms for one in self.values(term, path)]:
            if one.kind == v.CLASS:
                names = [base.name for base in self.mro(one)]
                if any(name.endswith(_PROPERTIES) for name in names) or (
                    self.defines(one, "__get__")
                    and not self.defines(one, "__call__")
                    and {"classmethod", "staticmethod"}.isdisjoint(names)
                ):
                    return (one,)
            elif one.kind in (v.OUTSIDE, v.FUNCTION) and one.name.endswith(_PROPERTIES):
                return (one,)
        return ()

    def is_instance(self, instance: Value, path: str, symbol: str) -> bool:
        is_exact = instance.name == symbol and instance.path == path
        return is_exact or Value(v.CLASS, path, symbol) in self.mro(instance)

    def defines(self, owner: Value, name: str) -> bool:
        classes = (one for one in self.mro(owner) if one.kind == v.CLASS)
        return any(f"{one.name}.{name}" in self.surface(one.path) for one in classes)
