"""Find the string literals from which an error message was made."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from workbench.read.locating.corpus import Corpus
from workbench.store.code_terms import word_pairs

SURE = 4  # pairs of words in common; fewer may be chance, unless they are much of what was said
_MOST_OF = 0.6

Place = tuple[int, int]  # a file and a line


class Message(NamedTuple):
    file: int
    line: int
    pairs: frozenset[str]  # of words, that the literal shares with the text


def find_messages(corpus: Corpus, lines: Sequence[str]) -> list[Message]:
    """Return the literals that these lines quote, the longest match first."""
    said = [set(word_pairs(line)) for line in lines]
    places: dict[str, list[Place]] = defaultdict(list)
    sizes: dict[Place, int] = {}
    for pair, file, uses in corpus.text.postings(set().union(*said)):
        for line, size in zip(uses[::2], uses[1::2], strict=True):
            places[pair].append((file, line))
            sizes[file, line] = size

    found: set[Message] = set()
    for pairs in said:
        shared: dict[Place, set[str]] = defaultdict(set)
        for pair in pairs:
            for place in places.get(pair, ()):
                shared[place].add(pair)
        # The text has most of the literal, or is a piece of it.
        quoted = {
            place: common
            for place, common in shared.items()
            if len(common) >= _MOST_OF * sizes[place]
            or len(common) >= max(3, _MOST_OF * len(pairs))
        }
        least = max(min(SURE, len(pairs) / 4), min(len(lines), 2))
        enough = [one for one in _joined(quoted) if len(one.pairs) >= least]
        matches = {one.pairs for one in enough}
        fullest = {one for one in matches if not any(one < other for other in matches)}
        unmatched = {place: sizes[place] - len(common) for place, common in quoted.items()}
        found.update(_closest([one for one in enough if one.pairs in fullest], unmatched))
    return sorted(
        found,
        key=lambda one: (-len(one.pairs), corpus.files[one.file].path, one.line, sorted(one.pairs)),
    )


def _joined(quoted: dict[Place, set[str]]) -> Iterator[Message]:
    """Join the lines of a message that is written over several, and place it at the first."""
    whole: dict[Place, set[str]] = defaultdict(set)
    for (file, line), pairs in quoted.items():
        while (file, line - 1) in quoted and not pairs <= quoted[file, line - 1]:
            line -= 1
        whole[file, line] |= pairs
    return (Message(*place, frozenset(pairs)) for place, pairs in whole.items())


def _closest(messages: list[Message], unmatched: dict[Place, int]) -> list[Message]:
    """Of a file's literals that share the same words with a text, keep those with the fewest others."""
    fewest: dict[tuple[int, frozenset[str]], int] = {}
    for file, line, pairs in messages:
        count = unmatched[file, line]
        fewest[file, pairs] = min(count, fewest.get((file, pairs), count))
    return [one for one in messages if unmatched[one.file, one.line] == fewest[one.file, one.pairs]]


def certainties(messages: Sequence[Message]) -> dict[Message, float]:
    """Rate each from 0 to 1, by its length against the longest and by how many files have it."""
    longest = max([SURE, *(len(one.pairs) for one in messages)])
    copies = Counter(pairs for pairs, _ in {(one.pairs, one.file) for one in messages})
    return {one: len(one.pairs) / longest / copies[one.pairs] for one in messages}
