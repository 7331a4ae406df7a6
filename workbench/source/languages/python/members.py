"""Look names up in modules and classes.

The answers are values: tuples that start with one of the tags below.
"""

import builtins
from collections import Counter
from typing import Any

from workbench.source.languages.base import Project
from workbench.source.languages.python import terms as t
from workbench.source.languages.python.memo import Memo
from workbench.source.languages.python.modules import Module, Modules
from workbench.source.languages.python.terms import Term

Value = tuple[Any, ...]
Values = tuple[Value, ...]

CLASS = 0  # path, symbol
FUNCTION = 1  # path, symbol, the instance that it is bound to or None
PROPERTY = 2  # the same
SLOT = 3  # path, symbol or None, term, instance or None: a variable, not yet looked into
INSTANCE = 4  # path, symbol
MODULE = 5  # Module
OUTSIDE = 6  # dotted name, or ""
SUPER = 7  # class, instance
SEQUENCE = 8  # values
MAPPING = 9  # values of the keys, values
TUPLE = 10  # values, values...
ALIAS = 11  # the values that a type stands for
RETURNS = 12  # values: a method of a builtin container

PLAIN: Values = ((OUTSIDE, ""),)
_EMPTY_BASES = {"object", "Generic", "Protocol", "ABC"}
_PROPERTIES = ("property", "Property", "DynamicClassAttribute")


