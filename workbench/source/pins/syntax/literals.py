"""The values of literals, in the notation that most languages share."""

import re
from decimal import Decimal

_SIMPLE = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "\\": "\\", '"': '"', "'": "'", "$": "$"}
_CODE_POINT = re.compile(r"\\(?:x([0-7][0-9a-f])|u([0-9a-f]{4}|[0-9a-f]{8})|u\{([0-9a-f]{1,5})\})")
_INTEGER = re.compile(r"(0x[0-9a-f]+|0[ob]?[0-7]+|[1-9][0-9]*|0)([lnij]?)")
_FLOAT = re.compile(r"((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]{1,4})?)([fdij]?)")
_LONGEST_NUMBER = 200


def unescape(escape: str) -> str:
    """Return the character that an escape stands for. One that languages differ on is kept."""
    if escape[1:] in _SIMPLE:
        return _SIMPLE[escape[1:]]
    found = _CODE_POINT.fullmatch(escape.lower())
    point = int(found[1] or found[2] or found[3], 16) if found else None
    return f"\0{escape}\0" if point is None or point > 0x10FFFF else chr(point)


def number(literal: str) -> str:
    """Spell a number in one way for each value and type."""
    plain = literal.lower().replace("_", "")
    if len(plain) > _LONGEST_NUMBER:
        return plain
    if found := _INTEGER.fullmatch(plain):
        digits, suffix = found.groups()
        is_octal = digits.startswith("0") and digits.isdigit()
        try:
            return f"{int(digits, 8 if is_octal else 0)}{suffix}"
        except ValueError:
            return plain
    if found := _FLOAT.fullmatch(plain):
        numerator, denominator = Decimal(found[1]).as_integer_ratio()
        return f"{numerator:x}/{denominator:x} {found[2]}"
    return plain


def double(literal: str) -> str:
    """Like `number`, for a language in which `1.0` is the same value as `1`."""
    plain = literal.lower().replace("_", "")
    is_float = _FLOAT.fullmatch(plain) and not _INTEGER.fullmatch(plain)
    if is_float and float(plain).is_integer():
        return str(int(float(plain)))
    return number(literal)
