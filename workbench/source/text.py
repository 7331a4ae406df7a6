"""From the bytes of a file of the checkout to its text."""

import json
import re
import tokenize
from typing import NamedTuple

from workbench.source.languages.table import LANGUAGES, language_of, parsed_as

LOSSY = "it is undecodable as UTF-8, so some of its characters were replaced"
_CONTROLS = re.compile("[\x01-\x08\x0e-\x19\x1c-\x1f]")
_SAMPLE = 8000


class Unreadable(Exception):
    """A file cannot be used. The message says why, as in "it is binary"."""


class Text(NamedTuple):
    text: str  # its lines end in \n
    is_lossy: bool  # some bytes were not UTF-8, and became U+FFFD


def source_text(path: str, data: bytes) -> Text:
    """Decode a file, whether it is read as code, as a document or as cited evidence."""
    encoding: str = json.detect_encoding(data)
    try:
        if encoding == "utf-8" and language_of(parsed_as(path, data)) is LANGUAGES["python"]:
            # tokenize refuses a null, and a line that is not UTF-8 even above the coding line.
            head = data[:_SAMPLE].decode(errors="replace").encode().replace(b"\0", b"").splitlines()
            encoding, _ = tokenize.detect_encoding(iter(head).__next__)
        # Code's own syntax is ASCII in every legacy encoding, so its structure comes out right.
        text = data.decode(encoding, "replace" if encoding.startswith("utf-8") else "strict")
    except (SyntaxError, LookupError) as error:
        raise Unreadable(f"it is undecodable: {error}") from None
    except ValueError:
        raise Unreadable(f"it is binary, or undecodable as {encoding}") from None
    sample = text[:_SAMPLE]
    if "\0" in sample or len(_CONTROLS.findall(sample)) > len(sample) // 20 + 2:
        raise Unreadable("it is binary")
    is_lossy = "\ufffd" in text and text != data.decode(encoding, "ignore")
    return Text(text.replace("\r\n", "\n").replace("\r", "\n"), is_lossy)


def split_lines(text: str) -> list[str]:
    """Split at `\\n` alone, as parsers count lines."""
    return text.removesuffix("\n").split("\n") if text else []
