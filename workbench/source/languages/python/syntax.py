"""Parse source text with the running Python, without warnings."""

import ast
import warnings


def try_parse(text: str) -> list[ast.stmt] | Exception:
    """Return the statements of a text, or the error that parsing it raised."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(text).body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            return error


def parse_or_none(text: str) -> list[ast.stmt] | None:
    found = try_parse(text)
    return found if isinstance(found, list) else None


def first_doc_line(body: list[ast.stmt]) -> str:
    match body[:1]:
        case [ast.Expr(value=ast.Constant(value=str(doc)))]:
            words = doc.lstrip().partition("\n")[0].strip()[:200]
            # An escape can spell a lone surrogate, which cannot be stored.
            return words.encode(errors="replace").decode()
    return ""
