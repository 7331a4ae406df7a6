"""Wording that answers, the terminal and the console share."""


def clipped(text: str, width: int = 200) -> str:
    """On one line, and no longer than this."""
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 3] + "..."


def count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"
