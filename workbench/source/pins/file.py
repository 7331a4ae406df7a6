"""Pinning what a ref cites in one file, and finding it there again.

A pin of format 2 has these fields:

- `path`, `span` and `blob`: where it was made, and a hash of the file's bytes then.
- `commit` and `repo`: what was checked out, and in a shared store whose (`pinning.py` adds them).
- `symbol`: the cited symbol or section, or the one around the cited lines.
- `hash` and `words`: hashes of what it means, and of its comments.
- `run`: for lines that are no whole symbol, how to search for their tokens (see `scope.py`).
- `as_text`: `hash` and `run` for the same lines as plain text, which serve when the file does not
  parse. A pin without `words` has no other meaning than that.
- `neighbours`: marks of the lines around a run, which show where it is once edited.
- `text`: the cited lines, unless they hold a credential, and `cut` if that is not all of them.
"""

from functools import cached_property
from typing import TYPE_CHECKING

from plans.issues import near
from plans.model import Json
from workbench.source.languages.export_names import with_export_name
from workbench.source.languages.table import ending, language_of, parsed_as
from workbench.source.pins.base import CODE, Match, Missing, Span, blob_of, checksum, line_span
from workbench.source.pins.edited import Lines
from workbench.source.pins.format_1 import Format1Text
from workbench.source.pins.outline import Parts, parts_of
from workbench.source.pins.reading import DOCUMENTS, Flat, Reading, as_text, by_meaning
from workbench.source.pins.scope import Run, Scope
from workbench.source.text import Unreadable, source_text, split_lines

if TYPE_CHECKING:
    from workbench.source.pins.syntax.outlined import OutlinedTree

__all__ = ["CitedFile", "Match", "Missing", "blob_of"]

_MOST_LINES, _MOST_CHARACTERS = 60, 4000


