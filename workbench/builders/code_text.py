"""Turn the text of each changed file into terms for the text index."""

import marshal
import posixpath
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

from workbench.source.checkout import Checkout
from workbench.source.languages.base import Symbol
from workbench.source.languages.table import NOTEBOOK, ending
from workbench.source.parsing import is_minified
from workbench.source.roles import role
from workbench.source.text import Unreadable
from workbench.store.code_terms import DEFINED, IN_PATH, NAME, message_pairs, terms_of
from workbench.store.code_text import LAST_LINE, LINE_TYPE, FileTerms, TextFile

# Translations, data, credentials and common binary files: none is read.
_NOT_SOURCE = re.compile(
    r"\.(?:pot?|mo|xlf|xliff|csv|tsv|jsonl|log|snap|svg|map|pem|key|crt"
    r"|png|jpe?g|gif|ico|webp|pdf|woff2?|ttf|zip|gz|jar)$|(?:^|/)\.env[^/]*$",
    re.IGNORECASE,
)
_MOST_UNPARSED = 500_000  # characters of a file that no parser reads; a longer one is data
_BATCH = 100  # files whose new words are stemmed in one call


def changed_terms(checkout: Checkout) -> dict[str, FileTerms | None]:
    """Return the terms of each changed file, or None for one that is gone or is not searched."""
    changes: dict[str, FileTerms | None] = dict.fromkeys(sorted(checkout.changed))
    known: dict[str, list[str]] = {}
    texts = _texts(checkout)
    while batch := list(islice(texts, _BATCH)):
        # Splitting at spaces first leaves far less for the pattern to read.
        pieces = {piece for file, text in batch for piece in (_stem_of(file.path), *text.split())}
        known |= terms_of({*NAME.findall(" ".join(pieces))} - known.keys())
        for file, text in batch:
            outline = checkout.outline(file.path)
            symbols = list(map(Symbol._make, outline.symbols)) if outline else []
            changes[file.path] = _file_terms(file, text, symbols, known)
    return changes


def _texts(checkout: Checkout) -> Iterator[tuple[TextFile, str]]:
    for path in sorted(checkout.added | checkout.edited):
        outline = checkout.outline(path)
        purpose = role(path, checkout.role_in_text(path))
        if purpose in ("lock", "generated") or _NOT_SOURCE.search(path):
            continue
        try:
            text = checkout.text(path, keep=False)
            if ending(path) == NOTEBOOK:
                from workbench.source.languages.python.notebook import plain_text

                text = plain_text(text)
        except Unreadable:
            continue
        is_parsed = outline is not None and not outline.skipped
        is_data = len(text) > _MOST_UNPARSED or (purpose != "doc" and is_minified(text))
        if is_parsed or not is_data:
            yield TextFile(path, purpose, 0, checkout.content(path)), text


def _stem_of(path: str) -> str:
    return posixpath.splitext(path)[0]


def _file_terms(
    file: TextFile, text: str, symbols: list[Symbol], known: dict[str, list[str]]
) -> FileTerms:
    lines: dict[str, array[int]] = defaultdict(partial(array, LINE_TYPE))
    size, has_messages = 0, file.role not in ("doc", "test")
    for number, line in enumerate(text.split("\n")[:LAST_LINE], 1):
        names = NAME.findall(line)
        size += len(names)
        for name in names:
            for term in known[name]:
                lines[term].append(number)
        if has_messages and ('"' in line or "'" in line or "`" in line):
            pairs = message_pairs(line)
            for pair in pairs:
                # With the count, a search can tell how much of the message it has matched.
                lines[pair].extend((number, min(len(pairs), LAST_LINE)))
    for symbol in symbols:
        lines[DEFINED + symbol.name.rpartition(".")[2]].append(min(symbol.line, LAST_LINE))
    for name in NAME.findall(_stem_of(file.path)):
        for term in known[name]:
            lines[term].append(0)
            lines[IN_PATH + term].append(0)
    packed = marshal.dumps({term: found.tobytes() for term, found in lines.items()})
    return FileTerms(file._replace(size=size), packed)
