"""Folders, files and the symbols in them."""

from collections.abc import Iterable
from itertools import chain

from plans.derived import Claim, Statement, Upsert
from plans.model import Json
from workbench.builders.context import Context, Gap, Statements, cite
from workbench.source.language_gaps import update_gaps
from workbench.source.languages.base import Symbol
from workbench.source.parsing import NOT_INSTALLED, Outline
from workbench.source.paths import folders_of
from workbench.source.roles import role

CONTAINS = "CONTAINS"


def statements(context: Context, changed: Iterable[str]) -> Statements:
    """State the folders, then each file as `changed` gives it, which is once it is parsed."""
    checkout = context.checkout
    if checkout.is_reshaped:
        yield "folders", _folders(context)
    before = declared = checkout.cache.get("state", "entry points", set())
    if context.components:
        declared = context.components.entry_points
        checkout.cache.put("state", "entry points", declared)
    for path in chain(changed, sorted((before ^ declared) - checkout.changed)):
        outline = checkout.outline(path)
        gaps = []
        reason = outline and (outline.skipped or outline.note)
        # Files that lack their grammar are named once a language, among the language gaps.
        if outline and reason and reason != NOT_INSTALLED:
            gaps.append(Gap("skipped" if outline.skipped else "problem", path, reason))
        statement = Statement()
        if path in checkout.files:
            statement = _file(context, path, outline, is_declared=path in declared)
        is_parsed = outline is not None and not outline.skipped
        symbols = max(len(statement.upserts) - 1, 0)
        context.report(f"file:{path}", gaps, indexed=int(is_parsed), symbols=symbols)
        yield f"file:{path}", statement
    if checkout.changed:
        update_gaps(checkout, checkout.changed)


def _folders(context: Context) -> Statement:
    parents = {path.rpartition("/")[0] for path in context.checkout.files}
    upserts, claims = [], []
    for folder in sorted({folder for parent in parents for folder in folders_of(f"{parent}/-")}):
        name = context.repo if folder == "." else folder.rpartition("/")[2]
        upserts.append(Upsert(context.key(folder), name, None, {"kind": "module"}))
        if folder != ".":
            claims.append(_in_folder(context, folder, "module"))
    return Statement(upserts, claims)


def _in_folder(context: Context, path: str, kind: str) -> Claim:
    folder = context.key(path.rpartition("/")[0] or ".")
    return Claim(folder, CONTAINS, context.key(path), cite(path), {"kind": kind})


def _file(context: Context, path: str, outline: Outline | None, is_declared: bool) -> Statement:
    hint = context.checkout.role_in_text(path) or ("entry_point" if is_declared else None)
    properties: Json = {"kind": "file", "role": role(path, hint)}
    language = context.checkout.language(path)
    if outline and language and not outline.skipped:
        properties |= {"language": language.name, "lines": outline.lines}
    doc = outline.doc if outline else ""
    upserts = [Upsert(context.key(path), path.rpartition("/")[2], doc or None, properties)]
    claims = [_in_folder(context, path, "file")]

    by_key: dict[str, list[Symbol]] = {}
    for symbol in map(Symbol._make, outline.symbols if outline else ()):
        if symbol.name:
            by_key.setdefault(context.key(path, symbol.name), []).append(symbol)
    for key, overloads in by_key.items():
        name, kind, line, end_line, _ = overloads[0]
        properties = {"kind": kind, "line": line, "end_line": end_line}
        if len(overloads) > 1:
            properties["spans"] = [[one.line, one.end_line] for one in overloads]
        summary = next((one.doc for one in overloads if one.doc), None)
        upserts.append(Upsert(key, name, summary, properties))
        outer = name.rpartition(".")[0]
        while outer and context.key(path, outer) not in by_key:
            outer = outer.rpartition(".")[0]
        claims.append(
            Claim(context.key(path, outer), CONTAINS, key, cite(path, line), {"kind": kind})
        )
    return Statement(upserts, claims)
