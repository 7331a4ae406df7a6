"""Vue, Svelte and Astro components: their scripts, their template and the files that they name."""

import re
from typing import NamedTuple

from workbench.source.languages.css.scan import references
from workbench.source.languages.javascript import brace_templates, vue_templates
from workbench.source.languages.table import ending
from workbench.source.languages.tags import ATTRIBUTES, COMMENT, Piece, attributes, on_own_lines

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---", re.DOTALL | re.MULTILINE)
_BLOCK = re.compile(rf"{COMMENT}|<(/?)([a-z][\w:-]*+)({ATTRIBUTES})>?", re.DOTALL)
_SCRIPT_TYPES = ("", "module", "ts", "text/javascript", "text/typescript")
_ENDINGS = {"": ".js", "js": ".js", "jsx": ".js", "ts": ".ts", "typescript": ".ts", "tsx": ".tsx"}


class Sections(NamedTuple):
    """The parts of a component. In each, every line has the number that it has in the file."""

    script: str
    ending: str  # of a file in the script's language
    rest: str  # all but the scripts
    template: list[tuple[int, int]]  # the offsets of the markup, from and to
    files: list[tuple[str, str, int]]  # the kind of import, its specifier and its offset
    unread_script: str  # the name of a language that is not read
    unread_template: str


def split(path: str, text: str) -> Sections:
    form = ending(path)
    scripts: list[tuple[int, int]] = []
    markup: list[tuple[int, int]] = []
    files: list[tuple[str, str, int]] = []
    script_ending, unread_script, unread_template, position = ".js", "", "", 0
    if form == ".astro":
        script_ending = ".ts"
        if front := _FRONT_MATTER.match(text):
            scripts.append(front.span(1))
            position = front.end()
    if form != ".vue":
        markup.append((position, len(text)))
    while tag := _BLOCK.search(text, position):
        position, name = tag.end(), tag[2]
        # All of a Vue file is in blocks. In the others, markup stands between them.
        if not name or tag[1] or not (form == ".vue" or name in ("script", "style")):
            continue
        given = {key: value for key, value, _ in attributes(text, *tag.span(3))}
        start, language = position, given.get("lang", "").lower()
        end = position = start if tag[3].endswith("/") else _block_end(text, name, start)
        source = given.get("src", "")
        if source.startswith(".") or (source and form == ".vue"):
            files.append(("import", source, tag.start()))
        if name == "style":
            found = references(text[start:end], line_comments=language not in ("", "css"))
            files += [("mention", url, start + at) for at, _, url in found if url.startswith(".")]
        elif name == "script" and given.get("type", "") in _SCRIPT_TYPES:
            if language in _ENDINGS:
                scripts.append((start, end))
                script_ending = max(script_ending, _ENDINGS[language])  # .js, .ts, .tsx
            else:
                unread_script = language
        elif name == "template" and language in ("", "html"):
            markup.append((start, end))
        elif name == "template":
            unread_template = language
    script = on_own_lines(text, _script_pieces(text, scripts))
    edges = [0, *(offset for span in scripts for offset in span), len(text)]
    around = zip(edges[::2], edges[1::2], strict=True)
    rest = on_own_lines(text, ((start, text[start:end]) for start, end in around))
    return Sections(script, script_ending, rest, markup, files, unread_script, unread_template)


def template_code(path: str, text: str, sections: Sections) -> str:
    """Return TSX that uses the names which the template uses, on the same lines."""
    form = ending(path)
    pieces: list[Piece] = []
    for start, end in sections.template:
        if form == ".vue":
            pieces += vue_templates.translate(text, start, end)
        else:
            pieces += brace_templates.translate(text, start, is_astro=form == ".astro")
    return on_own_lines(text, pieces)


def _script_pieces(text: str, scripts: list[tuple[int, int]]) -> list[Piece]:
    pieces: list[Piece] = []
    for start, end in scripts:
        pieces += [(start, text[start:end]), (end, ";")]
    return pieces[:-1]


def _block_end(text: str, name: str, start: int) -> int:
    """Return where the content of a block ends. Only templates nest."""
    if name != "template":
        end = text.find(f"</{name}", start)
        return end if end >= 0 else len(text)
    depth = 1
    for tag in _BLOCK.finditer(text, start):
        if tag[2] == name and not tag[3].endswith("/"):
            depth += -1 if tag[1] else 1
            if not depth:
                return tag.start()
    return len(text)
