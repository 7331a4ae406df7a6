"""Work out `__all__` and `sys.path` without running the module."""

import ast
import posixpath

_SAME_PLACE = {"str", "Path", "abspath", "realpath", "normpath", "fspath", "resolve", "absolute"}


def exported(node: ast.expr) -> tuple[list[str], list[ast.expr], bool]:
    """The names that a value for __all__ lists, the other lists that it adds, and if that is all."""
    names, others, complete = [], [], True
    todo = [node]
    while todo:
        match part := todo.pop():
            case ast.Constant(value=str(name)):
                names.append(name)
            case ast.List() | ast.Tuple() | ast.Set():
                todo += part.elts
            case ast.BinOp(op=ast.Add()):
                todo += (part.left, part.right)
            case ast.Starred():
                todo.append(part.value)
            case ast.Call(func=ast.Name(id="list" | "tuple" | "sorted"), args=[inner]):
                todo.append(inner)
            case ast.Attribute(attr="__all__"):
                others.append(part.value)
            case _:
                complete = False
    return names, others, complete


def path_from_file(node: ast.expr, known: dict[str, ast.expr], budget: int = 16) -> str | None:
    """Return the path that an expression builds from __file__, whose folder is `..`."""
    if not budget:
        return None
    steps: list[ast.expr | str] = []
    match node:
        case ast.Name(id="__file__"):
            return "."
        case ast.Name(id=name) if name in known:
            start = known[name]
        case ast.Attribute(value=start, attr="parent"):
            steps = [".."]
        case ast.Subscript(ast.Attribute(start, "parents"), ast.Constant(int(up))) if up < 32:
            steps = [".."] * (up + 1)
        case ast.BinOp(left=start, op=ast.Div(), right=step):
            steps = [step]
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[start, *rest]):
            if name not in _SAME_PLACE and name not in ("dirname", "join"):
                return None
            steps = [".."] if name == "dirname" else [*rest]
        case ast.Call(func=ast.Attribute(value=start, attr=name)) if name in _SAME_PLACE:
            pass
        case _:
            return None
    found = path_from_file(start, known, budget - 1)
    for one in steps:
        match one:
            case str(part) | ast.Constant(value=str(part)) if found:
                found = posixpath.join(found, part)
            case ast.Attribute(attr="pardir") if found:
                found += "/.."
            case _:
                return None
    return found
