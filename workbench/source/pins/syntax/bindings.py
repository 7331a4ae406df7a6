"""Where a name is given a value, and in which scope. The grammars share most types of node."""

from tree_sitter import Node

from workbench.source.languages.tree import text

# The nodes that bind a name, each with the field that holds it. None stands for any child.
_BINDERS = {
    "assignment": "left",
    "assignment_expression": "left",
    "assignment_statement": "left",
    "augmented_assignment": "left",
    "augmented_assignment_expression": "left",
    "for_statement": "left",
    "for_in_statement": "left",
    "named_expression": "name",
    "variable_declarator": "name",
    "import_from_statement": "name",
    "aliased_import": "alias",
    "import_statement": "name",
    "as_pattern_target": None,
    "delete_statement": None,
    "update_expression": None,
    "inc_statement": None,
    "dec_statement": None,
}
# Likewise, the nodes that may stand between a name and what binds it.
_PATTERNS = {
    "pattern_list": None,
    "tuple_pattern": None,
    "list_pattern": None,
    "list_splat_pattern": None,
    "expression_list": None,
    "parenthesized_expression": None,
    "dotted_name": None,
    "array_pattern": None,
    "object_pattern": None,
    "rest_pattern": None,
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
}
_SCOPES = (
    "function_definition",
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "arrow_function",
    "func_literal",
    "lambda",
    "method_definition",
    "method_declaration",
    "constructor_declaration",
    "class_definition",
    "class_body",
    "internal_module",
)


def is_bound(name: Node) -> bool:
    """Whether a name is assigned or deleted here. `let` and `const` make another variable."""
    while _fills(name, _PATTERNS) and name.parent:
        name = name.parent
    declaration = name.parent.parent if name.parent else None
    is_new = declaration is not None and declaration.type == "lexical_declaration"
    return _fills(name, _BINDERS) and not is_new


def scope_of(node: Node) -> Node:
    """Return the function, class or file that holds a node. Go's `init` is part of its file."""
    while node.parent:
        node = node.parent
        if node.type in _SCOPES and not text(node).startswith("func init("):
            break
    return node


def _fills(node: Node, fields: dict[str, str | None]) -> bool:
    """Whether a node is in the field that a table gives for its parent."""
    parent = node.parent
    if parent is None or parent.type not in fields:
        return False
    field = fields[parent.type]
    return field is None or node in parent.children_by_field_name(field)
