"""From the bytes of a source file to its text."""

import re
from typing import NamedTuple

from plans.decode import encoding_of

_CODING = re.compile(rb"(?:[ \t\f]*(?:#[^\n]*)?\r?\n)?[ \t\f]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")
_CONTROLS = re.compile("[\x01-\x08\x0e-\x19\x1c-\x1f]")
_SAMPLE = 8000


class Unreadable(Exception):
    pass


class Text(NamedTuple):
    text: str  # its lines end in \n
    guessed: bool  # it names no encoding and is not UTF-8


def source_text(data: bytes, is_python: bool = False) -> Text:
    encoding, guessed = encoding_of(data[:4]), False
    if is_python and encoding == "utf-8" and (declared := _CODING.match(data[:2000])):
        encoding = declared[1].decode()
    elif encoding == "utf-8" and not data.isascii():
        encoding = ""
    try:
        text = data.decode(encoding or "utf-8")
    except LookupError:
        raise Unreadable(f"it is undecodable: there is no encoding {encoding}") from None
    except ValueError:
        if encoding and encoding != "utf-8-sig":
            raise Unreadable(f"it is binary, or undecodable as {encoding}") from None
        # Code's own syntax is ASCII in every legacy encoding, so its structure comes out right.
        text, guessed = data.removeprefix(b"\xef\xbb\xbf").decode("cp1252", "replace"), True
    sample = text[:_SAMPLE]
    if "\0" in sample or len(_CONTROLS.findall(sample)) > len(sample) // 20 + 2:
        raise Unreadable("it is binary")
    return Text(text.replace("\r\n", "\n").replace("\r", "\n"), guessed)
