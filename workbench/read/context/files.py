"""Turn located files into the `files` of a context pack."""

from collections.abc import Iterator

from plans.secrets import mask
from workbench.read.locating.ranking import Location
from workbench.results.context import File

_SAYINGS = {
    "opening message": "line {line} has the message",
    "message": "line {line} has the message",
    "traceback": "the task points at line {line}",
    "path": "the task names it",
    "definition": "defines {symbol}",
}
_LEAST_STRENGTH, _MOST_CLUES = 0.25, 3


def file_of_location(location: Location) -> File:
    why = "; ".join(_reasons(location)) or "its path has a word of the task"
    return File(path=location.path, symbols=location.symbols, why=mask(why))


def _reasons(location: Location) -> Iterator[str]:
    said = (
        _SAYINGS[clue.kind].format(line=clue.line, symbol=symbol)
        for clue, symbol in location.clues
        if clue.strength >= _LEAST_STRENGTH
    )
    yield from list(dict.fromkeys(said))[:_MOST_CLUES]
    if location.words:
        yield f"mentions {', '.join(location.words)}"
