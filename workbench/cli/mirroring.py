"""The command that copies the memory to a graph database."""

from collections.abc import Iterator
from typing import Annotated

from workbench.cli.command import Call, argument, option
from workbench.cli.terminal import Line
from workbench.results.mirror import Mirrored
from workbench.results.wording import count


def mirror(
    call: Call,
    url: Annotated[
        str,
        argument("falkor://HOST:PORT/GRAPH. GRAPH_MIRROR_PASSWORD holds any password.", "URL"),
    ],
    rebuild: Annotated[
        bool, option("Delete what the graph holds of this pot, and copy it anew.", "--rebuild")
    ] = False,
) -> None:
    """Bring a FalkorDB graph up to the last commit, to query it with Cypher."""
    with call.progress("Mirroring") as progress:
        result = call.bench.mirror(url, rebuild=rebuild, progress=progress)
    call.reply(result, _lines)


def _lines(result: Mirrored) -> Iterator[Line]:
    if result.rebuilt:
        yield "Deleted what the mirror held of this pot."
    if result.commits:
        written = f"{count(result.entities, 'entity')} and {count(result.claims, 'claim')}"
        yield f"Copied {count(result.commits, 'commit')}, writing {written}."
    elif not result.rebuilt:
        yield "There was nothing new to copy."
    yield f"The mirror {result.url} is at commit {result.position:,}.", "green"
