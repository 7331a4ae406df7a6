"""Check every text of a payload for size, bad characters, credentials and placeholders."""

import math
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from plans.decode import MAX_NESTING
from plans.issues import Invalid
from plans.model import to_json
from plans.secrets import find_secret

MAX_TEXT_BYTES = 64 * 1024
MAX_DIGITS = 4300  # Python neither writes nor reads a longer integer
Placeholders = Callable[[], Collection[str]]  # called only when a text could hold one

_TOO_LARGE = 10**MAX_DIGITS
# `to_json` quotes a field name that is a number, a boolean or None. It cannot sort one among names
# that are text, so if it succeeds, an object with such a name starts with one.
_may_have_coerced_name = re.compile(r'\{"(?:[-0-9]|true"|false"|null")').search


def check_content(value: Any, placeholders: Placeholders = tuple) -> tuple[str, list[Invalid]]:
    """The value as canonical JSON, and what is wrong with it.

    One look at the whole text clears almost every value; only a suspect one is walked.
    """
    try:
        text = to_json(value)
        clear = (
            len(text.encode()) <= MAX_TEXT_BYTES
            and text.count("{") + text.count("[") <= MAX_NESTING - 2
            and "\\" not in text  # an escape may hide a NUL, or split a credential's pattern
            and not ("<" in text and any(mark in text for mark in placeholders()))
            and not _may_have_coerced_name(text)
            and not find_secret(text)
        )
    except (ValueError, TypeError, RecursionError):
        text, clear = "", False
    return text, [] if clear else list(_walk(value, "", 3, placeholders))


def _walk(value: Any, path: str, depth: int, placeholders: Placeholders) -> Iterator[Invalid]:
    if isinstance(value, str):
        yield from _text(value, path, placeholders)
    elif isinstance(value, dict | list | tuple):
        if depth > MAX_NESTING:
            message = f"It nests deeper than {MAX_NESTING} levels."
            yield Invalid("limit_exceeded", path.partition(".")[0], message, "Flatten it.")
            return
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(value, dict):
                if not isinstance(name, str):
                    shown = "of that size" if _is_too_large(name) else repr(name)
                    yield _not_json(path, f"The field name {shown} is not text.")
                    continue
                if faults := list(_text(name, path, placeholders)):
                    yield from faults
                    continue
            yield from _walk(item, f"{path}.{name}".lstrip("."), depth + 1, placeholders)
    elif isinstance(value, float) and not math.isfinite(value):
        yield _not_json(path, "The number is not finite.")
    elif _is_too_large(value):
        message = f"The number has more than {MAX_DIGITS:,} digits."
        yield Invalid("limit_exceeded", path, message, "Give it as text.")
    elif not (value is None or isinstance(value, int | float)):
        yield _not_json(path, f"A {type(value).__name__} is not a JSON value.")


def _is_too_large(value: Any) -> bool:
    return isinstance(value, int) and abs(value) >= _TOO_LARGE


def _not_json(path: str, message: str) -> Invalid:
    return Invalid("invalid_mutation_payload", path, message, "Use plain JSON values.")


def _text(text: str, path: str, placeholders: Placeholders) -> Iterator[Invalid]:
    if len(text.encode(errors="replace")) > MAX_TEXT_BYTES:
        message = "The text is longer than 64 KiB."
        yield Invalid("limit_exceeded", path, message, "Summarise it, and cite it as evidence.")
    elif found := re.search("[\0\ud800-\udfff]", text):
        message = f"The text holds U+{ord(found[0]):04X}, which cannot be stored."
        yield Invalid("bad_text", path, message, "Take that character out.")
    elif kind := find_secret(text):
        message = f"The text looks like it holds {kind}: [masked]. History is kept for good."
        yield Invalid("credential_in_text", path, message, "Name the secret; leave its value out.")
    elif "<" in text and (left := sorted(mark for mark in placeholders() if mark in text)):
        message = f"It still holds the template's placeholder {', '.join(left)}."
        yield Invalid("placeholder_left", path, message, "Fill it in, or drop the field.")
