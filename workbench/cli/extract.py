"""The chunks of documents that an agent is to read."""

from collections.abc import Iterator

from workbench.api import Workbench
from workbench.cli.flags import argument, method_command
from workbench.cli.terminal import Line, more
from workbench.results.extract import Extract
from workbench.results.wording import count


def _lines(result: Extract) -> Iterator[Line]:
    done = f"{count(result.cached, 'file')} done before"
    if result.total:
        yield f"{count(result.to_read, 'file')} to read, in {count(result.total, 'chunk')}; {done}."
        yield "Have an agent follow each prompt, then give its output to `graph ingest`."
    else:
        yield f"Nothing to read; {done}."
    for number, chunk in enumerate(result.chunks, 1):
        yield from ("", (f"Chunk {number}: {', '.join(chunk.files)}", "cyan"))
        yield f"  prompt: {chunk.prompt_file}"
        yield f"  output: {chunk.output}" + (" (written already)" if chunk.has_output else "")
    yield from more(len(result.chunks), result.total, "the rest comes when these are done")
    yield from ((f"Skipped {one.path}: {one.reason}.", "yellow") for one in result.skipped)
    yield from more(len(result.skipped), result.skipped_total, "--limit shows more")


extract = method_command(Workbench.extract, _lines, paths=argument("[PATH]..."))
