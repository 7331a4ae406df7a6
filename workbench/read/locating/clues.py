"""What a task points at directly: paths, tracebacks, definitions and error messages."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from workbench.read.locating.corpus import Corpus
from workbench.read.locating.messages import certainties, find_messages
from workbench.read.locating.task import Mention, Task, split_path
from workbench.store.code_terms import DEFINED, NAME, word_pairs

Kind = Literal["opening message", "message", "traceback", "path", "definition"]
_OPENING_LINES = 3
_PLAIN_WORD = 0.5  # the strength of a word of the title that is not written as code


class Clue(NamedTuple):
    kind: Kind
    file: int
    strength: float  # from 0 to 1; what fits several files is shared among them
    line: int | None = None


def find_clues(corpus: Corpus, task: Task) -> Iterator[Clue]:
    opening = {pair for line in task.lines[:_OPENING_LINES] for pair in word_pairs(line)}
    for message, certainty in certainties(find_messages(corpus, task.lines)).items():
        kind: Kind = "opening message" if message.pairs <= opening else "message"
        yield Clue(kind, message.file, certainty, message.line)
    yield from _named_files(corpus, task)
    yield from _definitions(corpus, task)


def _definitions(corpus: Corpus, task: Task) -> Iterator[Clue]:
    names = dict.fromkeys(NAME.findall(task.title), _PLAIN_WORD)
    names |= dict.fromkeys(task.code_names(), 1)
    places: dict[str, dict[int, int]] = defaultdict(dict)
    for term, file, lines in corpus.text.postings({DEFINED + name for name in names}):
        places[term][file] = lines[0]
    for term, found in places.items():
        # Tests define many a stand-in under the name of the real thing.
        real = [file for file in found if corpus.files[file].role != "test"] or list(found)
        for file in real:
            yield Clue(
                "definition", file, names[term.removeprefix(DEFINED)] / len(real), found[file]
            )


def _named_files(corpus: Corpus, task: Task) -> Iterator[Clue]:
    mentions = task.mentions()
    said = {part for mention in mentions for part in mention.parts}
    by_name: dict[str, dict[int, tuple[str, ...]]] = defaultdict(dict)
    for file, about in corpus.files.items():
        if (name := about.path.rpartition(".")[0].rpartition("/")[2].rpartition(".")[2]) in said:
            by_name[name][file] = split_path(about.path)
    depth = 0
    for mention in mentions:
        fits = {
            file: fit
            for at, part in enumerate(mention.parts)
            for file, parts in by_name.get(part, {}).items()
            if (fit := _fit(mention, at, parts))
        }
        longest = max(fits.values(), default=0)
        best = [file for file in fits if fits[file] == longest]
        depth += bool(best and mention.line)
        for file in best:
            if mention.line:
                yield Clue("traceback", file, 1 / depth / len(best), mention.line)
            else:
                yield Clue("path", file, 1 / len(best))


def _fit(mention: Mention, at: int, parts: tuple[str, ...]) -> int:
    """Count the parts of a file's path that a mention has, where its part `at` is the file's name.

    It may start elsewhere, as on another machine, and go on, as with a class in a module. A bare
    name does not count, and neither does one in another folder.
    """
    *names, ending = parts
    count = 0
    for said, own in zip(mention.parts[at::-1], reversed(names), strict=False):
        if said != own:
            break
        count += 1
    if count == 1 and at > 0 and len(names) > 1:
        return 0
    count += mention.parts[at + 1 : at + 2] == (ending,)
    return count if count > 1 else 0
