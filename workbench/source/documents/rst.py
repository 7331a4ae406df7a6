"""reStructuredText, with Sphinx's roles and directives.

docutils drops the body of each directive that it does not know, which is most of Sphinx's, and
is over ten times slower than this scan.
"""

import re

from workbench.source.documents import base
from workbench.source.documents.base import Block, Content, Heading, Reference

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1*")
_BORDER = re.compile(r"\+[-=+]+\+|=+(?: +=+)+|-+(?: +-+)+")
_BULLET = re.compile(r"(?:[-*+•]|\(?(?:\d+|#)[.)]) +")
_FIELD = re.compile(r":([^:`\s][^:`]*):(?: +(.*))?")
_TARGET = re.compile(r"(?:\.\. +_(?:`([^`]+)`|([^:]+)):|__)(?: +(.*))?")
_DIRECTIVE = re.compile(r"\.\. +(?:\|[^|]+\| +)?(?:[\w-]+:)?([\w-]+) ?::(?: +(.*))?")
_INLINE = re.compile(
    r"(?<![\w`\\])(?:``(?P<literal>\S(?:.{0,500}?\S)??)``(?!`)"
    r"|(?::(?:[\w-]{1,30}:)?(?P<role>[\w-]{1,30}):)?`(?P<text>[^`\s][^`]{0,500})`(?P<link>__?)?)",
    re.DOTALL,
)
_EMPHASIS = re.compile(r"(?<![\w*])(\*\*?)([^\s*][^*]{0,200})\1(?![\w*])")
_TITLED = re.compile(r"([^<]*)<([^<>]+)>")

_CODE_NAMES = "class func meth mod attr data exc obj const deco function method module attribute"
_ROLES = {
    **dict.fromkeys(_CODE_NAMES.split(), base.NAME),
    **dict.fromkeys(("ref", "numref"), base.LABEL),
    **dict.fromkeys(("file", "code"), base.MENTION),
    "doc": base.PAGE,
    "download": base.LINK,
}
# Directives by what their argument is.
_FILES = ("include", "literalinclude", "image", "figure")
_MODULES = ("module", "currentmodule", "automodule")
_OBJECTS = re.compile(r"(?:auto)?(?:class|function|method|exception|data|attribute|decorator)")
_VERBATIM = re.compile(
    r"code(?:-block)?|sourcecode|doctest|test(?:code|output|setup|cleanup)|ipython|console"
    r"|math|raw|graphviz|digraph|uml|mermaid|productionlist|parsed-literal|highlight|index"
)


def read(text: str) -> Content:
    return _Scan(text).read()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


