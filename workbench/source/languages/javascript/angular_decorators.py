"""Reads Angular's decorators: a class's selectors, and the template and styles that it names."""

from tree_sitter import Node

from workbench.source.languages.javascript.angular import PIPE
from workbench.source.languages.javascript.nodes import first_part, parts, properties, string
from workbench.source.languages.javascript.scopes import Scope
from workbench.source.languages.javascript.walker import Walker
from workbench.source.languages.tree import line, text


def read_decorator(w: Walker, call: Node, scope: Scope) -> None:
    """Record what `@Component`, `@Directive` or `@Pipe` says of the class below it."""
    decorator = text(call.child_by_field_name("function"))
    symbol = scope.owner
    if decorator not in ("Component", "Directive", "Pipe") or not symbol:
        return
    given = properties(first_part(call.child_by_field_name("arguments")))
    if decorator == "Pipe" and (pipe := string(given.get("name"))):
        w.selectors.append((PIPE + pipe, symbol))
    if selectors := string(given.get("selector")):
        w.selectors += [(one.strip(), symbol) for one in selectors.split(",")]
    for node in (given.get("templateUrl"), given.get("styleUrl"), *parts(given.get("styleUrls"))):
        if node and (url := string(node)):
            w.module("resource", url if url[0] in "./" else f"./{url}", scope, line(node))
    if node := given.get("templateUrl") or given.get("template"):
        written = string(node) or ""
        url, inline = (written, "") if "templateUrl" in given else ("", written)
        w.templates.append(
            (symbol, w.table.name(scope, symbol.rpartition(".")[2]), line(node), url, inline)
        )
