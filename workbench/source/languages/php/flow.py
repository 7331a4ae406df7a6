"""Walk a syntax tree in the order that it runs, and follow variables through branches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from tree_sitter import Node

from workbench.source.languages.php import docblock
from workbench.source.languages.php import shapes as s
from workbench.source.languages.php.formulas import parts
from workbench.source.languages.php.scopes import Scope, Variables
from workbench.source.languages.php.shapes import Step, Types
from workbench.source.languages.tree import text

NAMES = ("name", "qualified_name", "relative_name")
_MAX_DEPTH = 80
_LEAVES = frozenset(
    {
        *("string", "string_content", "escape_sequence", "nowdoc", "integer", "float", "boolean"),
        *("null", "text", "text_interpolation", "goto_statement", "named_label_statement"),
    }
)
_JUMPS = ("return_statement", "continue_statement", "break_statement", "exit_statement")


def _leaves_block(node: Node | None) -> bool:
    """Whether control never reaches what follows a statement."""
    while node and node.type in ("compound_statement", "colon_block", "expression_statement"):
        inner = parts(node)
        node = inner[-1] if inner else None
    return node is not None and (node.type in _JUMPS or node.type == "throw_expression")


class Proof(NamedTuple):
    subject: Node
    types: Types


class Flow(ABC):
    """A method `on_TYPE` reads nodes of that type, and gives the step of their value."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._typed: dict[Types, int] = {}
        self._depth = 0
        self._deferred: list[tuple[Node, Scope]] = []
        self._readers: dict[str, Callable[[Node, Scope], int | None]] = {
            name[3:]: getattr(self, name) for name in dir(self) if name.startswith("on_")
        }

    def walk(self, root: Node, scope: Scope) -> None:
        self.visit(root, scope)
        while self._deferred:
            self.visit(*self._deferred.pop())

    def visit(self, node: Node | None, scope: Scope) -> int:
        if node is None or (kind := node.type) in _LEAVES:
            return s.UNKNOWN
        if self._depth > _MAX_DEPTH:  # read on later with an empty stack; only its value is lost
            self._deferred.append((node, replace(scope, variables=dict(scope.variables))))
            return s.UNKNOWN
        self._depth += 1
        value = None
        if reader := self._readers.get(kind):
            value = reader(node, scope)
        else:
            for child in node.named_children:
                self.visit(child, scope)
        self._depth -= 1
        return s.UNKNOWN if value is None else value

    def add(self, *step: object) -> int:
        self.steps.append(step)
        return len(self.steps) - 1

    def derived(self, code: int, source: int, *more: object) -> int:
        return s.UNKNOWN if source == s.UNKNOWN else self.add(code, source, *more)

    def typed(self, types: Types, scope: Scope) -> int:
        if not types:
            return s.UNKNOWN
        if scope.owner:
            own = scope.owner.name
            types = tuple(own + one[6:] if one.rstrip("[]") == s.STATIC else one for one in types)
        if types not in self._typed:
            self._typed[types] = self.add(s.TYPE, types)
        return self._typed[types]

    def either(self, values: Iterable[int]) -> int:
        distinct = dict.fromkeys(values)
        # Where branches meet, what a test proved in only one of them no longer holds.
        known = [one for one in distinct if one != s.UNKNOWN and not self._narrows(one, distinct)]
        if len(known) > 1:
            return self.add(s.EITHER, tuple(known[: s.MAX_TYPES]))
        return known[0] if known else s.UNKNOWN

    def _narrows(self, value: int, others: dict[int, None]) -> bool:
        for _ in range(s.MAX_TYPES):
            code, *operands = self.steps[value]
            if code != s.NARROW:
                break
            _, value = operands
            if value in others or value == s.UNKNOWN:
                return value in others
        return False

    def merge(self, scope: Scope, branches: list[Variables]) -> None:
        if not branches:
            return
        merged = branches[0]
        differing = {
            name
            for other in branches[1:]
            if other != merged
            for name, _ in merged.items() ^ other.items()
        }
        for name in sorted(differing):
            if name.startswith("$") and ("->" not in name or all(name in one for one in branches)):
                merged[name] = self.either(one.get(name, s.UNKNOWN) for one in branches)
            else:
                merged.pop(name, None)
        scope.variables = merged

    def assume(self, test: Node | None, holds: bool, scope: Scope) -> None:
        """Narrow the variables by what the outcome of a test proves."""
        for name, (subject, types) in self._proved(test, holds, scope, 0).items():
            before = self.visit(subject, scope)
            scope.variables[name] = self.add(s.NARROW, self.typed(types, scope), before)

    def _proved(self, test: Node | None, holds: bool, scope: Scope, depth: int) -> dict[str, Proof]:
        if test is None or depth > s.MAX_TYPES:
            return {}
        kind = test.type
        if kind in ("parenthesized_expression", "unary_op_expression"):
            negated = text(test.child(0)) == "!"
            inner = parts(test)
            return self._proved(inner[0], holds != negated, scope, depth + 1) if inner else {}
        if kind != "binary_expression":
            return {}
        operator = text(test.child_by_field_name("operator")).lower()
        left, right = test.child_by_field_name("left"), test.child_by_field_name("right")
        if operator == "instanceof" and holds and left and right and right.type in NAMES:
            name = text(left)
            if name.startswith("$") and name[1:].removeprefix("this->").isidentifier():
                return {name: Proof(left, (scope.qualify(text(right)),))}
        if operator not in ("&&", "and", "||", "or"):
            return {}
        one, other = (self._proved(side, holds, scope, depth + 1) for side in (left, right))
        if holds == (operator in ("&&", "and")):
            return one | other
        return {
            name: Proof(subject, types + other[name].types)
            for name, (subject, types) in one.items()
            if name in other
        }

    def branch(
        self, test: Node | None, holds: bool, body: Node | None, scope: Scope
    ) -> tuple[int, Variables]:
        """Read code that runs on one outcome of a test; the scope goes on with the other."""
        before = scope.variables
        scope.variables = dict(before)
        narrows = test is not None and b"instanceof" in (test.text or b"").lower()
        if narrows:
            self.assume(test, holds, scope)
        value = self.visit(body, scope)
        after, scope.variables = scope.variables, before
        if narrows:
            self.assume(test, not holds, scope)
        return value, after

    def on_if_statement(self, node: Node, scope: Scope) -> None:
        ends = []
        exhaustive = False
        for clause in (node, *node.children_by_field_name("alternative")):
            test, body = clause.child_by_field_name("condition"), clause.child_by_field_name("body")
            self.visit(test, scope)
            _, after = self.branch(test, True, body, scope)
            if not _leaves_block(body):
                ends.append(after)
            exhaustive = test is None
        self.merge(scope, ends if exhaustive else [*ends, scope.variables])

    def on_while_statement(self, node: Node, scope: Scope) -> None:
        test = node.child_by_field_name("condition")
        self.visit(test, scope)
        _, after = self.branch(test, True, node.child_by_field_name("body"), scope)
        self.merge(scope, [after, scope.variables])

    def on_conditional_expression(self, node: Node, scope: Scope) -> int:
        test, body = node.child_by_field_name("condition"), node.child_by_field_name("body")
        tested = self.visit(test, scope)
        value, after = self.branch(test, True, body, scope)
        other = self.visit(node.child_by_field_name("alternative"), scope)
        self.merge(scope, [after, scope.variables])
        return self.either((value if body else tested, other))

    def on_switch_block(self, node: Node, scope: Scope) -> int:
        before, ends, values = scope.variables, [], []
        for case in parts(node):
            scope.variables = dict(before)
            value = s.UNKNOWN
            for at, child in enumerate(case.named_children):
                value = self.visit(child, scope)
                if not at:  # as in `switch (true)` and `match (true)`
                    tests = parts(child) if child.type == "match_condition_list" else [child]
                    self.assume(tests[0] if len(tests) == 1 else None, True, scope)
            values.append(value)
            ends.append(scope.variables)
        self.merge(scope, [*ends, before])
        return self.either(values)

    on_match_block = on_switch_block

    def on_match_expression(self, node: Node, scope: Scope) -> int:
        self.visit(node.child_by_field_name("condition"), scope)
        return self.visit(node.child_by_field_name("body"), scope)

    def on_foreach_statement(self, node: Node, scope: Scope) -> None:
        inner = parts(node)
        if len(inner) < 2:
            return
        item = self.derived(s.ITEM, self.visit(inner[0], scope))
        before = dict(scope.variables)
        *keys, target = (inner[1].type == "pair" and parts(inner[1])) or [inner[1]]
        for key in keys:
            self.assign(key, s.UNKNOWN, scope)
        self.assign(target, item, scope)
        scope.var_tags = {}
        for child in node.named_children:
            if child.start_byte >= inner[1].end_byte:
                self.visit(child, scope)
        self.merge(scope, [scope.variables, before])

    def on_catch_clause(self, node: Node, scope: Scope) -> None:
        before = dict(scope.variables)
        caught = self.typed(self.declared(node.child_by_field_name("type"), scope), scope)
        if name := node.child_by_field_name("name"):
            self.assign(name, caught, scope)
        body = node.child_by_field_name("body")
        self.visit(body, scope)
        self.merge(scope, [before] if _leaves_block(body) else [before, scope.variables])

    def on_return_statement(self, node: Node, scope: Scope) -> None:
        scope.returns += [self.visit(child, scope) for child in node.named_children]
        scope.var_tags = {}

    def on_expression_statement(self, node: Node, scope: Scope) -> None:
        for child in node.named_children:
            self.visit(child, scope)
        scope.var_tags = {}

    def on_global_declaration(self, node: Node, scope: Scope) -> None:
        for variable in parts(node):
            self.assign(variable, scope.globals.get(text(variable), s.UNKNOWN), scope)

    def on_comment(self, node: Node, scope: Scope) -> None:
        comment = text(node)
        if "var " not in comment and "var\t" not in comment:
            return
        scope.var_tags = {name: value for name, value in scope.var_tags.items() if name}
        for tag in docblock.tags(comment):
            if tag.tag == "var" and (types := scope.documented(tag.type)):
                scope.var_tags[tag.name] = self.typed(types, scope)
                if tag.name:
                    scope.variables[tag.name] = scope.var_tags[tag.name]

    @abstractmethod
    def assign(self, target: Node, value: int, scope: Scope) -> None:
        """Store a value in a variable, property, element or list of them."""

    @abstractmethod
    def declared(self, node: Node | None, scope: Scope) -> Types:
        """Return the classes in a type declaration, and record a reference to each."""