class CitedFile:
    """One version of a file. It is parsed at most once, and only when a pin needs that."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self._data = path, data
        self._parsed_as = parsed_as(path, data)
        self.language = language_of(self._parsed_as)
        self._scopes: dict[tuple[str | None, bool], Scope] = {}

    @cached_property
    def blob(self) -> str:
        return blob_of(self._data)

    @cached_property
    def lines(self) -> list[str]:
        """The lines as people are shown them. Those of a file that is no text are blank."""
        if self._text is None:
            return ["" for _ in self._format_1.lines]
        return split_lines(self._text)

    @property
    def names(self) -> list[str]:
        """Its qualified symbols, or a document's section slugs."""
        return list(self._parts.spans)

    @property
    def has_errors(self) -> bool:
        """Whether it is code that could not be parsed in full."""
        return self.language is not None and self._meaning is None

    def tokens(self, symbol: str | None) -> tuple[str, ...]:
        """Return what a symbol or the whole file means, without the symbol's own name."""
        if symbol is not None and symbol not in self._parts.spans:
            return ()
        return self._scope(symbol, as_text=not self._has_meaning(symbol)).texts

    def pin(self, fragment: str) -> Json:
        """Pin the whole file, some lines, a symbol or a section. Raises Missing if it is not here."""
        span = line_span(fragment)
        if span is None:
            return self._pin_whole(self._resolve(fragment) if fragment else None)
        if not 1 <= span.first <= span.last <= len(self.lines):
            raise Missing(f"the file has lines 1 to {len(self.lines)}")
        if symbol := self._symbol_on(span):
            return self._pin_whole(symbol)
        return self._pin_lines(span)

    def find(self, pin: Json, symbol: str | None) -> Match:
        """Find pinned text here. `symbol` is the name that the pin's symbol has now."""
        is_same_name = symbol == pin.get("symbol")
        if is_same_name and self.blob == pin["blob"] and ending(self.path) == ending(pin["path"]):
            return Match("same", *pin["span"])
        if symbol is not None and symbol not in self._parts.spans:
            if self.has_errors and is_same_name:  # the error may hide it from the parser
                return self._find_unparsed(pin)
            return Match("missing")
        is_text = "words" not in pin or self._reading(symbol) is None
        if "run" in pin:
            return self._find_lines(pin, symbol, is_text)
        span = self._span(symbol)
        if is_text:
            is_same = self._scope(symbol, as_text=True).hashes["hash"] == pin["as_text"]["hash"]
            return Match("same" if is_same and self._is_closed(span) else "changed", *span)
        hashes = self._scope(symbol).hashes
        if hashes["hash"] != pin["hash"]:
            return Match("changed", *span)
        return Match("same" if hashes["words"] == pin["words"] else "reworded", *span)

    def find_format_1(self, pin: Json, fragment: str) -> Match:
        """Find the text of a pin of format 1, whose ref has this fragment."""
        text, span = self._format_1, line_span(fragment)
        if not fragment:
            return text.compare(pin, (Span(1, len(text.lines)),))
        if span and "lines" in pin:
            return text.search(pin, span)
        if span:
            is_there = 1 <= span.first <= span.last <= len(text.lines)
            return text.compare(pin, (span,)) if is_there else Match("missing")
        try:
            return text.compare(pin, tuple(self._parts.spans[self._resolve(fragment)]))
        except Missing:
            return Match("missing")

    @cached_property
    def _text(self) -> str | None:
        try:
            return source_text(self.path, self._data).text
        except Unreadable:
            return None

    @cached_property
    def _is_lossy(self) -> bool:
        """Whether decoding lost bytes, so that an edit to them would not show in the text."""
        return self._text is None or (
            "\ufffd" in self._text and source_text(self.path, self._data).is_lossy
        )

    @cached_property
    def _exact_text(self) -> str:
        """The text that is compared. Bytes that are not UTF-8 are read as Latin-1, to lose none."""
        if self._text is None:
            return self._data.decode("latin-1")
        return (
            "".join(f"{line}\n" for line in self._format_1.lines) if self._is_lossy else self._text
        )

    @cached_property
    def _format_1(self) -> Format1Text:
        return Format1Text(self._data)

    @cached_property
    def _parts(self) -> Parts:
        return parts_of(self.path, self._data, self._text or "")

    @cached_property
    def _meaning(self) -> Reading | None:
        if self._text is None or (self.language and self._parts.has_errors):
            return None
        return by_meaning(self._parsed_as, self._exact_text)

    def _reading(self, symbol: str | None) -> Reading | None:
        """Return what gives a symbol or the file its meaning, or None if only its text counts."""
        if self._meaning or symbol is None or self._outlined is None:
            return self._meaning
        return (
            self._outlined if self._outlined.is_sound(symbol, self._parts.spans[symbol]) else None
        )

    @cached_property
    def _outlined(self) -> "OutlinedTree | None":
        """The tree of an outlined file with errors, which are common where there are macros."""
        if not (self.language and self.language.is_outlined):
            return None
        from workbench.source.pins.syntax import outlined

        return outlined.read(self.language, self._exact_text)

    @cached_property
    def _plain(self) -> Flat:
        return as_text(
            self._format_1.lines if self._text is None else split_lines(self._exact_text)
        )

    @cached_property
    def _bare_lines(self) -> Lines:
        return Lines(self.lines)

    def _scope(self, symbol: str | None, as_text: bool = False) -> Scope:
        if (symbol, as_text) not in self._scopes:
            reading = self._plain if as_text else self._reading(symbol) or self._plain
            spans = self._parts.spans[symbol] if symbol else None
            tokens = reading.of_symbol(symbol, spans) if symbol and spans else reading.tokens
            self._scopes[symbol, as_text] = Scope(tokens)
        return self._scopes[symbol, as_text]

    def _has_meaning(self, symbol: str | None) -> bool:
        """Whether there is more to compare than text: not so for nothing but comments."""
        return self._reading(symbol) is not None and self._scope(symbol).has_code

    def _span(self, symbol: str | None) -> Span:
        if symbol is None:
            return Span(1, len(self.lines))
        spans = self._parts.spans[symbol]
        return Span(spans[0].first, min(max(last for _, last in spans), len(self.lines)))

    def _resolve(self, wanted: str) -> str:
        """Return the symbol or section that a fragment names."""
        spans, headings, _, unknown = self._parts
        if unknown:
            raise Missing(f"its symbols are unknown, as {unknown}")
        if wanted in spans:
            return wanted
        if (exported := with_export_name(wanted, self.path)) in spans:
            return exported
        if self.path.lower().endswith(DOCUMENTS):
            from workbench.source.documents.base import slug_of

            what, slug = "heading", headings.get(wanted.casefold()) or slug_of(wanted)
            fitting = [slug] if slug in spans else []
        else:
            dotted = wanted.replace("::", ".")
            ending_alike = [name for name in spans if name.endswith(f".{dotted}")]
            what, fitting = "symbol", [dotted] if dotted in spans else ending_alike
        if len(fitting) == 1:
            return fitting[0]
        others = sorted(fitting)[:5] or near(wanted, spans)
        hint = f" (it has {', '.join(others)})" if others else ""
        raise Missing(f"the file has no {what} {wanted}{hint}")

    def _symbol_on(self, span: Span) -> str | None:
        """Return the symbol that is all the code on some lines, if there is one."""
        inside = [
            name
            for number in range(span.first, span.last + 1)
            for name in self._names_by_line.get(number, ())
            if self._span(name).last <= span.last
        ]
        if not inside:
            return None
        widest = max(
            inside, key=lambda name: (self._span(name).last - self._span(name).first, -len(name))
        )
        if not (self.language and self._meaning and self._has_meaning(widest)):
            first, last = self._span(widest)
            around = self.lines[span.first - 1 : first - 1] + self.lines[last : span.last]
            return None if "".join(around).strip() else widest
        whole, own = self._scope(None), self._scope(widest)
        run = whole.run_at(span)
        cited = whole.code[run.start : run.stop] if run else []
        lines = [[one.first for one in code if one.kind == CODE] for code in (cited, own.code)]
        return widest if lines[0] == lines[1] else None

    @cached_property
    def _names_by_line(self) -> dict[int, list[str]]:
        names: dict[int, list[str]] = {}
        for name in self._parts.spans:
            names.setdefault(self._span(name).first, []).append(name)
        return names

    def _symbol_around(self, span: Span) -> str | None:
        """Return the innermost symbol that holds all of some lines."""
        sizes = {
            name: last - first
            for name, spans in self._parts.spans.items()
            for first, last in spans
            if first <= span.first and span.last <= last and (first, last) != span
        }
        return min(sizes, key=sizes.__getitem__, default=None)

    def _pin_whole(self, symbol: str | None) -> Json:
        plain = {"hash": self._scope(symbol, as_text=True).hashes["hash"]}
        hashes = self._scope(symbol).hashes if self._has_meaning(symbol) else plain
        return self._place(symbol, self._span(symbol)) | hashes | {"as_text": plain}

    def _pin_lines(self, span: Span) -> Json:
        symbol = self._symbol_around(span)
        if symbol and not self.language and span.first <= self._span(symbol).first + 1:
            symbol = None  # they may hold its heading, which is no part of a section's tokens
        scope = self._scope(symbol, as_text=True)
        described = scope.describe(scope.run_at(span) or Run(0, 0), span)
        plain = {"hash": described["hash"], "run": described["run"]}
        run = self._scope(symbol).run_at(span) if self._reading(symbol) else None
        hashes = self._scope(symbol).describe(run, span) if run else plain
        neighbours = self._bare_lines.neighbours(span, self._span(symbol))
        return self._place(symbol, span) | hashes | {"as_text": plain, "neighbours": neighbours}

    def _place(self, symbol: str | None, span: Span) -> Json:
        """Return the fields that say where a pin was made, and what stood there."""
        from plans.secrets import find_secret

        pin: Json = {"path": self.path, "blob": self.blob, "span": list(span)}
        if symbol:
            pin["symbol"] = symbol
        lines = self.lines[span.first - 1 : span.last]
        head = "\n".join(lines[:_MOST_LINES])
        # More than is kept is searched, since the cut may fall within a credential.
        if self._text is not None and not find_secret(head[: 2 * _MOST_CHARACTERS]):
            pin["text"] = head[:_MOST_CHARACTERS]
            if len(lines) > _MOST_LINES or len(head) > _MOST_CHARACTERS:
                pin["cut"] = True
        return pin

    def _find_lines(self, pin: Json, symbol: str | None, is_text: bool) -> Match:
        scope = self._scope(symbol, as_text=is_text)
        wanted = pin | pin["as_text"] if is_text else pin
        run = scope.find(wanted)
        if run is None:
            copies = [scope.span_of(one) for one in scope.copies(wanted)]
            found = self._bare_lines.locate(pin, self._span(symbol), copies)
            return Match("changed", *found) if found else Match("missing")
        span = scope.span_of(run)
        if edited := self._bare_lines.edited_original(pin, self._span(symbol), span):
            return Match("changed", *edited)
        if is_text:
            return Match("same", *span)
        words = scope.words_of(run, pin)
        if checksum(word.text for word in words) != pin["words"]:
            return Match("reworded", *self._as_cited(pin, symbol, span))
        if words:
            span = Span(min(span.first, words[0].first), max(span.last, words[-1].last))
        return Match("same", *self._as_cited(pin, symbol, span))

    def _as_cited(self, pin: Json, symbol: str | None, span: Span) -> Span:
        """Return the very lines that were cited, blank ones too, if they still stand at a span."""
        scope = self._scope(symbol, as_text=True)
        for first, last in map(scope.span_of, scope.copies(pin["as_text"])):
            if first <= span.last and span.first <= last:
                return Span(first, last)
        return span

    def _find_unparsed(self, pin: Json) -> Match:
        """Find by its text what a syntax error has taken out of the outline."""
        if "run" in pin:
            match = self._find_lines(pin, None, is_text=True)
            scope = self._scope(None, as_text=True)
            is_alone = len(scope.copies(pin["as_text"])) == 1
            # Without its symbol, a line that is found may be another symbol's.
            is_sure = is_alone and match.first == pin["span"][0]
            return (
                match._replace(status="changed")
                if match.status == "same" and not is_sure
                else match
            )
        first, last = pin["span"]
        opening = pin.get("text", "").partition("\n")[0]
        starts = [at for at, line in enumerate(self.lines) if line == opening] if opening else []
        for start in starts:
            span = Span(start + 1, min(start + 1 + last - first, len(self.lines)))
            is_same = checksum(self.lines[start : span.last]) == pin["as_text"]["hash"]
            if len(starts) == 1:
                return Match("same" if is_same and self._is_closed(span) else "changed", *span)
        return Match("missing")

    def _is_closed(self, span: Span) -> bool:
        """Whether a symbol ends at its span. With syntax errors, the parser may have cut it short."""
        if not self.has_errors or span.last >= len(self.lines):
            return True
        opening = self.lines[span.first - 1]
        code = (line for line in self.lines[span.last :] if not line.lstrip().startswith("#"))
        below = next((line for line in code if line.strip()), "")
        above = self.lines[span.first - 2].strip() if span.first > 1 else ""
        is_deeper = len(below) - len(below.lstrip()) > len(opening) - len(opening.lstrip())
        return not is_deeper and not above.startswith("@")
