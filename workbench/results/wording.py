"""Wording that answers, the terminal and the console share."""


def count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def transitions(lifecycle: dict[str, list[str]]) -> str:
    return ", ".join(f"{state} -> {'|'.join(to)}" for state, to in lifecycle.items() if to)


def endpoints(pairs: list[list[str]]) -> str:
    return " -> ".join("|".join(dict.fromkeys(side)) for side in zip(*pairs, strict=True))
