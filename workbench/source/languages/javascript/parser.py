"""Parses a file into its symbols, surface and body."""

import re
from functools import partial

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Node

from workbench.source.languages.base import Parsed
from workbench.source.languages.export_names import export_name
from workbench.source.languages.javascript import (
    annotations,
    bindings,
    definitions,
    expressions,
    statements,
)
from workbench.source.languages.javascript.respelling import respell
from workbench.source.languages.javascript.walker import Walker
from workbench.source.languages.tree import (
    end_line,
    error_bytes,
    first_line,
    line,
    syntax_tree,
    text,
)

_READERS = (annotations, bindings, definitions, expressions, statements)
_HANDLERS = {kind: handler for one in _READERS for kind, handler in one.HANDLERS.items()}
_TYPESCRIPT = dict.fromkeys(("ts", "mts", "cts"), tree_sitter_typescript.language_typescript)
_TYPESCRIPT["tsx"] = tree_sitter_typescript.language_tsx
_OVERVIEW = re.compile(r"@(?:file|fileoverview|overview)\s")
_CAST = re.compile(rb"(/\*\*\s*@type\s[^\n]{1,400}?\*/)\s*(?=\()")
# Valid TypeScript that the grammar does not know, and what is blanked out of it.
_NEWER = re.compile(
    r"(?<=export )type(?= \*)|(?<=[<,\s])(?:in out|in|out)(?= [A-Z]\w*(?:[,>]| extends| =))"
)
_SIGNATURE = re.compile(r"\s+<(?:\s*$|(?:const )?\w+(?:>\(|,| extends | = ))")


def read_tree(path: str, source: str) -> tuple[Node, bool]:
    """Return the syntax tree of a file, and whether it was read as TypeScript."""
    typed_grammar = _TYPESCRIPT.get(path.rpartition(".")[2].lower())
    typescript = typed_grammar is not None
    grammar = typed_grammar or tree_sitter_javascript.language
    root = syntax_tree(grammar, source, partial(respell, grammar))
    if root.has_error:
        # Flow's annotations in a .js file are near enough to TypeScript's.
        grammar = typed_grammar or _TYPESCRIPT["tsx"]
        second = syntax_tree(grammar, _patch_syntax(source), partial(respell, grammar))
        may_be_typed = typescript or "@flow" in source[:2000]
        if not second.has_error or (may_be_typed and error_bytes(second) < error_bytes(root)):
            root, typescript = second, True
    return root, typescript


def parse(path: str, source: str) -> Parsed:
    root, typescript = read_tree(path, source)
    walker = Walker(_HANDLERS, typescript)
    if "module.exports" in source and not _declares(source, name := export_name(path)):
        walker.export_name = name
    if not typescript and "@type" in source:
        casts = _CAST.finditer(source.encode())
        walker.casts = {found.end(): found[1].decode(errors="replace") for found in casts}
    walker.run(root)
    public = walker.table.reachable()
    entries = walker.table.entries
    surface = {key: term for key, term in entries.items() if key in public}
    private = {key: term for key, term in entries.items() if key not in public}
    symbols = sorted(walker.symbols, key=lambda symbol: symbol.line)
    body = (private, walker.imports, walker.uses())
    return Parsed(symbols, surface, body, root.has_error, _doc(root))


def _declares(source: str, name: str) -> bool:
    """Whether a file may declare a name: in its code, as an export, or after a JSDoc type."""
    before = r"(?:function[ *]+|(?:class|const|let|var|@callback) +|exports\.|@typedef .*\} *)"
    return name in source and bool(re.search(rf"{before}{name}\b", source))


def _patch_syntax(source: str) -> str:
    """Rewrite valid TypeScript that the grammar rejects. Every line keeps its number."""
    rows = _NEWER.sub(lambda found: " " * len(found[0]), source).split("\n")
    last = ""
    for number, row in enumerate(rows):
        code = row.strip()
        # Without a semicolon before it, a generic call signature is read as type arguments.
        if _SIGNATURE.match(row) and last and not last.endswith(("=>", *"{(,:;=|&?")):
            rows[number] = ";" + row[1:]
        if code and not code.startswith(("/", "*")):
            last = code
    return "\n".join(rows)


def _doc(root: Node) -> str:
    """Return the file's opening comment, unless it belongs to the first declaration."""
    first = root.named_child(0) if root.named_child_count else None
    if first and first.type == "hash_bang_line":
        first = first.next_named_sibling
    if first is None or first.type != "comment":
        return ""
    words = text(first)
    if found := _OVERVIEW.search(words):
        return first_line(words[found.end() :])
    last = first
    while (after := last.next_named_sibling) and line(after) <= end_line(last) + 1:
        if after.type != "comment":
            attached = after.type.endswith("declaration") or after.type == "export_statement"
            return "" if attached else first_line(words)
        last = after
        if line(after) > 50:
            break
    return first_line(words)
