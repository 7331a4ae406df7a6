"""Record the steps of expressions, and the files that they load."""

import re
from abc import abstractmethod

from tree_sitter import Node

from plans.text import clip_line
from workbench.source.languages.base import CALLS, REFERENCES
from workbench.source.languages.php import conventions
from workbench.source.languages.php import shapes as s
from workbench.source.languages.php.docblock import NOT_CLASSES
from workbench.source.languages.php.flow import NAMES, Flow
from workbench.source.languages.php.formulas import STRINGS, arguments, formula, literal, parts
from workbench.source.languages.php.scopes import RELATIVE, Scope
from workbench.source.languages.php.shapes import Formula, Types
from workbench.source.languages.tree import line, text

_MEMBER_CALLS = ("member_call_expression", "nullsafe_member_call_expression")
_PROPERTIES = ("member_access_expression", "scoped_property_access_expression")
_CONSTRUCTS = frozenset({"isset", "empty", "unset", "die", "exit", "eval"})
_FILE_TESTS = ("file_exists", "is_file", "is_readable", "stream_resolve_include_path")
_FULL_NAME = re.compile(r"[\w\\]+")
# The position of the callable among the arguments of PHP's own functions, and of WordPress's hooks.
_TAKES_CALLABLE = {
    **dict.fromkeys(("array_map", "call_user_func", "call_user_func_array", "ob_start"), 0),
    **dict.fromkeys(("register_shutdown_function", "spl_autoload_register"), 0),
    **dict.fromkeys(("set_error_handler", "set_exception_handler", "forward_static_call"), 0),
    **dict.fromkeys(("array_filter", "array_reduce", "array_walk", "array_walk_recursive"), 1),
    **dict.fromkeys(("usort", "uasort", "uksort", "preg_replace_callback"), 1),
    **dict.fromkeys(("add_action", "add_filter"), 1),
}


def _excerpt(node: Node | None) -> str:
    return clip_line(text(node)[:200], 80)


