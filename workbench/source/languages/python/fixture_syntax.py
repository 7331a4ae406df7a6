"""Read which pytest fixture a function declares, and which ones it asks for."""

import ast

from workbench.source.languages.python.statements import last_name

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def declared(node: _Function) -> tuple[str, bool] | None:
    """If a function is a fixture, return its name and whether it is autouse."""
    for decorator in node.decorator_list:
        if _called(decorator) in ("fixture", "yield_fixture"):
            options = _literal_keywords(decorator)
            return str(options.get("name") or node.name), bool(options.get("autouse"))
    return None


def requested(node: _Function, decorators: list[ast.expr], is_method: bool) -> list[ast.arg]:
    """Return the parameters that no default, `parametrize`, `mock.patch` or `given` fills."""
    positional = node.args.args[: len(node.args.args) - len(node.args.defaults)]
    if is_method and "staticmethod" not in map(last_name, node.decorator_list):
        positional = positional[1:]
    filled: set[str | None] = set()
    for call in (one for one in decorators if type(one) is ast.Call):
        keywords = {one.arg: one.value for one in call.keywords}
        match _called(call), len(call.args):
            case "parametrize", _ if "indirect" not in keywords:
                names = call.args[0] if call.args else keywords.get("argnames", call.func)
                texts = (one.value for one in ast.walk(names) if type(one) is ast.Constant)
                filled.update(name.strip() for text in texts for name in str(text).split(","))
            case ("patch", 1) | ("object", 2) if "new" not in keywords:
                positional = positional[1:]
            case "given", count:
                positional = positional[: len(positional) - count]
                filled.update(keywords)
    by_keyword = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
    wanted = [*positional, *(one for one, default in by_keyword if default is None)]
    return [one for one in wanted if one.arg not in filled]


def _called(decorator: ast.expr) -> str:
    return last_name(decorator.func if type(decorator) is ast.Call else decorator)


def _literal_keywords(call: ast.expr) -> dict[str | None, object]:
    keywords = call.keywords if type(call) is ast.Call else []
    return {one.arg: one.value.value for one in keywords if type(one.value) is ast.Constant}
