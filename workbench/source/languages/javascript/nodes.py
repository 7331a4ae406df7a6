"""Reads names and literals from syntax nodes."""

from tree_sitter import Node

from workbench.source.languages.tree import text

_WRAPPERS = {"parenthesized_expression", "as_expression", "satisfies_expression"}


def parts(node: Node | None) -> list[Node]:
    """Return the named children, without comments. `tree.parts` would also drop broken code."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def first_part(node: Node | None) -> Node | None:
    return next(iter(parts(node)), None)


def unwrap(node: Node | None) -> Node | None:
    """Strip the brackets, casts and further assignments around an expression."""
    for _ in range(60):  # tsc chains up to 50 exports in one statement
        if node and node.type in _WRAPPERS:
            node = first_part(node)
        elif node and node.type == "assignment_expression":
            node = node.child_by_field_name("right")
        else:
            break
    return node


def string(node: Node | None) -> str | None:
    """Return the content of a string literal, or None for any other node."""
    if node is None or node.type not in ("string", "template_string"):
        return None
    is_constant = all(child.type != "template_substitution" for child in node.named_children)
    return text(node)[1:-1] if is_constant else None


def properties(node: Node | None) -> dict[str | None, Node | None]:
    """Return the values of an object literal, by name."""
    pairs = (one for one in parts(node) if one.type == "pair")
    return {
        property_name(one.child_by_field_name("key")): one.child_by_field_name("value")
        for one in pairs
    }


def property_name(node: Node | None) -> str | None:
    if node is None:
        return None
    if node.type == "computed_property_name":
        return string(node.named_child(0)) if node.named_child_count else None
    return text(node)[1:-1] if node.type == "string" else text(node)