class _Scan:
    def __init__(self, text: str) -> None:
        self.lines = [line.expandtabs().rstrip() for line in text.split("\n")]
        self.content = Content()
        self.at = 0  # the next line to read, from 0
        self.styles: list[tuple[str, bool]] = []  # of titles; the order of first use gives levels
        self.module = ""
        self.labels: list[str] = []  # they belong to whatever comes next
        self.is_at_top = True  # where a field list is about the document

    def read(self) -> Content:
        while self.at < len(self.lines):
            text, line = self.lines[self.at].lstrip(), self.at + 1
            if not text:
                self.at += 1
            elif self._title():
                line = self.content.headings[-1].line
            elif text == ".." or text.startswith((".. ", "__ ")):
                self._explicit(text)
            elif _ADORNMENT.fullmatch(text) and text != "::":
                self.at += 1
            elif field := _FIELD.fullmatch(text):
                self._field(field[1], field[2] or "")
            else:
                self._paragraph()
            if text and not text.startswith(".. _"):
                self._place_labels(line)
        self._place_labels(self.at)
        return self.content

    def _place_labels(self, line: int) -> None:
        self.content.anchors += [(line, label) for label in self.labels]
        self.labels.clear()

    def _line(self, at: int) -> str:
        return self.lines[at] if at < len(self.lines) else ""

    def _indented(self, beyond: int, past_blanks: bool = True) -> list[str]:
        """Take the lines that follow and are indented further."""
        start = self.at
        while self.at < len(self.lines):
            line = self.lines[self.at]
            if _indent(line) <= beyond if line else not past_blanks:
                break
            self.at += 1
        return self.lines[start : self.at]

    def _title(self) -> bool:
        first = self.lines[self.at]
        has_overline = bool(_ADORNMENT.fullmatch(first))
        at = self.at + has_overline
        title, underline = self._line(at).strip(), self._line(at + 1)
        if not title or first[0] == " " or not _ADORNMENT.fullmatch(underline):
            return False
        if len(underline) < min(len(title), 4) or first.startswith(".. "):
            return False
        if has_overline and first[0] != underline[0]:
            return False
        if (style := (underline[0], has_overline)) not in self.styles:
            self.styles.append(style)
        level = self.styles.index(style) + 1
        self.content.headings.append(Heading(at + 1, level, self._inline(title, at + 1)))
        self.at = at + 2
        return True

    def _field(self, name: str, value: str) -> None:
        line = self.at = self.at + 1
        rest = self._indented(_indent(self.lines[line - 1]), past_blanks=False)
        value = self._inline("\n".join([value, *map(str.strip, rest)]), line)
        if self.is_at_top and len(self.content.headings) < 2:
            self.content.add_field(name, value)
        else:
            self.content.blocks.append(Block(line, f"{name}: {value}"))

    def _paragraph(self) -> None:
        line, first = self.at + 1, self.lines[self.at]
        text, indent = first.lstrip(), _indent(first)
        self.at, self.is_at_top = line, False
        if bullet := _BULLET.match(text):
            text, indent = text[bullet.end() :], indent + bullet.end()
            if text.startswith(".. "):  # a directive in a list item
                self.at, self.lines[line - 1] = line - 1, " " * indent + text
                return
        if _BORDER.fullmatch(text):
            return
        lines = [text]
        while (more := self._line(self.at)) and not _BORDER.fullmatch(more.lstrip()):
            if _indent(more) != indent and not text.startswith(">>>"):
                break
            lines.append(more.lstrip())
            self.at += 1
        if text.startswith(">>>"):
            self.content.blocks.append(Block(line, "\n".join(lines), is_code=True))
        else:
            lines = [one.strip("| ") for one in lines] if text.startswith("|") else lines
            self._prose(lines, line, indent)

    def _prose(self, lines: list[str], line: int, indent: int) -> None:
        text = "\n".join(lines)
        self.content.blocks.append(Block(line, self._inline(text.removesuffix("::"), line)))
        if text.endswith("::"):
            self._code(indent)

    def _code(self, beyond: int) -> None:
        line = self.at + 1
        self.content.blocks.append(Block(line, "\n".join(self._indented(beyond)), is_code=True))

    def _explicit(self, text: str) -> None:
        line, indent = self.at + 1, _indent(self.lines[self.at])
        self.at = line
        if target := _TARGET.fullmatch(text):
            rest = self._indented(indent, past_blanks=False)
            address = "".join("".join([target[3] or "", *rest]).split())
            if not address:
                self.labels.append(target[1] or target[2] or "")
            elif not address.endswith("_"):
                self._refer(line, base.LINK, address)
        elif directive := _DIRECTIVE.fullmatch(text):
            self._directive(directive[1].lower(), directive[2] or "", line, indent)
        elif text.startswith(".. ["):  # a footnote
            self.content.blocks.append(Block(line, self._inline(text[3:], line)))
        elif text != ".." or self._line(self.at):  # a comment; an empty one takes nothing along
            self._indented(indent)

    def _directive(self, name: str, argument: str, line: int, indent: int) -> None:
        """Read a directive. A body that is not consumed here is read next, as ordinary text."""
        while _indent(more := self._line(self.at)) > indent and (
            option := _FIELD.fullmatch(more.lstrip())
        ):
            self.at += 1
            value = " ".join([option[2] or "", *self._indented(_indent(more), past_blanks=False)])
            if name == "meta":
                self.content.add_field(option[1], value)
            elif option[1] == "name":
                self.content.anchors.append((line, value))
        if _VERBATIM.fullmatch(name):
            self._code(indent)
        elif name == "toctree":
            first = self.at + 1
            for number, entry in enumerate(self._indented(indent), first):
                self._entry(number, entry.strip())
        elif name in _FILES:
            if not argument.startswith("<"):  # one of docutils' own
                self._refer(line, base.EMBED, argument)
        elif name in _MODULES:
            self.module = "" if argument == "None" else argument
            if name != "currentmodule":
                self._refer(line, base.NAME, argument)
        else:
            if _OBJECTS.fullmatch(name):
                self._refer(line, base.NAME, argument.partition("(")[0])
            # A note's text may start as its argument, and go on below.
            rest = self._indented(indent, past_blanks=False) if argument and self.at == line else []
            text_indent = _indent(rest[-1]) if rest else indent + 3
            self._prose([argument, *map(str.lstrip, rest)], line, text_indent)

    def _entry(self, line: int, entry: str) -> None:
        if entry not in ("", "self") and not entry.startswith(".. ") and "*" not in entry:
            titled = _TITLED.fullmatch(entry)
            self._refer(line, base.PAGE, titled[2] if titled else entry)

    def _refer(self, line: int, kind: str, target: str) -> None:
        self.content.references.append(Reference(line, kind, target.strip(), self.module))

    def _inline(self, text: str, line: int) -> str:
        """Note the references of a text, and return its words."""
        counted = 0

        def words(found: re.Match[str]) -> str:
            nonlocal line, counted
            line, counted = line + text.count("\n", counted, found.start()), found.start()
            shown = " ".join((found["literal"] or found["text"]).split())
            if found["literal"] or not (found["role"] or found["link"]):
                self._refer(line, base.MENTION, shown)
                return shown
            titled = _TITLED.fullmatch(shown)
            target = titled[2] if titled else shown
            if found["link"] and titled and not target.endswith("_"):
                self._refer(line, base.LINK, target.replace(" ", ""))
            elif found["role"] in _ROLES and not target.startswith("!"):
                self._refer(line, _ROLES[found["role"]], target.lstrip("~"))
            return (titled and titled[1].strip()) or target.lstrip("~!")

        return _EMPHASIS.sub(r"\2", _INLINE.sub(words, text))
