"""Statements, and the variables that they bring into scope."""

from tree_sitter import Node

from workbench.source.languages.java import shapes as s
from workbench.source.languages.java.expressions import Expressions
from workbench.source.languages.java.grammar import UNNAMED
from workbench.source.languages.java.writer import Visit, Void, with_dimensions
from workbench.source.languages.tree import line, parts, text


class Statements(Expressions):
    def on_block(self, node: Node) -> Void:
        mark = len(self.shadowed)
        for child in node.named_children:  # noqa: UP028 (a list cannot be sent values)
            yield child
        self.leave(mark)

    on_constructor_body = on_for_statement = on_catch_clause = on_switch_rule = on_block

    def on_return_statement(self, node: Node) -> Void:
        for child in parts(node):
            value = yield from self.with_target(child, None if self.in_lambda else self.returning)
            if value and self.in_lambda and self.returning:
                self.add(s.RETURNS, self.returning, value)

    def on_local_variable_declaration(self, node: Node) -> Void:
        yield from self.annotations(node)
        written = self.written(node.child_by_field_name("type"))
        for one in node.children_by_field_name("declarator"):
            name = one.child_by_field_name("name")
            slot = self.typed(with_dimensions(written, one.child_by_field_name("dimensions")), one)
            self.variable(name, slot)
            value = yield from self.with_target(one.child_by_field_name("value"), (slot, -1))
            if written is None:
                self.variable(name, value)

    def on_catch_formal_parameter(self, node: Node) -> Void:
        yield from self.annotations(node)
        slots = [self.use(one) for c in parts(node) if c.type == "catch_type" for one in parts(c)]
        slot = slots[0] if slots else s.UNKNOWN
        for other in slots[1:]:
            slot = self.add(s.EITHER, slot, other)
        self.variable(node.child_by_field_name("name"), slot)

    def on_resource(self, node: Node) -> Void:
        if not (name := node.child_by_field_name("name")):
            yield from self.each(node.named_children)
            return
        slot = yield from self.on_formal_parameter(node)
        value = yield from self.child(node, "value")
        self.variable(name, slot or value)

    def on_try_with_resources_statement(self, node: Node) -> Void:
        mark = len(self.shadowed)
        for child in node.named_children:
            yield child
            if child.type == "block":
                self.leave(mark)

    def on_enhanced_for_statement(self, node: Node) -> Void:
        mark = len(self.shadowed)
        items = yield from self.child(node, "value")
        name, written = self.declared(node)
        self.variable(name, self.typed(written, node) or self.add(s.ELEMENT, items))
        yield from self.child(node, "body")
        self.leave(mark)

    def on_if_statement(self, node: Node) -> Void:
        """Read an `if` or `while`. A pattern's variable outlives the body only in a negated test."""
        mark = len(self.shadowed)
        for position, child in enumerate(children := parts(node)):
            yield child
            if position == 1 and len(self.shadowed) > mark and not _negates(children[0]):
                self.leave(mark)

    on_while_statement = on_if_statement

    def on_type_pattern(self, node: Node) -> None:
        if len(children := parts(node)) > 1:
            self.variable(children[-1], self.use(children[-2]))

    on_record_pattern_component = on_type_pattern

    def on_record_pattern(self, node: Node) -> Visit:
        self.use(node.named_child(0))
        return self.each(parts(node)[1:])

    def on_switch_expression(self, node: Node) -> Visit:
        mark = len(self.shadowed)
        selector = yield from self.child(node, "condition")
        result = s.UNKNOWN
        for group in parts(node.child_by_field_name("body")):
            is_rule = group.type == "switch_rule"
            for child in group.named_children:
                if child.type != "switch_label":
                    value = yield child
                    if is_rule and value and child.type == "expression_statement":
                        result = self.add(s.EITHER, result, value) if result else value
                    continue
                for label in child.named_children:
                    if label.type not in ("pattern", "guard") and _lists_patterns(child):
                        self._unnamed_pattern(label)
                    elif label.type == "identifier":
                        self.add(s.CASE, selector, text(label), line(label))
                    else:
                        yield label
            if is_rule:
                self.leave(mark)
        self.leave(mark)
        return result

    def _unnamed_pattern(self, pattern: Node) -> None:
        """Use the types in one of the patterns of `case A _, B(C _)`, which parse as expressions."""
        todo = [pattern]
        while todo:
            node = todo.pop()
            if node.type in ("identifier", "field_access"):
                self.typed(self.named(text(node)) if text(node) != "var" else None, node)
            else:
                todo += parts(node)


def _lists_patterns(label: Node) -> bool:
    before_guard, _, _ = (label.text or b"").partition(b" when ")
    return (
        bool(UNNAMED.search(before_guard)) and b'"' not in before_guard and b"'" not in before_guard
    )


def _negates(condition: Node) -> bool:
    """Whether a test is `!(...)`, or has `||` at its top, so that patterns bind when it fails."""
    operators = (one.child_by_field_name("operator") for one in parts(condition))
    return any(operator and operator.type in ("!", "||") for operator in operators)
