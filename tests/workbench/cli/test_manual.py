"""The links of the README, the contributing page and the manual lead somewhere."""

from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from workbench.source.documents.base import slug_of

PROJECT = Path(__file__).parents[3]
README = PROJECT / "README.md"
MANUAL = sorted(PROJECT.glob("docs/*.md"))


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    tokens = parse(page)
    return {
        slug_of("".join(part.content for part in text.children))
        for opening, text in pairwise(tokens)
        if opening.type == "heading_open"
    }


def local_links(page):
    """Yield the file and anchor of each link or picture that stays in the project."""
    for block in parse(page):
        for token in block.children or ():
            if target := token.attrGet("href") or token.attrGet("src"):
                url = urlsplit(target)
                if not url.scheme:
                    file = page.parent / unquote(url.path) if url.path else page
                    yield file.resolve(), unquote(url.fragment)


def broken_links(page):
    return [
        (file.name, anchor)
        for file, anchor in local_links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize(
    "page", [README, PROJECT / "CONTRIBUTING.md", *MANUAL], ids=lambda page: page.name
)
def test_every_link_and_anchor_resolves(page):
    assert broken_links(page) == []


def test_a_missing_file_or_anchor_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# `--a` flag\n\n[good](#--a-flag), [bad](#other), ![bad](gone.png)\n")
    assert broken_links(page) == [("page.md", "other"), ("gone.png", "")]


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in local_links(README)}
    assert [page.name for page in MANUAL if page.resolve() not in linked] == []
