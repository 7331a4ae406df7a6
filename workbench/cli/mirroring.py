"""The command that copies the memory to a graph database."""

from collections.abc import Iterator

from workbench.api import Workbench
from workbench.cli.flags import argument, method_command
from workbench.cli.terminal import Line
from workbench.results.mirror import Mirrored
from workbench.results.wording import count


def _lines(result: Mirrored) -> Iterator[Line]:
    if result.rebuilt:
        yield "Deleted what the mirror held of this pot."
    if result.commits:
        written = f"{count(result.entities, 'entity')} and {count(result.claims, 'claim')}"
        yield f"Copied {count(result.commits, 'commit')}, writing {written}."
    elif not result.rebuilt:
        yield "There was nothing new to copy."
    yield f"The mirror {result.url} is at commit {result.position:,}.", "green"


mirror = method_command(Workbench.mirror, _lines, progress="Mirroring", url=argument("URL"))
