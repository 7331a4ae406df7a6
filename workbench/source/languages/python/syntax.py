"""Source text to a syntax tree, without warnings."""

import ast
import warnings


def attempt(text: str) -> list[ast.stmt] | Exception:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(text).body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            return error


def strict(text: str) -> list[ast.stmt] | None:
    """None for what the running Python cannot parse."""
    found = attempt(text)
    return found if isinstance(found, list) else None


def statements(text: str) -> tuple[list[ast.stmt], bool]:
    """The statements of a file, and whether it has syntax errors."""
    text = text.removeprefix("\ufeff")
    if (body := strict(text)) is not None:
        return body, False
    from workbench.source.languages.python.recovery import recover

    return recover(text)


def first_doc_line(body: list[ast.stmt]) -> str:
    match body[:1]:
        case [ast.Expr(value=ast.Constant(value=str(doc)))]:
            words = doc.lstrip().partition("\n")[0].strip()[:200]
            # An escape can spell a lone surrogate, which cannot be stored.
            return words.encode(errors="replace").decode()
    return ""