class Expressions(Flow):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.loads: list[tuple[str, object, str | None, int, bool]] = []
        self.tested_paths: set[Formula] = set()
        self._follows_strings = any(word in source for word in ("include", "require", "define"))

    @abstractmethod
    def anonymous_class(self, node: Node, scope: Scope) -> int:
        """Declare the class, and give the step of an instance."""

    @abstractmethod
    def declare_by_call(self, function: str, call: Node, scope: Scope) -> None:
        """Declare what a call of `define` or `class_alias` does."""

    def refer(self, node: Node, scope: Scope, predicate: str, kind: str) -> int:
        """Record a reference to a class, named or computed, and return its step."""
        if node.type not in NAMES and node.type != "relative_scope":
            return self.visit(node, scope)
        written = text(node)
        name = scope.qualify(written)
        if not name:
            return s.UNKNOWN
        if scope.owner and written.lower() in RELATIVE:
            if predicate == REFERENCES:
                return self.typed((name,), scope)
            name = scope.owner.name if name == s.STATIC else name
        return self.add(s.CLASS, scope.symbol, line(node), name, predicate, kind)

    def declared(self, node: Node | None, scope: Scope) -> Types:
        found, todo = [], [node] if node else []
        while todo:
            part = todo.pop()
            if part.type not in NAMES:
                todo += reversed(part.named_children)
            elif (written := text(part)).lower() not in NOT_CLASSES:
                self.refer(part, scope, REFERENCES, "type")
                found.append(scope.qualify(written))
        return tuple(filter(None, found))

    def assign(self, target: Node, value: int, scope: Scope) -> None:
        kind = target.type
        if kind == "variable_name":
            name = text(target)
            scope.variables[name] = scope.var_tags.get(name, scope.var_tags.get("", value))
            scope.variables.pop(name[1:], None)
        elif kind in ("by_ref", "list_literal"):
            item = value if kind == "by_ref" else s.UNKNOWN
            todo = parts(target)
            while todo:
                part = todo.pop()
                if part.type in ("by_ref", "list_literal"):
                    todo += parts(part)
                else:
                    self.assign(part, item, scope)
        elif kind == "subscript_expression" and (inner := parts(target)):
            held, *_ = [self.visit(part, scope) for part in inner]
            if value != s.UNKNOWN and inner[0].type == "variable_name":
                scope.variables[text(inner[0])] = self.either((held, self.add(s.ARRAY, value)))
            elif value != s.UNKNOWN and inner[0].type in _PROPERTIES:
                self._store(inner[0], self.add(s.ARRAY, value), scope)
        elif kind not in _PROPERTIES or not self._store(target, value, scope):
            self.visit(target, scope)

    def _store(self, target: Node, value: int, scope: Scope) -> bool:
        """Note a value given to a property of the class being read."""
        holder, name = text(target.child(0)), target.child_by_field_name("name")
        expected = "name" if holder == "$this" else "variable_name"
        if not (scope.owner and holder in ("$this", "self", "static") and name):
            return False
        if name.type != expected:
            return False
        scope.variables.pop(text(target), None)
        if (value := scope.var_tags.get("", value)) != s.UNKNOWN:
            scope.owner.assigned.setdefault("$" + text(name).lstrip("$"), []).append(value)
        return True

    def on_assignment_expression(self, node: Node, scope: Scope) -> int:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if not left or not right:
            return s.UNKNOWN
        is_text = self._follows_strings and left.type == "variable_name"
        path = formula(right, scope.names, scope.variables) if is_text else ()
        value = self.visit(right, scope)
        self.assign(left, value, scope)
        if path:
            scope.variables[text(left)[1:]] = path
        return value

    on_reference_assignment_expression = on_assignment_expression

    def on_augmented_assignment_expression(self, node: Node, scope: Scope) -> int:
        left = node.child_by_field_name("left")
        values = self.visit(left, scope), self.visit(node.child_by_field_name("right"), scope)
        fills = text(node.child_by_field_name("operator")) == "??="
        value = self.either(values) if fills else s.UNKNOWN
        if left and left.type == "variable_name":
            self.assign(left, value, scope)
        elif left and left.type in _PROPERTIES:
            self._store(left, value, scope)
        return value

    def on_static_variable_declaration(self, node: Node, scope: Scope) -> None:
        value = self.visit(node.child_by_field_name("value"), scope)
        if name := node.child_by_field_name("name"):
            self.assign(name, value, scope)

    def on_variable_name(self, node: Node, scope: Scope) -> int:
        value: int = scope.variables.get(text(node), s.UNKNOWN)
        return value

    def on_name(self, node: Node, scope: Scope) -> None:
        self.add(s.CONSTANT, scope.symbol, line(node), scope.names.of_value(s.CONSTANT, text(node)))

    on_qualified_name = on_relative_name = on_name

    def on_dynamic_variable_name(self, node: Node, scope: Scope) -> None:
        for child in node.named_children:
            if child.type != "name":  # "${name}" is a variable
                self.visit(child, scope)

    def on_parenthesized_expression(self, node: Node, scope: Scope) -> int:
        value = s.UNKNOWN
        for child in parts(node):
            value = self.visit(child, scope)
        return value

    on_clone_expression = on_error_suppression_expression = on_parenthesized_expression

    def on_binary_expression(self, node: Node, scope: Scope) -> int:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        operator = text(node.child_by_field_name("operator")).lower()
        first = self.visit(left, scope)
        if operator == "instanceof" and right:
            self.refer(right, scope, REFERENCES, "instanceof")
        elif operator in ("&&", "and", "||", "or"):
            _, after = self.branch(left, operator in ("&&", "and"), right, scope)
            self.merge(scope, [after, scope.variables])
        elif operator == "??":
            return self.either((first, self.visit(right, scope)))
        else:
            self.visit(right, scope)
        return s.UNKNOWN

    def on_subscript_expression(self, node: Node, scope: Scope) -> int:
        values = [self.visit(child, scope) for child in parts(node)]
        return self.derived(s.ITEM, values[0]) if values else s.UNKNOWN

    def on_array_creation_expression(self, node: Node, scope: Scope) -> int:
        elements = [inner for element in parts(node) if (inner := parts(element))]
        values = []
        for *keys, element in elements:
            for key in keys:
                self.visit(key, scope)
            values.append(self.visit(element, scope))
        match elements:
            case [[holder], [named]] if (method := literal(named) or "").isidentifier():
                self._callable(literal(holder), values[0], method, node, scope)
                return s.UNKNOWN
        return self.derived(s.ARRAY, self.either(values))

    def _callable(
        self, owner: str | None, receiver: int, method: str, at: Node, scope: Scope
    ) -> None:
        if owner and _FULL_NAME.fullmatch(owner):
            name = scope.qualify(owner) if owner in RELATIVE else owner.lstrip("\\")
            receiver = self.typed((name,), scope)
        elif scope.owner and receiver == s.UNKNOWN and text(at.named_child(0)) == "__CLASS__":
            receiver = scope.owner.this
        if receiver != s.UNKNOWN:
            self.add(s.METHOD, scope.symbol, line(at), receiver, method, s.STRING, s.UNKNOWN, False)

    def on_member_access_expression(self, node: Node, scope: Scope) -> int:
        receiver = self.visit(node.child_by_field_name("object"), scope)
        name = node.child_by_field_name("name")
        if not name or name.type != "name":
            self.visit(name, scope)
            return s.UNKNOWN
        if scope.owner and receiver == scope.owner.this:
            narrowed: int | None = scope.variables.get(f"$this->{text(name)}")
            if narrowed is not None:
                return narrowed
        return self.derived(s.FIELD, receiver, f"${text(name)}")

    on_nullsafe_member_access_expression = on_member_access_expression

    def on_class_constant_access_expression(self, node: Node, scope: Scope) -> int:
        inner = parts(node)
        if len(inner) < 2:
            return s.UNKNOWN
        holder, name = self.refer(inner[0], scope, REFERENCES, "static"), text(inner[-1])
        return holder if name.lower() == "class" else self.derived(s.FIELD, holder, name)

    on_scoped_property_access_expression = on_class_constant_access_expression

    def on_attribute(self, node: Node, scope: Scope) -> None:
        if inner := parts(node):
            self.refer(inner[0], scope, REFERENCES, "attribute")
        self._arguments(node.child_by_field_name("parameters"), scope)

    def on_object_creation_expression(self, node: Node, scope: Scope) -> int:
        if not (inner := parts(node)):
            return s.UNKNOWN
        made, *rest = inner
        if made.type == "anonymous_class":
            return self.anonymous_class(made, scope)
        for listed in rest:
            self._arguments(listed, scope)
            if text(made).rpartition("\\")[2] == "Content":
                self._mail_views(listed, scope)
        if made.type not in NAMES:
            self.add(s.DYNAMIC, line(made), f"new {_excerpt(made)}")
        return self.refer(made, scope, CALLS, "new")

    def _mail_views(self, listed: Node, scope: Scope) -> None:
        """Note the views of a Laravel mail: `new Content(view: 'mail.paid')`."""
        for argument in parts(listed):
            is_view = text(argument.child_by_field_name("name")) in (
                "view",
                "markdown",
                "text",
                "html",
            )
            if is_view and (name := literal(parts(argument)[-1])):
                self.loads.append((conventions.VIEW, name, scope.symbol, line(argument), False))

    def on_arguments(self, node: Node, scope: Scope) -> None:
        self._arguments(node, scope)

    def _arguments(self, listed: Node | None, scope: Scope) -> tuple[str, int]:
        """Read arguments. Return the kind of call, and the step of a leading `X::class`."""
        named = s.UNKNOWN
        for at, argument in enumerate(listed.named_children if listed else ()):
            kind = argument.type
            if kind == "variadic_placeholder":
                return s.CALLABLE, s.UNKNOWN
            inner = argument.named_children if kind == "argument" else [argument]
            if len(inner) > 1 and argument.child_by_field_name("name"):
                del inner[0]
            for part in inner:
                value = self.visit(part, scope)
                if (
                    not at
                    and value != s.UNKNOWN
                    and part.type == "class_constant_access_expression"
                ):
                    named = value
        return s.CALL, named

    def _method(self, call: Node, receiver: int, certain: bool, scope: Scope) -> int:
        name = call.child_by_field_name("name")
        kind, named = self._arguments(call.child_by_field_name("arguments"), scope)
        if not name or name.type != "name":
            self.visit(name, scope)
            self.add(s.DYNAMIC, line(name or call), _excerpt(name))
            return s.UNKNOWN
        method = text(name)
        if method.lower() in conventions.METHODS:
            self._convention(method.lower(), call, scope)
        return self.add(s.METHOD, scope.symbol, line(name), receiver, method, kind, named, certain)

    def on_member_call_expression(self, node: Node, scope: Scope) -> int:
        chain, start = [node], node.child_by_field_name("object")
        while start and start.type in _MEMBER_CALLS:  # builders chain hundreds of calls
            chain.append(start)
            start = start.child_by_field_name("object")
        value = self.visit(start, scope)
        certain = start is not None and start.type == "variable_name" and text(start) == "$this"
        for call in reversed(chain):
            value, certain = self._method(call, value, certain, scope), False
        return value

    on_nullsafe_member_call_expression = on_member_call_expression

    def on_scoped_call_expression(self, node: Node, scope: Scope) -> int:
        holder = node.child_by_field_name("scope")
        if not holder:
            return s.UNKNOWN
        receiver = self.refer(holder, scope, REFERENCES, "static")
        return self._method(node, receiver, holder.type in (*NAMES, "relative_scope"), scope)

    def on_function_call_expression(self, node: Node, scope: Scope) -> int:
        function = node.child_by_field_name("function")
        kind, named = self._arguments(node.child_by_field_name("arguments"), scope)
        if not function or function.type not in NAMES:
            if (value := self.visit(function, scope)) != s.UNKNOWN:
                return self.add(
                    s.METHOD, scope.symbol, line(node), value, "__invoke", kind, named, False
                )
            self.add(s.DYNAMIC, line(node), _excerpt(function))
            return s.UNKNOWN
        written = text(function)
        if written.lower() in _CONSTRUCTS:
            return s.UNKNOWN
        names = scope.names.of_value(s.FUNCTION, written)
        self._special(names[-1].lower(), node, scope)
        return self.add(s.FUNCTION, scope.symbol, line(node), names, kind, named)

    def _special(self, function: str, call: Node, scope: Scope) -> None:
        """Handle the functions whose arguments declare, load, test or call something."""
        if function in ("define", "class_alias"):
            self.declare_by_call(function, call, scope)
        elif function in conventions.FUNCTIONS:
            self._convention(function, call, scope)
        elif function == "assert" and (given := arguments(call)):
            self.assume(given[0], True, scope)
        elif function in _FILE_TESTS and (given := arguments(call)):
            self.tested_paths.add(formula(given[0], scope.names, scope.variables))
        elif function in _TAKES_CALLABLE:
            at, given = _TAKES_CALLABLE[function], arguments(call)
            written = literal(given[at]) if at < len(given) else None
            owner, _, name = (written or "").rpartition("::")
            if owner:
                self._callable(owner, s.UNKNOWN, name, given[at], scope)
            elif _FULL_NAME.fullmatch(name):
                names = (name.lstrip("\\"),)
                self.add(s.FUNCTION, scope.symbol, line(given[at]), names, s.STRING, s.UNKNOWN)

    def _convention(self, called: str, call: Node, scope: Scope) -> None:
        given = arguments(call)
        is_method = call.type != "function_call_expression"
        if given and (given[0].type in STRINGS or called == conventions.VIEW):
            holder = text(call.child_by_field_name("scope")) if is_method else None
            if load := conventions.recognise(called, holder, [literal(one) for one in given]):
                self.loads.append((*load, scope.symbol, line(given[0]), False))

    def on_include_expression(self, node: Node, scope: Scope) -> None:
        if not (inner := parts(node)):
            return
        before = len(self.loads)
        path = formula(inner[0], scope.names, scope.variables)
        self.visit(inner[0], scope)
        if path:
            optional = bool(node.parent and node.parent.type == "error_suppression_expression")
            self.loads.append((node.type[:7], path, scope.symbol, line(node), optional))
        elif len(self.loads) == before:  # else it is `include template('name')`
            self.add(s.DYNAMIC, line(node), _excerpt(node))

    on_include_once_expression = on_include_expression
    on_require_expression = on_require_once_expression = on_include_expression
