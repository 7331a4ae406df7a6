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
from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.respelling import respell
from workbench.source.languages.javascript.scopes import Scope
from workbench.source.languages.javascript.walker import Walker
from workbench.source.languages.table import COMPONENTS, ending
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

# Names that a component's compiler provides.
_PROVIDED = re.compile(
    r"\b(?:define(?:Props|Emits|Expose|Options|Slots|Model)|withDefaults|Astro)\b"
    r"|\$(?:state|derived|effect|props|bindable|inspect|host|emit|slots|attrs|refs)\b"
)
_OPTION = re.compile(r"default\.(methods|computed)\.([\w$]+)")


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
    if ending(path) in COMPONENTS:
        return _parse_component(path, source)
    walker, root = _walk(path, source, Scope())
    return _parsed(walker, root)


def _parse_component(path: str, source: str) -> Parsed:
    from workbench.source.languages.javascript import components

    sections, scope = components.split(path, source), Scope()
    walker, root = _walk(path + sections.ending, sections.script, scope)
    table = walker.table
    for name in [name for name in scope.names if f"${name}" in source]:
        table.define(scope, f"${name}", table.name(scope, name))  # the value of a Svelte store
    for name in sorted(set(_PROVIDED.findall(source)) - scope.names.keys()):
        table.define(scope, name, t.PRIMITIVE)
    inner = Scope(scope)
    inner.top = False
    for option in filter(None, (_OPTION.fullmatch(symbol.name) for symbol in walker.symbols)):
        # In Vue's options API, a template's names are members of the component.
        table.define(inner, option[2], (t.NAMED, option[0], None))
    template = syntax_tree(_TYPESCRIPT["tsx"], components.template_code(path, source, sections))
    walker.run(template, inner)
    for kind, specifier, offset in sections.files:
        walker.module(kind, specifier, scope, source.count("\n", 0, offset) + 1)
    languages = {"script": sections.unread_script, "template": sections.unread_template}
    unread = [
        f"its {part} is in {name[:40]}, which is not read"
        for part, name in languages.items()
        if name
    ]
    if template.has_error:
        unread.append("its template could be read only in part")
    return _parsed(walker, root)._replace(unread="; ".join(unread))


def _walk(path: str, source: str, scope: Scope) -> tuple[Walker, Node]:
    root, typescript = read_tree(path, source)
    walker = Walker(_HANDLERS, typescript)
    if "module.exports" in source and not _declares(source, name := export_name(path)):
        walker.export_name = name
    if not typescript and "@type" in source:
        casts = _CAST.finditer(source.encode())
        walker.casts = {found.end(): found[1].decode(errors="replace") for found in casts}
    walker.run(root, scope)
    return walker, root


def _parsed(walker: Walker, root: Node) -> Parsed:
    walker.table.finish()
    public = walker.table.reachable()
    entries = walker.table.entries
    surface = {key: term for key, term in entries.items() if key in public}
    private = {key: term for key, term in entries.items() if key not in public}
    symbols = sorted(walker.symbols, key=lambda symbol: symbol.line)
    body = (private, walker.imports, walker.uses(), walker.templates)
    if walker.selectors:
        surface[t.SELECTORS] = tuple(walker.selectors)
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