class Members(Memo):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self.modules = Modules(project)
        self._project = project
        self._surfaces: dict[str, dict[str, Any]] = {}

    def named(self, term: Term, path: str, me: Value | None = None) -> Values:
        """What a term names. `me` is the instance on which the code around it was reached."""
        raise NotImplementedError

    def values(self, term: Term, path: str, me: Value | None = None) -> Values:
        """The same, with variables and properties replaced by what they hold."""
        raise NotImplementedError

    def surface(self, path: str) -> dict[str, Any]:
        found = self._surfaces.get(path)
        if found is None:
            found = self._surfaces[path] = self._project.surface(path) or {}
        return found

    def stub(self, path: str) -> str | None:
        return path + "i" if path + "i" in self._project.files else None

    def module(self, path: str, level: int, dotted: str) -> Values:
        module, rest = self.modules.find(path, level, dotted)
        if module and not rest:
            return ((MODULE, module),)
        return () if level or (module and module.file) else ((OUTSIDE, dotted),)

    def global_name(self, path: str, name: str) -> Values:
        if found := self._once(self._bound, path, name):
            return found
        if name in self.surface(path):
            return ()
        return (
            ((OUTSIDE, name),)
            if hasattr(builtins, name) and name != "_"
            else self._foreign(path, name)
        )

    def _foreign(self, path: str, name: str) -> Values:
        """A name that only a star import from outside the project can have bound."""
        for level, dotted in self.surface(path).get(t.STARS, ()):
            for module in self.module(path, level, dotted):
                if module[0] == OUTSIDE:
                    return ((OUTSIDE, f"{dotted}.{name}"),)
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
            listed = self._once(self._lists, module.file, name)
            if listed == (True,):
                found = self.in_module(module, name)
            elif listed or name.startswith("_"):
                continue
            else:
                found = self._once(self._bound, module.file, name)
            if found:
                return found
        return ()

    def _lists(self, path: str, name: str) -> tuple[bool, ...]:
        """Whether a module's __all__ has a name; empty where it has none, or it cannot be told."""
        if not (exports := self.surface(path).get(t.EXPORTS)):
            return ()
        names, others, complete = exports
        if name in names:
            return (True,)
        for other in others:
            files = [one[1].file for one in self.values(other, path) if one[0] == MODULE]
            listed = self._once(self._lists, files[0], name) if files and files[0] else ()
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
            return ((MODULE, child),)
        if not file:
            return ()
        if (stub := self.stub(file)) and (found := self._once(self._bound, stub, name)):
            return found
        return self._foreign(file, name)

    def imported(self, path: str, level: int, dotted: str, name: str) -> Values:
        for value in self.module(path, level, dotted):
            if value[0] == OUTSIDE:
                return ((OUTSIDE, f"{dotted}.{name}"),)
            module = value[1]
            # A package that imports from itself means its submodule.
            if module.file == path and (child := self.modules.child(module, name)):
                return ((MODULE, child),)
            found = self.in_module(module, name)
            return found if found or level or module.file else ((OUTSIDE, f"{dotted}.{name}"),)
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

    def _order(self, path: str, symbol: str) -> Values:
        """The method resolution order, by C3."""
        lines = []
        for term in self.surface(path).get(t.BASES + symbol, ()):
            found = self.values(term, path)
            base = next((one for one in found if one[0] == CLASS), None)
            if base:
                lines.append(self._once(self._order, base[1], base[2]))
            elif found and found[0][0] == OUTSIDE:
                if found[0][1].rpartition(".")[2] not in _EMPTY_BASES:
                    lines.append(found[:1])
            else:
                lines.append(((ALIAS, ()),))  # a base of which nothing is known
        own = (CLASS, path, symbol)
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
        """An attribute of a class or an instance; `after` is the class that super() starts behind."""
        return self._once(self._in_class, owner[1], owner[2], name, after)

    def _in_class(self, path: str, symbol: str, name: str, after: Value | None) -> Values:
        order = self._once(self._order, path, symbol)
        if after:
            if after not in order:
                order = self._once(self._order, after[1], after[2])
            order = order[order.index(after) + 1 :] if order else ()
        me, outside = (INSTANCE, path, symbol), False
        field: Values = ()
        for one in order:
            if one[0] != CLASS:
                builtin = getattr(builtins, one[1], None) if one[0] == OUTSIDE else None
                if name == "__init__" or (builtin and hasattr(builtin, name)):
                    return field or (PLAIN if one[0] == OUTSIDE else ())
                outside = outside or (one[0] == OUTSIDE and not builtin)
                continue
            surface, entry = self.surface(one[1]), f"{one[2]}.{name}"
            if not after and t.FIELD + entry in surface and not (field and field[0][3]):
                field = ((SLOT, one[1], None, surface[t.FIELD + entry], me),)
            if entry in surface:
                found = tuple(self._attach(it, me) for it in self.named(surface[entry], one[1], me))
                return found if any(it[0] != SLOT for it in found) else field + found
        known = all(one[0] != ALIAS for one in order)
        return field or (PLAIN if outside or (known and hasattr(type, name)) else ())

    def _attach(self, value: Value, me: Value) -> Value:
        if value[0] != FUNCTION:
            return value
        tag = PROPERTY if self._once(self._is_property, value[1], value[2]) else FUNCTION
        return (tag, value[1], value[2], me)

    def decorators(self, path: str, symbol: str) -> Values:
        terms = self.surface(path).get(t.SIGNATURE + symbol, ((),))[0]
        return tuple(one for term in terms for one in self.values(term, path))

    def _is_property(self, path: str, symbol: str) -> tuple[bool, ...]:
        for one in self.decorators(path, symbol):
            if one[0] == OUTSIDE:
                found = one[1].endswith(_PROPERTIES)
            elif one[0] == CLASS:
                order = self._once(self._order, one[1], one[2])
                found = any(
                    base[0] != ALIAS and base[-1].endswith(_PROPERTIES) for base in order
                ) or (
                    self.defines(one, "__get__")
                    and not self.defines(one, "__call__")
                    and not any(base[-1] in ("classmethod", "staticmethod") for base in order)
                )
            else:
                found = one[0] == FUNCTION and one[2].endswith(_PROPERTIES)
            if found:
                return (True,)
        return ()

    def is_a(self, instance: Value, path: str, symbol: str) -> bool:
        if instance[2] == symbol and instance[1] == path:
            return True
        return (CLASS, path, symbol) in self._once(self._order, instance[1], instance[2])

    def defines(self, owner: Value, name: str) -> bool:
        order = self._once(self._order, owner[1], owner[2])
        return any(one[0] == CLASS and f"{one[2]}.{name}" in self.surface(one[1]) for one in order)
