"""Markdown: CommonMark with GitHub's tables, and the links in its HTML."""

import html
import re
from collections.abc import Callable
from functools import cache

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from workbench.source.documents import base, front_matter
from workbench.source.documents.base import Block, Content, Heading, Reference

_Rule = Callable[[StateInline, bool], bool]
_DEEPEST = 40  # the parser drops what lies deeper
# MkDocs indents the text of its notes and tabs, which CommonMark would take for code.
_INDENTS_TEXT = re.compile(r"^(?:!!!|\?\?\?\+?|===) +[\w\"]", re.MULTILINE)
_HEADING_ID = re.compile(r"\{:? *#([^\s{}]+)[^{}]*\}$")
_FOOTNOTE = re.compile(r"^( {0,3})(?=\[\^[^\]\n]+\]:)", re.MULTILINE)
# With a space inside the brackets, or a word before them, it is a shell's test or an index.
_WIKI_LINK = re.compile(r"(?<![A-Za-z0-9_)])!?\[\[(?!\s)([^\[\]\n]{1,300}+)\]\]")
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1>|\Z)", re.DOTALL | re.I)
_TAG = re.compile(r"</?([A-Za-z][\w.-]*+)([^<>]*+)>")
_ATTRIBUTE = re.compile(r"""\s(href|src|id|name)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""", re.I)


def read(text: str, is_mdx: bool = False) -> Content:
    content = Content()
    # Unescaped, a footnote of one word would be the definition of a link.
    text = _FOOTNOTE.sub(r"\1\\", front_matter.extract(text, content))
    level, row = 0, None
    for token in _parser(not is_mdx and not _INDENTS_TEXT.search(text)).parse(text):
        line = token.map[0] + 1 if token.map else 0
        if token.level == _DEEPEST - 1 and token.nesting > 0:
            content.problems.append((line, "it is nested too deeply, so parts are missing"))
        if token.type == "heading_open":
            level = 0 if token.level else int(token.tag[1])  # one in a quote or list is no section
        elif token.type == "tr_open":
            row = Block(line, "")
        elif token.type == "tr_close" and row:
            content.blocks.append(row._replace(text=row.text.removeprefix(" | ")))
            row = None
        elif token.type in ("fence", "code_block"):
            content.blocks.append(Block(line, token.content, is_code=True))
        elif token.type == "html_block":
            content.blocks.append(Block(line, _html(token.content, line, content).strip()))
        elif token.type == "inline":
            words = _inline(token, line, content)
            if row:
                row = row._replace(text=f"{row.text} | {words}")
            elif level:
                if named := _HEADING_ID.search(words):
                    content.anchors.append((line, named[1]))
                    words = words[: named.start()]
                content.headings.append(Heading(line, level, " ".join(words.split())))
                level = 0
            else:
                content.blocks.append(Block(line, words))
    return content


@cache
def _parser(has_indented_code: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    parser.normalizeLink = str  # type: ignore[method-assign, assignment]  # keep links as written
    parser.inline.ruler.at("backticks", _with_positions(rules_inline.backtick))
    for name in ("link", "image", "html_inline"):
        parser.inline.ruler.at(name, _with_positions(getattr(rules_inline, name)))
    parser.inline.ruler.after("image", "wiki_link", _with_positions(_wiki_link))
    return parser if has_indented_code else parser.disable("code")


def _wiki_link(state: StateInline, silent: bool) -> bool:
    """Read `[[page]]`. While the parser looks for the end of another link's text, it is none."""
    found = None if silent else _WIKI_LINK.match(state.src, state.pos, state.posMax)
    if found:
        state.push("wiki_link", "", 0).content = found[1]
        state.pos = found.end()
    return bool(found)


def _with_positions(rule: _Rule) -> _Rule:
    """Wrap a rule to record where its tokens start, as the parser gives lines only for blocks."""

    def positioned(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        for token in state.tokens[count:]:
            token.meta.setdefault("start", start)
        return True

    return positioned


def _inline(parent: Token, line: int, content: Content) -> str:
    words, counted, struck, is_linked = [], 0, 0, False
    for token in parent.children or ():
        start = max(token.meta.get("start", 0), counted)
        line, counted = line + parent.content.count("\n", counted, start), start
        struck += token.nesting if token.tag == "s" else 0
        if struck:
            continue
        if token.type == "link_open":
            target = str(token.attrs["href"])
            content.references.append(Reference(line, base.LINK, target))
            is_linked = True
        elif token.type == "link_close":
            is_linked = False
        elif token.type == "image":
            content.references.append(Reference(line, base.EMBED, str(token.attrs["src"])))
        elif token.type == "wiki_link":
            content.references.append(Reference(line, base.WIKI, token.content))
            words.append(token.content.replace("|", " "))
        elif token.type == "html_inline":
            words.append(_html(token.content, line, content))
        elif token.type in ("softbreak", "hardbreak"):
            words.append("\n")
        else:
            words.append(token.content)
            # The text of a link to a site or an anchor names what is there.
            if token.type == "code_inline" and not (is_linked and re.match(r"#|\w+://", target)):
                content.references.append(Reference(line, base.MENTION, token.content.strip()))
    return "".join(words)


def _html(source: str, line: int, content: Content) -> str:
    source, counted = _HIDDEN.sub(lambda found: "\n" * found[0].count("\n"), source), 0
    for tag in _TAG.finditer(source):
        line, counted = line + source.count("\n", counted, tag.start()), tag.start()
        for name, *spellings in _ATTRIBUTE.findall(tag[2]):
            name, value = name.lower(), html.unescape("".join(spellings))
            if name in ("href", "src"):
                content.references.append(
                    Reference(line, base.LINK if name == "href" else base.EMBED, value)
                )
            elif name == "id" or tag[1].lower() == "a":
                content.anchors.append((line, value))
    return html.unescape(_TAG.sub(lambda tag: "\n" if tag[1].lower() == "br" else "", source))
