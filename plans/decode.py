"""From the bytes that people and models save to a JSON value."""

import json
import re
from typing import Any, NoReturn

from plans.issues import Invalid
from plans.model import Json

MAX_PAYLOAD_BYTES = 25 * 1024 * 1024
MAX_NESTING = 64


def unreadable(message: str, suggestion: str) -> Invalid:
    return Invalid("validation_error", None, message, suggestion)


def to_text(data: bytes) -> str:
    """Decode a payload or a config file. Bytes that are no text raise Invalid, with their line."""
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        raise undecodable(encoding, before.count("\n") + 1) from None


def undecodable(encoding: str, line: int) -> Invalid:
    name = encoding.upper().removesuffix("-SIG")
    return unreadable(f"Line {line} is not valid {name} text.", "Save the file as UTF-8.")


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    found = dict(pairs)
    if len(found) < len(pairs):
        for name, value in pairs:
            if found[name] != value:
                raise ValueError(f"the field {name[:40]!r} is given twice, with different values")
    return found


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


DECODER = json.JSONDecoder(object_pairs_hook=_unique, parse_constant=_no_constant)


def broken(error: Exception, line: int = 1, column: int = 0) -> Invalid:
    """Explain a fault in JSON text that starts after `column` on `line` of its file."""
    if isinstance(error, RecursionError):
        return unreadable(f"The JSON nests deeper than {MAX_NESTING} levels.", "Flatten it.")
    if not isinstance(error, json.JSONDecodeError):
        return unreadable(f"Bad JSON in the value from line {line}: {error}.", "Correct it.")
    column = error.colno + (column if error.lineno == 1 else 0)
    rest = error.doc[error.pos :].strip()
    suggestion = "Correct the JSON there. It allows no comments, trailing commas or single quotes."
    if not rest or (error.msg.startswith("Unterminated") and "\n" not in rest):
        suggestion = "The text seems to be cut off. Send all of it."
    elif error.msg == "Extra data" and rest[0] == "{":
        suggestion = "For one JSON value a line, use `graph bulk apply`."
    where = f"line {line + error.lineno - 1}, column {column}"
    return unreadable(f"Broken JSON at {where}: {error.msg.removesuffix(' at')}.", suggestion)


def unfence(text: str) -> tuple[str, int] | None:
    """Return the JSON inside a Markdown fence, and the line that it starts on.

    A JSON string cannot hold a line break, so a fence at the start of a line is never inside one.
    """
    if "```" not in text and "~~~" not in text:
        return None
    lines = text.split("\n")
    blocks: list[tuple[str, int]] = []
    opened, fence = 0, ""
    for number, line in enumerate(lines, 1):
        if not opened:
            if found := re.search(r"(`{3,}|~{3,}) ?[\w-]*\s*$", line[-80:]):
                opened, fence = number, found[1]
        elif line.lstrip().startswith(fence) or line.rstrip().endswith(fence):
            blocks.append(
                ("\n".join([*lines[opened : number - 1], line.rsplit(fence, 1)[0]]), opened + 1)
            )
            opened = 0
    if opened:
        blocks.append(("\n".join(lines[opened:]), opened + 1))
    blocks = [(body, line) for body, line in blocks if body.lstrip().startswith(("{", "["))]
    if len(blocks) > 1:
        starts = " and ".join(str(line) for _, line in blocks[:5])
        raise unreadable(f"There are JSON blocks at lines {starts}.", "Send only one of them.")
    return blocks[0] if blocks else None


def read_json(data: bytes | str) -> tuple[Any, bool]:
    """Return the value in a payload, and whether it was taken out of a Markdown fence."""
    if len(data) > MAX_PAYLOAD_BYTES:
        raise unreadable("The payload is larger than 25 MiB.", "Use `graph bulk apply`.")
    text = (data if isinstance(data, str) else to_text(data)).lstrip("\ufeff").rstrip("\x1a")
    if not text.strip():
        raise unreadable("The payload is empty.", "Start from `graph mutation-template`.")
    block = unfence(text)
    text, line = block or (text, 1)
    try:
        return DECODER.decode(text), block is not None
    except (ValueError, RecursionError) as error:
        raise broken(error, line) from None
