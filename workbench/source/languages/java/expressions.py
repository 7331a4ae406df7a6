"""Expressions, turned into steps."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from tree_sitter import Node

from workbench.source.languages.java import shapes as s
from workbench.source.languages.java.shapes import Target, Written
from workbench.source.languages.java.writer import (
    PRIMITIVE_NODES,
    Visit,
    Void,
    Writer,
    dotted,
    with_dimensions,
)
from workbench.source.languages.tree import line, parts, text

_LITERALS = {
    "string_literal": s.SLOT["java.lang.String"],
    "character_literal": s.SLOT["char"],
    "null_literal": s.SLOT["null"],
    **dict.fromkeys(("true", "false"), s.SLOT["boolean"]),
    **dict.fromkeys(("line_comment", "block_comment"), s.UNKNOWN),
    **dict.fromkeys(("break_statement", "continue_statement"), s.UNKNOWN),
}
_TYPES = (
    *PRIMITIVE_NODES,
    *("type_identifier", "scoped_type_identifier", "generic_type", "array_type", "annotated_type"),
)
_COMPARISONS = frozenset({"==", "!=", "<", ">", "<=", ">=", "&&", "||"})
# Comparators and collectors get their type arguments from the call that they are passed to.
_TARGET_TYPED = frozenset(
    {"comparing", "comparingInt", "comparingLong", "comparingDouble"}
    | {"toMap", "groupingBy", "partitioningBy", "mapping", "toList", "toSet"}
)


class Expressions(Writer, ABC):
    """A method `on_TYPE` reads nodes of that type; `readers` adds groups and one-line cases."""

    def __init__(self) -> None:
        super().__init__()
        self.returning: Target = None  # where a `return` sends its value
        self.in_lambda = False
        # Each gives a slot or None, at once or at the end of a visit.
        self.readers: dict[str, Callable[[Node], Any]] = {
            **{name[3:]: getattr(self, name) for name in dir(self) if name.startswith("on_")},
            **dict.fromkeys(_TYPES, self.use),
            "decimal_floating_point_literal": self.number,
            **{f"{base}_integer_literal": self.number for base in ("decimal", "hex", "octal")},
            "this": lambda node: self.once(None, s.THIS, None),
            "super": lambda node: self.once(None, s.SUPER, None),
            "class_literal": lambda node: self.add(s.CLASS_OF, self.use(node.named_child(0))),
            "labeled_statement": lambda node: self.each(parts(node)[1:]),
        }

    @abstractmethod
    def anonymous(self, body: Node, base: Written) -> Visit:
        """Read the body of an anonymous class, and give its type."""

    def walk(self, start: Visit | Void) -> None:
        """Drive the visits from a stack of our own, since source may nest to any depth."""
        stack = [start]
        value: Any = None
        while stack:
            try:
                node = stack[-1].send(value)
            except StopIteration as end:
                stack.pop()
                value = end.value or s.UNKNOWN
                continue
            kind = node.type
            if reader := self.readers.get(kind):
                value = reader(node) or s.UNKNOWN
                if type(value) is not int:
                    stack.append(value)
                    value = None
            elif (value := _LITERALS.get(kind)) is None:
                stack.append(self.each(node.named_children))

    def each(self, nodes: list[Node]) -> Visit:
        """Read nodes and return the last known value, which suits parentheses and unary operators."""
        slot = s.UNKNOWN
        for node in nodes:
            slot = (yield node) or slot
        return slot

    def child(self, node: Node, field: str) -> Visit:
        found = node.child_by_field_name(field)
        return (yield found) if found else s.UNKNOWN

    def with_target(self, node: Node | None, target: Target) -> Visit:
        """Read an expression that may take its type from where it goes."""
        if node and node.type == "lambda_expression":
            yield from self.on_lambda_expression(node, target)
        elif node and node.type == "method_reference":
            yield from self.on_method_reference(node, target)
        elif node:
            return (yield node)
        return s.UNKNOWN

    def number(self, node: Node) -> int:
        last = text(node)[-1:].lower()
        if node.type == "decimal_floating_point_literal":
            return s.SLOT["float" if last == "f" else "double"]
        return s.SLOT["long" if last == "l" else "int"]

    def on_identifier(self, node: Node) -> int:
        name = text(node)
        local = self.variables.get(name)
        if local:
            slot, scope = local
            if scope == self.scope:
                return slot
        elif name in self.types and isinstance(self.types[name].full, str):
            return self.typed(self.named(name), node)
        # A field that an inner class inherits hides a captured local, which only the resolver sees.
        return self.once((name, local), s.NAME, name, line(node), local)

    def on_field_access(self, node: Node) -> Visit:
        owner, field = node.child_by_field_name("object"), node.child_by_field_name("field")
        if not owner or not field:
            return s.UNKNOWN
        if field.type == "this":
            return self.add(s.THIS, (yield owner))
        receiver, name = self.through_super(node, (yield owner)), text(field)
        return self.once((receiver, name), s.FIELD, receiver, name, line(field))

    def through_super(self, node: Node, receiver: int) -> int:
        """Return the receiver, allowing for the form `Outer.super.member`."""
        third = node.child(2) if node.child_count > 4 else None
        return self.add(s.SUPER, receiver) if third and third.type == "super" else receiver

    def arguments(self, node: Node, code: int, *operands: Any) -> Visit:
        """Read arguments and add the call's step. Lambdas follow it, as it types their parameters."""
        slots: list[int] = []
        later: list[tuple[int, Node]] = []
        for argument in parts(node.child_by_field_name("arguments")):
            kind = argument.type
            if kind == "lambda_expression":
                slot = s.LAMBDA - len(_lambda_parameters(argument))
            elif kind == "method_reference":
                slot = s.METHOD_VALUE
            elif (
                kind == "method_invocation"
                and text(argument.child_by_field_name("name")) in _TARGET_TYPED
                and argument.descendant_count < 400  # read by recursion, so not when nested deeply
            ):
                slot = s.UNKNOWN
            else:
                slots.append((yield argument))
                continue
            later.append((len(slots), argument))
            slots.append(slot)
        call = self.add(code, tuple(slots), *operands)
        for position, argument in later:
            if slots[position] == s.UNKNOWN:
                value = yield from self.on_method_invocation(argument, (call, position))
                self.add(s.PASSED, (call, position), value)
            else:
                yield from self.with_target(argument, (call, position))
        return self.add(s.RESULT, call) if later else call

    def on_method_invocation(self, node: Node, target: Target = None) -> Visit:
        owner, name = node.child_by_field_name("object"), node.child_by_field_name("name") or node
        if (word := text(name)) in ("this", "super"):  # after other statements of a constructor
            yield from self.child(node, "object")
            slot = self.add(s.THIS if word == "this" else s.SUPER, None)
            return (yield from self.arguments(node, s.NEW, slot, line(node), word))
        receiver = self.through_super(node, (yield owner)) if owner else None
        given = tuple(map(self.use, parts(node.child_by_field_name("type_arguments"))))
        operands = (receiver, text(name), line(name), given, target)
        return (yield from self.arguments(node, s.CALL, *operands))

    def on_object_creation_expression(self, node: Node) -> Visit:
        made, first = node.child_by_field_name("type"), node.child(0)
        written = self.written(made)
        if first and first.is_named:
            written, slot = None, self.add(s.INNER, (yield first), dotted(made))
        else:
            slot = self.typed(written, made or node, "new")
        value = yield from self.arguments(node, s.NEW, slot, line(made or node), "new")
        last = node.child(node.child_count - 1)
        if last and last.type == "class_body":
            return (yield from self.anonymous(last, written))
        return value

    def on_explicit_constructor_invocation(self, node: Node) -> Visit:
        yield from self.child(node, "object")
        slot = yield from self.child(node, "constructor")
        kind = text(node.child_by_field_name("constructor"))
        return (yield from self.arguments(node, s.NEW, slot, line(node), kind))

    def on_lambda_expression(self, node: Node, target: Target = None) -> Void:
        mark, before = len(self.shadowed), (self.returning, self.in_lambda)
        for position, parameter in enumerate(_lambda_parameters(node)):
            name, slot = parameter, s.UNKNOWN
            if parameter.named_child_count:
                slot = yield parameter
                name = parameter.child_by_field_name("name") or parameter
            if slot == s.UNKNOWN:
                self.variable(name, self.add(s.PARAMETER, target, position) if target else slot)
        self.returning, self.in_lambda = target, True
        value = yield from self.child(node, "body")
        if value and target:
            self.add(s.RETURNS, target, value)
        self.returning, self.in_lambda = before
        self.leave(mark)

    def on_method_reference(self, node: Node, target: Target = None) -> Void:
        children = node.children
        self.add(s.METHOD, (yield children[0]), text(children[-1]), line(children[-1]), target)

    def annotations(self, node: Node) -> Void:
        first = node.child(0)
        if first and first.type == "modifiers":
            yield from self.each(first.named_children)

    def on_annotation(self, node: Node) -> Void:
        slot = self.use(node.child_by_field_name("name"), "annotation")
        for argument in parts(node.child_by_field_name("arguments")):
            if key := argument.child_by_field_name("key"):
                self.add(s.METHOD, slot, text(key), line(key), None)
                yield from self.child(argument, "value")
            else:
                yield argument

    on_marker_annotation = on_annotation

    def declared(self, node: Node) -> tuple[Node | None, Written]:
        """Return the name and type of a parameter."""
        if node.type == "spread_parameter":
            children = [child for child in parts(node) if child.type != "modifiers"]
            return children[-1].child_by_field_name("name"), (s.ARRAY, self.written(children[0]))
        written = self.written(node.child_by_field_name("type"))
        dimensions = node.child_by_field_name("dimensions")
        return node.child_by_field_name("name"), with_dimensions(written, dimensions)

    def on_formal_parameter(self, node: Node) -> Visit:
        yield from self.annotations(node)
        name, written = self.declared(node)
        slot = self.typed(written, node)
        self.variable(name, slot)
        return slot

    on_spread_parameter = on_formal_parameter

    def on_instanceof_expression(self, node: Node) -> Visit:
        yield from self.child(node, "left")
        slot = self.use(node.child_by_field_name("right"))
        if name := node.child_by_field_name("name"):
            self.variable(name, slot)
        yield from self.child(node, "pattern")
        return s.SLOT["boolean"]

    def on_assignment_expression(self, node: Node) -> Visit:
        slot = yield from self.child(node, "left")
        yield from self.with_target(node.child_by_field_name("right"), (slot, -1))
        return slot

    def on_cast_expression(self, node: Node) -> Visit:
        slots = [self.use(one) for one in node.children_by_field_name("type")] or [s.UNKNOWN]
        yield from self.with_target(node.child_by_field_name("value"), (slots[0], -1))
        return slots[0]

    def on_ternary_expression(self, node: Node) -> Visit:
        yield from self.child(node, "condition")
        first = yield from self.child(node, "consequence")
        second = yield from self.child(node, "alternative")
        return first if first == second else self.add(s.EITHER, first, second)

    def on_binary_expression(self, node: Node) -> Visit:
        left = yield from self.child(node, "left")
        right = yield from self.child(node, "right")
        operator = node.child_by_field_name("operator")
        if operator and operator.type in _COMPARISONS:
            return s.SLOT["boolean"]
        if (string := s.SLOT["java.lang.String"]) in (left, right):
            return string
        return left if left == right else self.add(s.ARITHMETIC, left, right)

    def on_array_access(self, node: Node) -> Visit:
        array = yield from self.child(node, "array")
        yield from self.child(node, "index")
        return self.once(array, s.ELEMENT, array)

    def on_array_creation_expression(self, node: Node) -> Visit:
        written = self.written(node.child_by_field_name("type"))
        for position, one in enumerate(node.children_by_field_name("dimensions")):
            if one.type == "dimensions":
                written = with_dimensions(written, one)
            else:
                written = (s.ARRAY, written) if position < 12 else None
                yield one
        yield from self.child(node, "value")
        return self.typed(written, node)


def _lambda_parameters(node: Node) -> list[Node]:
    found = node.child_by_field_name("parameters")
    return [found] if found and found.type == "identifier" else parts(found)
