"""CSS, Sass and Less: imported stylesheets, and the assets in `url()`."""

import posixpath

from workbench.source.languages.base import Parsed
from workbench.source.languages.css.resolver import Resolver
from workbench.source.languages.css.scan import numbered, references

__all__ = ["Resolver", "parse"]


def parse(path: str, text: str) -> Parsed:
    plain = posixpath.splitext(path)[1].lower() == ".css"
    return Parsed([], {}, numbered(text, references(text, line_comments=not plain)))
