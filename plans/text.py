"""Cutting text to a length."""

from collections.abc import Sequence


def clip(text: str, width: int) -> str:
    """Return the text, or as much of it as fits in `width` characters with "..." at the end."""
    return text if len(text) <= width else text[: width - 3] + "..."


def clip_line(text: str, width: int = 200) -> str:
    """Like `clip`, after putting the text on one line."""
    return clip(" ".join(text.split()), width)


def clip_words(text: str, width: int) -> str:
    """Like `clip`, but cutting between words where there are several."""
    return text if len(text) <= width else text[: width - 3].rsplit(" ", 1)[0] + "..."


def and_more(text: str, others: int) -> str:
    """Return the text, followed by how many others it leaves out, if any."""
    return f"{text} and {others:,} more" if others > 0 else text


def first_few(names: Sequence[str], most: int) -> str:
    """List the first names, and count the rest."""
    return and_more(", ".join(names[:most]), len(names) - most)


def clip_and_count(text: str, width: int) -> str:
    """Keep `width` characters and say how many were cut, for readers who must know what they miss."""
    cut = len(text) - width
    return text if cut <= 0 else f"{text[:width]}... [{cut:,} more characters cut]"
