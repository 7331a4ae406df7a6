"""HTML and its template languages: the assets of a page, and the templates that it includes."""

from workbench.source.languages.base import Parsed
from workbench.source.languages.markup.resolver import Resolver
from workbench.source.languages.markup.scan import imports_inline, read_page

__all__ = ["Resolver", "parse"]


def parse(path: str, text: str) -> Parsed:
    unread = "an inline script imports modules, and is not read" if imports_inline(text) else ""
    return Parsed([], {}, read_page(text), unread=unread)
