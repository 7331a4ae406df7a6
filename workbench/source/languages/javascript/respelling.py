"""Respells the valid JavaScript and TypeScript that the grammars lack."""

import re
from collections.abc import Callable

from workbench.source.languages.tree import blank_matches, syntax_tree

# A module where a type is expected, in the two places in which the grammar takes only a name.
TYPE_IMPORT = re.compile(r"""import\(\s*["']([^"'\n]*)["']\s*\)""")
_AS_NAME = re.compile(
    rb"""(?<=typeof )import\(["'][^"'\n]*["']\)(?=[\w.]*\s*>)"""
    rb"""|\bimport\(["'][^"'\n]*["']\)(?=(?!\.then\b)(?:\.\w+)+[<\[])"""
)
_BLANKED = re.compile(
    rb"\bimport\s+(defer)\s*(?=\*)"
    rb"|\bimport\s+(source)\s+(?=[\w$]+\s+from\b)"
    rb"|\bimport(\.(?:defer|source))(?=\s*\()"
    rb"|\bstatic\s+(accessor)\s+(?=[\w$#])"
    rb"|\bfor\s*(?:await\s*)?\(\s*(await)\s+(?=using\s)"
    rb"""|\bexport\s*(?:\*[\w\s]{0,200}|\{[^{}]*\}\s*)from\s*["'][^"'\n]*["']\s*(with\s*\{[^{}]*\})"""
)
_USING = re.compile(rb"\busing(?=\s+[\w$]+\s+of\s)")
_AMPERSAND = re.compile(rb"&(?!#\d{1,5};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z]{1,30};)")


def respell(grammar: Callable[[], object], source: bytearray) -> None:
    blank_matches(source, _BLANKED)
    source[:] = _USING.sub(b"const", source)
    source[:] = _AS_NAME.sub(lambda found: b"$" * len(found[0]), source)
    if b"</" in source or b"/>" in source:
        _respell_ampersands(grammar, source)


def _respell_ampersands(grammar: Callable[[], object], source: bytearray) -> None:
    """Replace each `&` in JSX's text or attributes that starts no entity.

    A trial with `|` for every one shows which those are: `|` is valid in text, and in code too.
    """
    if not (offsets := [found.start() for found in _AMPERSAND.finditer(source)]):
        return
    trial = syntax_tree(grammar, _AMPERSAND.sub(b"|", source).decode())
    for offset in offsets:
        node = trial.descendant_for_byte_range(offset, offset + 1)
        if node and node.type in ("jsx_text", "string_fragment"):
            source[offset] = ord("|")
