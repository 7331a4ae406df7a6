"""CSS, Sass and Less: imported stylesheets, and the assets in `url()`."""

from workbench.source.languages.base import Parsed
from workbench.source.languages.css.resolver import Resolver
from workbench.source.languages.css.scan import numbered, references

__all__ = ["Resolver", "parse"]


def parse(path: str, text: str) -> Parsed:
    plain = path.lower().endswith(".css")
    return Parsed([], {}, numbered(text, references(text, line_comments=not plain)))
