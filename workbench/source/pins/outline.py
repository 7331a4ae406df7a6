"""The named parts of a file: its symbols, or a document's sections."""

from functools import lru_cache
from typing import NamedTuple

from workbench.source.languages.table import ending, language_of, parsed_as
from workbench.source.pins.base import Span
from workbench.source.pins.reading import DOCUMENTS


class Parts(NamedTuple):
    spans: dict[str, list[Span]]  # by qualified name or slug; overloads have several
    headings: dict[str, str] = {}  # the slug for the text of each heading
    has_errors: bool = False
    unknown: str | None = None  # why the file could not be outlined


@lru_cache(maxsize=1)  # an edited file is outlined to follow its keys, and then for its pins
def parts_of(path: str, data: bytes, text: str) -> Parts:
    """Outline a file. It is parsed now, so no index is needed."""
    if ending(path) in DOCUMENTS:
        return _sections(path, text)
    from workbench.source.parsing import outline_of

    outline = outline_of(path, data)
    if outline.skipped:
        is_code = language_of(parsed_as(path, data)) is not None
        return Parts({}, has_errors=is_code, unknown=outline.skipped)
    spans: dict[str, list[Span]] = {}
    for name, _, first, last, _ in outline.symbols:
        spans.setdefault(name, []).append(Span(first, last))
    has_errors = "syntax errors" in (outline.note or "")
    return Parts({name: sorted(found) for name, found in spans.items()}, has_errors=has_errors)


def _sections(path: str, text: str) -> Parts:
    from workbench.source.documents.pages import parse

    page = parse(path, text)
    whole, *sections = page.sections
    # The title starts no section of the index, but it can be cited like any heading.
    titles = [whole._replace(slug=slug) for slug, section in page.headings.items() if not section]
    sections = [*titles, *sections]
    spans = {one.slug: [Span(one.line, one.end_line)] for one in sections}
    return Parts(spans, {one.name.casefold(): one.slug for one in reversed(sections)})
