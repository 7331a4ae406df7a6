"""What the reader of a format gives. Lines count from 1."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import category

from ontology.keys import fold

# The kinds of reference.
LINK = "link"  # a URL or a path
EMBED = "embed"  # a picture, or an included file
PAGE = "page"  # Sphinx's name for a document: its path without the ending
WIKI = "wiki"  # [[page#heading|text]], where the page is named without its folder or ending
LABEL = "label"  # a Sphinx label, which any document may define
MENTION = "mention"  # a code span, which may be anything
NAME = "name"  # marked up as the name of a module or symbol

_MOST_SLUG_BYTES = 80
_IN_SLUG = re.compile(r"[\w -]")


class Heading(NamedTuple):
    line: int
    level: int
    text: str


class Block(NamedTuple):
    """Text without its markup. A table's row is one block, with ` | ` between its cells."""

    line: int
    text: str
    is_code: bool = False


class Reference(NamedTuple):
    line: int
    kind: str
    target: str
    module: str = ""  # the one that the document says it is describing


@dataclass
class Content:
    headings: list[Heading] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    anchors: list[tuple[int, str]] = field(default_factory=list)  # those that are written out
    fields: dict[str, str] = field(default_factory=dict)  # front matter
    problems: list[tuple[int | None, str]] = field(default_factory=list)

    def add_field(self, name: str, value: str) -> None:
        if value := " ".join(value.split()):
            self.fields.setdefault("_".join(name.lower().replace("-", " ").split()), value)


def slug_of(heading: str) -> str:
    """Return GitHub's anchor for a heading, cut short enough for a key."""
    # `\w` leaves out combining marks, without which many scripts cannot be read.
    kept = "".join(one for one in heading if _IN_SLUG.match(one) or category(one).startswith("M"))
    return fold(kept.replace(" ", "-")).encode()[:_MOST_SLUG_BYTES].decode(errors="ignore")
