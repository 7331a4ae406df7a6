"""One document, whatever its format: its sections with their text, and its references."""

from bisect import bisect_right
from typing import NamedTuple

from ontology.keys import fold
from plans.secrets import mask
from plans.text import clip_words
from workbench.source.documents.base import Content, Heading, Reference, slug_of
from workbench.source.documents.decisions import Record, record_of
from workbench.source.languages.table import ending

FIELDS = ("source_url", "captured_at", "author", "contributor")
_MOST_TEXT, _MOST_NAME, _MOST_FIELD = 4000, 200, 2000


class Section(NamedTuple):
    slug: str  # "" for the document itself, which has the text outside all sections
    name: str
    parent: int
    line: int
    end_line: int  # with its subsections
    text: str  # without them
    is_cut: bool


class Page(NamedTuple):
    sections: list[Section]
    references: list[tuple[str, Reference]]  # each with the slug of its section
    headings: dict[str, str]  # the slug of the section that each heading's anchor leads to
    labels: dict[str, str]  # the same for anchors that are written out
    fields: dict[str, str]
    record: Record | None
    problems: list[tuple[int | None, str]]

    def whole(self) -> str:
        """Join the text of all sections, up to the length of a description."""
        parts = (f"{one.name}: {one.text}" if one.slug else one.text for one in self.sections)
        return clip_words(" ".join(parts).strip(), _MOST_TEXT)


def parse(path: str, text: str) -> Page:
    content = _read(path, text)
    headings = [one._replace(text=mask(one.text)) for one in content.headings if one.text]
    anchors = _anchors(headings)
    slugs = ["", *anchors]
    title, has_title = _title(headings, mask(content.fields.get("title", "")))
    if has_title:
        del headings[0], slugs[1]
    headings.insert(0, Heading(1, 0, title or path.rpartition("/")[2]))
    starts = [one.line for one in headings]

    def number_at(line: int) -> int:
        return bisect_right(starts, line) - 1

    texts: list[list[str]] = [[] for _ in headings]
    # Prose first, so that a long listing does not push it out.
    for block in sorted(content.blocks, key=lambda block: block.is_code):
        texts[number_at(block.line)].append(block.text)
    last_line = max(text.count("\n") + (not text.endswith("\n")), 1)
    sections = []
    parents, ends = _nesting(headings, last_line)
    for slug, heading, parent, end, parts in zip(
        slugs, headings, parents, ends, texts, strict=True
    ):
        words = " ".join(mask("\n".join(parts)).split())
        name, kept = clip_words(heading.text, _MOST_NAME), clip_words(words, _MOST_TEXT)
        sections.append(Section(slug, name, parent, heading.line, end, kept, kept != words))

    record = record_of(path, title, content)
    if record:
        record = record._replace(status=_short(record.status), outcome=_short(record.outcome))
    fields = {"author": content.fields.get("authors", "")} | content.fields
    references = [one._replace(target=mask(one.target)) for one in content.references if one.target]
    return Page(
        sections,
        references=[(slugs[number_at(one.line)], one) for one in references],
        headings={one: "" if has_title and not at else one for at, one in enumerate(anchors)},
        labels={fold(mask(name)): slugs[number_at(line)] for line, name in content.anchors},
        fields={
            one: clip_words(mask(fields[one]), _MOST_FIELD) for one in FIELDS if fields.get(one)
        },
        record=record,
        problems=content.problems,
    )


def _read(path: str, text: str) -> Content:
    if ending(path) == ".rst":
        from workbench.source.documents import rst

        return rst.read(text)
    from workbench.source.documents import markdown

    return markdown.read(text, is_mdx=ending(path) == ".mdx")


def _title(headings: list[Heading], stated: str) -> tuple[str, bool]:
    """Return the title, and whether it is the top heading, which then starts no section."""
    if not headings:
        return stated, False
    first, *others = headings
    is_alone = all(one.level > first.level for one in others)
    if is_alone and (first.level == 1 or (others and not stated)):
        return first.text, True
    return stated or (first.text if first.level == 1 else ""), False


def _short(text: str) -> str:
    return clip_words(" ".join(mask(text).split()), _MOST_NAME)


def _anchors(headings: list[Heading]) -> list[str]:
    repeats: dict[str, int] = {}
    for heading in headings:
        slug = base = slug_of(heading.text) or "section"
        while slug in repeats:
            repeats[base] += 1
            slug = f"{base}-{repeats[base]}"
        repeats[slug] = 0
    return list(repeats)


def _nesting(headings: list[Heading], last_line: int) -> tuple[list[int], list[int]]:
    """Return the parent of each section, and the last line of each."""
    parents, ends, unclosed = [0], [last_line] * len(headings), [0]
    for number, heading in enumerate(headings[1:], 1):
        while headings[unclosed[-1]].level >= heading.level:
            ends[unclosed.pop()] = heading.line - 1
        parents.append(unclosed[-1])
        unclosed.append(number)
    return parents, ends
