"""Snowball stems for the languages other than English, which the database does not stem.

A text that shows signs of a language is also indexed under its stems in that language. They are
marked with the language, so a wrong guess matches nothing that the right one would not.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

_MARK = "\ue000"  # for private use: a letter to the tokenizer, which then leaves the stem alone
# Letters of the scripts below, with Indic vowel signs. It is compiled only when needed.
_WORD = r"[a-z\xdf-\xf6\xf8-\u024f\u0386-\u0586\u0620-\u0652\u0900-\u0963\u0b80-\u0bd7]{3,40}"
_MOST_LANGUAGES = 3
_ENGLISH = frozenset({"the", "and", "of", "to", "is", "with", "that", "when", "not", "are", "from"})


class Signs(NamedTuple):
    letters: str  # a character class
    words: str = ""  # common ones, none of them English. A language with its own script needs none.


# By the name of the Snowball algorithm.
_LANGUAGES = {
    "arabic": Signs("\u0620-\u064a"),
    "armenian": Signs("\u0561-\u0586"),
    "greek": Signs("\u03ac-\u03ce"),
    "hindi": Signs("\u0904-\u0939"),
    "russian": Signs("\u0430-\u045f"),
    "tamil": Signs("\u0b85-\u0bb9"),
    "czech": Signs("ěřůčšž", "je se na při není jsou nebo když pokud po ze"),
    "danish": Signs("æøå", "og ikke det til af ved når efter skal på med"),
    "dutch": Signs("ĳ", "de het een niet wordt worden bij voor zijn naar als na"),
    "finnish": Signs("äö", "ja ei että kun ovat jos tai jälkeen kanssa"),
    "french": Signs("éèêàçùœ", "le la les des du de une est pas dans sur avec après lors sont et"),
    "german": Signs(
        "äöüß", "der das und nicht ist wird werden bei beim nach für ein eine im zu von auf wenn"
    ),
    "hungarian": Signs("őű", "az és nem hogy egy után nincs vagy"),
    "indonesian": Signs("", "yang tidak dengan untuk dari setelah pada dan saat"),
    "italian": Signs("àèìòù", "il di che della delle dei del gli una dopo sono nel con le la"),
    "norwegian": Signs("æøå", "og ikke det til av ved når etter skal på med"),
    "polish": Signs("ąćęłńśźż", "nie się jest na po przy dla oraz są podczas przez"),
    "portuguese": Signs("ãõçêáó", "não uma um da dos das de em que para após são ao na"),
    "romanian": Signs("ășțî", "și nu este pentru după cu în sunt la de"),
    "spanish": Signs("ñáíóúé", "el los las del que una por para con después se de la en al"),
    "swedish": Signs("åäö", "och inte det att av är för när efter på med"),
    "turkish": Signs("ğış", "bir ve için ile bu değil sonra"),
}
_COMMON_WORDS = {name: frozenset(signs.words.split()) for name, signs in _LANGUAGES.items()}
_ANY_COMMON_WORD = frozenset[str]().union(*_COMMON_WORDS.values())


def markers() -> dict[str, str]:
    """Return the token that each language's texts are indexed under, by language."""
    return {name: name + _MARK for name in _LANGUAGES}


def languages_of(text: str) -> list[str]:
    """Guess the languages of a text, by its letters and common words. English is never listed."""
    lowered = text.lower()
    tokens = lowered.split()
    common = _ANY_COMMON_WORD.intersection(tokens)
    if not common and text.isascii():
        return []
    scripts, scores = [], Counter[str]()
    distinct = "".join(one for one in set(lowered) if one > "\x7f" and one.isalpha())
    for name, signs in _LANGUAGES.items():
        letters = _letters(name).findall(distinct) if signs.letters and distinct else []
        if signs.words:
            scores[name] = len(letters) + len(common & _COMMON_WORDS[name])
        elif letters:
            scripts.append(name)
    least = max(*scores.values(), len(_ENGLISH.intersection(tokens)) + 1)
    return scripts + [name for name in scores if scores[name] >= least][:_MOST_LANGUAGES]


def marked_stems(text: str, languages: Iterable[str]) -> list[tuple[str, str]]:
    """Return each word of a text with its marked stem, for each language that it may be in."""
    from Stemmer import Stemmer

    found: list[tuple[str, str]] = []
    every = re.findall(_WORD, text.lower())
    for name in languages:
        if _LANGUAGES[name].words:
            own = [word for word in every if word[0] < "\u0250" and word not in _COMMON_WORDS[name]]
        else:
            own = list(filter(_letters(name).match, every))
        stems = Stemmer(name, 0).stemWords(own)  # one is cheap to make, and is for one thread
        found += [
            (word, f"{name}{_MARK}{stem}{_MARK}") for word, stem in zip(own, stems, strict=True)
        ]
    return found


@cache
def _letters(language: str) -> re.Pattern[str]:
    return re.compile(f"[{_LANGUAGES[language].letters}]")
