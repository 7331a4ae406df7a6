"""Turns statements, expressions and types into terms and steps, and binds the local names."""

from collections.abc import Callable, Container
from sys import intern
from typing import Any

from tree_sitter import Node

from workbench.source.languages.go import terms as t
from workbench.source.languages.go.terms import Step, Term
from workbench.source.languages.tree import line, parts, text

# What lies deeper is put off and walked on its own, which bounds the stack and the terms.
_DEPTH = 60
_ARGUMENTS = 8  # enough to infer type arguments from
_NOT_LOCAL = object()
_NAMES = {"identifier", "type_identifier"}
_SELECTORS = {"selector_expression": ("operand", "field"), "qualified_type": ("package", "name")}
_WRAPPERS = {"parenthesized_expression", "type_elem", "pointer_type"}
_COMPARISONS = {"==", "!=", "<", "<=", ">", ">=", "&&", "||"}


class Walker:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.owner: str | None = None
        self._known: dict[tuple[Any, ...], int] = {}
        self._locals: dict[str, Term] = {}
        self._hidden: list[tuple[str, Term]] = []
        self._closures: set[int] = set()
        self._depth = 0
        self._later: list[tuple[Node, dict[str, Term], str | None]] = []

    def visit(self, node: Node | None) -> Term:
        if node is None or (handler := _HANDLERS.get(node.type, Walker._children)) is None:
            return None
        if self._depth >= _DEPTH:
            self._later.append((node, dict(self._locals), self.owner))
            return None
        self._depth += 1
        term = handler(self, node)
        self._depth -= 1
        return term

    def field(self, node: Node, name: str) -> Term:
        return self.visit(node.child_by_field_name(name))

    def finish(self) -> list[Step]:
        while self._later:
            node, self._locals, self.owner = self._later.pop()
            self.visit(node)
        return self.steps

    # Scopes and steps

    def enter(self) -> int:
        return len(self._hidden)

    def leave(self, mark: int) -> None:
        while len(self._hidden) > mark:
            name, term = self._hidden.pop()
            if term is _NOT_LOCAL:
                del self._locals[name]
            else:
                self._locals[name] = term

    def bind(self, name: str, term: Term) -> None:
        self._hidden.append((name, self._locals.get(name, _NOT_LOCAL)))
        self._locals[name] = term

    def _variable(self, name: str, term: Term) -> None:
        if name != "_":
            self.bind(name, None if term is None else self._local_step((t.VALUE, term)))

    def _local_step(self, term: Term) -> int:
        self.steps.append((term, None, None, 0))
        return len(self.steps) - 1

    def _step(self, term: Term, role: str, node: Node) -> int:
        """Record a use and return its step. Only a call is recorded twice in one symbol."""
        _, operand, _ = (None, term, None) if isinstance(term, str) else term
        if role != t.CALLED and isinstance(operand, (str, int)):
            known = self._known.setdefault((term, role, self.owner), len(self.steps))
            if known < len(self.steps):
                return known
        self.steps.append((term, role, self.owner, line(node)))
        return len(self.steps) - 1

    def _children(self, node: Node) -> None:
        for child in node.named_children:
            self.visit(child)

    def _block(self, node: Node) -> None:
        mark = self.enter()
        self._children(node)
        self.leave(mark)

    def _inner(self, node: Node) -> Term:
        found = [self.visit(child) for child in parts(node)]
        return found[0] if len(found) == 1 else None

    # Names

    def _name(self, node: Node, role: str = t.USED) -> Term:
        name = intern(text(node))  # so that each name is stored once
        if name in self._locals:
            term = self._locals[name]
            # A call of a local function literal hides nothing: its body is part of this symbol.
            if role in (t.CALLED, t.INDEXED) and term not in self._closures:
                self._step((t.VALUE, term, name), t.CALLED, node)
            return term
        if name in ("_", ""):
            return None
        self._step(name, role, node)
        return name

    def _selector(self, node: Node, role: str = t.USED) -> Term:
        left, right = _SELECTORS[node.type]
        operand, name = self.field(node, left), node.child_by_field_name(right)
        if name is None:
            return None
        term = (t.MEMBER, operand, intern(text(name)))
        step = self._step(term, role, name)
        return term if isinstance(operand, str) else step

    def _visit_as(self, role: str, node: Node | None) -> Term:
        """Visit a node whose name, if it comes down to one, has the given role."""
        while node and node.type in _WRAPPERS and len(inner := parts(node)) == 1:
            (node,) = inner
        if node is None:
            return None
        kind = node.type
        if kind in _NAMES:
            return self._name(node, role)
        if kind in _SELECTORS:
            return self._selector(node, role)
        if kind in ("generic_type", "index_expression") and role != t.INDEXED:
            return self._index(node, t.INDEXED if role == t.CALLED else role)
        return self.visit(node)

    # Expressions

    def _index(self, node: Node, role: str = t.USED) -> Term:
        first, *rest = parts(node) or [node]
        if rest and rest[0].type == "type_arguments":
            rest = parts(rest[0])
        if not rest:
            return None
        operand = self.visit(first) if role == t.USED else self._visit_as(role, first)
        return (t.INDEX, operand, tuple(self.visit(index) for index in rest))

    def _call(self, node: Node) -> Term:
        function = node.child_by_field_name("function")
        callee = self._visit_as(t.CALLED, function)
        if types := node.child_by_field_name("type_arguments"):
            callee = (t.INDEX, callee, tuple(self.visit(one) for one in parts(types)))
        arguments = [self.visit(one) for one in parts(node.child_by_field_name("arguments"))]
        # Methods and local variables, which are steps, cannot be generic.
        return (t.CALL, callee, () if isinstance(callee, int) else tuple(arguments[:_ARGUMENTS]))

    def _conversion(self, node: Node) -> Term:
        """Read `T[X](v)` as a call, as the grammar cannot tell it from a generic one."""
        callee = self._visit_as(t.CALLED, node.child_by_field_name("type"))
        return (t.CALL, callee, (self.field(node, "operand"),))

    def _assertion(self, node: Node) -> Term:
        self.field(node, "operand")
        return (t.VALUE, self.field(node, "type"))

    def _unary(self, node: Node) -> Term:
        operand = self.field(node, "operand")
        return (t.ELEMENT, operand) if text(node.child(0)) == "<-" else operand

    def _binary(self, node: Node) -> Term:
        left, right = self.field(node, "left"), self.field(node, "right")
        operator = text(node.child_by_field_name("operator"))
        if operator in _COMPARISONS:
            return None
        if right is None or operator in ("<<", ">>"):
            return left
        return right if left is None else (t.EITHER, left, (right,))

    def _slice(self, node: Node) -> Term:
        found = [self.visit(child) for child in parts(node)]
        return found[0] if found else None

    def _spread(self, node: Node) -> Term:
        return (t.ELEMENT, self._inner(node))

    def _literal(self, node: Node) -> Term:
        built = self._visit_as(t.BUILT, node.child_by_field_name("type"))
        if body := node.child_by_field_name("body"):
            self._elements(body, built)
        return (t.VALUE, built)

    def _elements(self, body: Node, built: Term) -> None:
        todo = [(body, built)]
        while todo:
            body, built = todo.pop()
            if not (elements := parts(body)):
                continue
            whole = built if isinstance(built, str) else self._local_step(built)
            nested = []
            for element in elements:
                keyed = element.type == "keyed_element"
                for position, part in enumerate(parts(element) if keyed else (element,)):
                    if (value := part.named_child(0) if part.named_child_count else None) is None:
                        continue
                    is_key, kind = keyed and position == 0, value.type
                    if kind == "literal_value":
                        nested.append((value, (t.RANGE, whole, 0 if is_key else 1)))
                    elif not is_key or kind != "identifier":
                        self.visit(value)
                    elif (name := text(value)) not in self._locals:
                        self._step((t.KEY, whole, name), t.USED, value)
            todo += reversed(nested)

    def function(self, node: Node) -> Term:
        """Return the type of a function, a literal or a signature, and walk its body, if any."""
        declared: list[tuple[str, Term]] = []
        listed = node.child_by_field_name("parameters")
        parameters = self.parameters(listed, declared)
        result = node.child_by_field_name("result")
        if result and result.type != "parameter_list":
            results: tuple[Term, ...] = (self.visit(result),)
        else:
            results = self.parameters(result, declared)
        if body := node.child_by_field_name("body"):
            mark = self.enter()
            receiver: list[tuple[str, Term]] = []
            self.parameters(node.child_by_field_name("receiver"), receiver)
            for name, term in declared + receiver:
                self._variable(name, term)
            self._statements(body, {name for name, _ in declared})
            self.leave(mark)
        variadic = any(last.type.startswith("variadic") for last in parts(listed)[-1:])
        return (t.FUNC, parameters, results, variadic)

    def _function_literal(self, node: Node) -> Term:
        return (t.VALUE, self.function(node))

    def parameters(self, node: Node | None, declared: list[tuple[str, Term]]) -> tuple[Term, ...]:
        types: list[Term] = []
        for one in parts(node):
            term = self.field(one, "type")
            if one.type == "variadic_parameter_declaration":
                term = (t.SLICE, term)
            names = one.children_by_field_name("name")
            declared += [(text(name), term) for name in names]
            types += [term] * (len(names) or 1)
        return tuple(types)

    # Types

    def _sequence(self, node: Node) -> Term:
        self.field(node, "length")
        return (t.SLICE, self.field(node, "element"))

    def _channel(self, node: Node) -> Term:
        return (t.CHANNEL, self.field(node, "value"))

    def _map(self, node: Node) -> Term:
        key = self.field(node, "key")
        return (t.MAP, self.field(node, "value"), key)

    def struct(self, node: Node, symbol: str | None = None) -> Term:
        fields: dict[str, Term] = {}
        embedded = []
        for one in (one for listed in parts(node) for one in parts(listed)):
            declared = one.child_by_field_name("type")
            if names := one.children_by_field_name("name"):
                fields |= dict.fromkeys(map(text, names), self.visit(declared))
            elif declared:
                name = text(declared).partition("[")[0].rpartition(".")[2].strip()
                fields[name] = self._visit_as(t.EMBEDDED if symbol else t.USED, declared)
                embedded.append(name)
        return (t.STRUCT, fields, tuple(embedded))

    def interface(self, node: Node, symbol: str | None = None) -> Term:
        methods, embedded = {}, []
        for one in parts(node):
            if one.type == "method_elem":
                methods[text(one.child_by_field_name("name"))] = self.function(one)
            else:
                embedded.append(self._visit_as(t.EMBEDDED if symbol else t.USED, one))
        return (t.INTERFACE, methods, tuple(embedded), symbol)

    def type_parameters(self, node: Node, symbol: str | None) -> tuple[Term, ...]:
        """Bind the type parameters of a declaration, and give their constraints."""
        listed = parts(node.child_by_field_name("type_parameters"))
        named = [(name, one) for one in listed for name in one.children_by_field_name("name")]
        for position, (name, _) in enumerate(named):
            self.bind(text(name), (t.PARAMETER, position, symbol))
        return tuple(self.field(one, "type") for _, one in named)

    def _local_type(self, node: Node) -> None:
        name = text(node.child_by_field_name("name"))
        self.bind(name, None)
        mark = self.enter()
        self.type_parameters(node, None)
        term = self.field(node, "type")
        self.leave(mark)
        self.bind(name, self._local_step(term))
        self._closures.add(len(self.steps) - 1)  # a conversion to it is no call either

    # Statements

    def _statements(self, node: Node, declared: set[str] | None = None) -> None:
        """Walk a list of statements, in which `:=` only assigns to the names that it has declared."""
        declared = set() if declared is None else declared
        mark = self.enter()
        for statement in node.named_children:
            kind = statement.type
            if kind == "statement_list" and node.type == "block":
                self._statements(statement, declared)
                continue
            before = self.enter()
            if kind == "short_var_declaration":
                self._define(statement, declared)
            else:
                self.visit(statement)
            for name, _ in self._hidden[before:]:
                declared.add(name)
        self.leave(mark)

    def _values(self, node: Node | None, count: int) -> list[Term]:
        """Return the term that a list of expressions gives to each of `count` names."""
        found = [self.visit(one) for one in parts(node)]
        if len(found) == 1 and count > 1:
            return [(t.NTH, found[0], n) for n in range(count)]
        return (found + [None] * count)[:count]

    def _assign(self, names: list[Node], terms: list[Term], kept: Container[str] = ()) -> None:
        for node, term in zip(names, terms, strict=False):
            if (name := text(node)) in kept:
                continue
            self._variable(name, term)
            match term:
                case (t.VALUE, (t.FUNC, *_)):
                    self._closures.add(len(self.steps) - 1)

    def _define(self, node: Node, kept: Container[str] = ()) -> None:
        names = parts(node.child_by_field_name("left"))
        self._assign(names, self._values(node.child_by_field_name("right"), len(names)), kept)

    def declared_types(self, spec: Node, count: int) -> list[Term]:
        """Return a term for each name of a `var` or `const` line: its type, or else its value."""
        terms = self._values(spec.child_by_field_name("value"), count)
        declared = spec.child_by_field_name("type")
        return [self.visit(declared)] * count if declared else terms

    def _var(self, node: Node) -> None:
        names = [name for name in node.children_by_field_name("name") if name.is_named]
        self._assign(names, self.declared_types(node, len(names)))

    def _clause(self, node: Node) -> None:
        """Walk `range x` or a receive in `select`, either of which may declare variables."""
        right, left = self.field(node, "right"), node.child_by_field_name("left")
        if any(child.type == ":=" for child in node.children):
            operation = t.RANGE if node.type == "range_clause" else t.NTH
            self._assign(parts(left), [(operation, right, n) for n in (0, 1)])
        else:
            self.visit(left)

    def _type_switch(self, node: Node) -> None:
        outer = self.enter()
        self.field(node, "initializer")
        value, alias = self.field(node, "value"), parts(node.child_by_field_name("alias"))
        for case in node.named_children:
            if case.type in ("type_case", "default_case"):
                listed = [one for one in case.children_by_field_name("type") if one.is_named]
                types = [self.visit(one) for one in listed]
                mark = self.enter()
                narrowed = len(types) == 1 and types[0] != "nil"
                self._assign(alias, types if narrowed else [value])
                for child in case.named_children:
                    if child.type == "statement_list":
                        self.visit(child)
                self.leave(mark)
        self.leave(outer)


