"""Wording that answers, the terminal and the console share."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from workbench.results.code import LanguageGap

GAP_TITLES = {
    "unsupported": "Not read, as no parser knows the language",
    "not_installed": "Not read, as the grammar is not installed",
    "skipped": "Not read, as they were skipped",
    "partial": "Read only in part",
    "outline": "Read only in outline, without calls or references",
}


def count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def language_gap_sentences(gaps: Sequence["LanguageGap"]) -> Iterator[str]:
    """Say which source files were not read in full, in one sentence for each cause."""
    for status, title in GAP_TITLES.items():
        if some := [gap for gap in gaps if gap.status == status]:
            languages = ", ".join(f"{gap.language} ({count(gap.files, 'file')})" for gap in some)
            yield " ".join([f"{title}: {languages}.", *remedies(some)])


def remedies(gaps: Sequence["LanguageGap"]) -> list[str]:
    return list(dict.fromkeys(gap.remedy for gap in gaps if gap.remedy))


def transitions(lifecycle: dict[str, list[str]]) -> str:
    return ", ".join(f"{state} -> {'|'.join(to)}" for state, to in lifecycle.items() if to)


def endpoints(pairs: list[list[str]]) -> str:
    return " -> ".join("|".join(dict.fromkeys(side)) for side in zip(*pairs, strict=True))