_GROUPS: dict[Callable[[Walker, Node], Term] | None, str] = {
    None: "comment int_literal float_literal imaginary_literal rune_literal raw_string_literal "
    "interpreted_string_literal nil true false iota label_name field_identifier",
    Walker._name: "identifier type_identifier package_identifier",
    Walker._selector: "selector_expression qualified_type",
    Walker._inner: "parenthesized_expression parenthesized_type pointer_type negated_type "
    "type_elem type_constraint",
    Walker._index: "index_expression generic_type type_instantiation_expression",
    Walker._call: "call_expression",
    Walker._conversion: "type_conversion_expression",
    Walker._assertion: "type_assertion_expression",
    Walker._unary: "unary_expression",
    Walker._binary: "binary_expression",
    Walker._slice: "slice_expression",
    Walker._spread: "variadic_argument",
    Walker._literal: "composite_literal",
    Walker._function_literal: "func_literal",
    Walker.function: "function_type",
    Walker._sequence: "slice_type array_type implicit_length_array_type",
    Walker._channel: "channel_type",
    Walker._map: "map_type",
    Walker.struct: "struct_type",
    Walker.interface: "interface_type",
    Walker._local_type: "type_spec type_alias",
    Walker._statements: "block statement_list",
    Walker._block: "if_statement for_statement expression_switch_statement communication_case",
    Walker._define: "short_var_declaration",
    Walker._var: "var_spec const_spec",
    Walker._clause: "range_clause receive_statement",
    Walker._type_switch: "type_switch_statement",
}
_HANDLERS = {kind: handler for handler, kinds in _GROUPS.items() for kind in kinds.split()}
