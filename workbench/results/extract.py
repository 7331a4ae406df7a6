from workbench.results.base import Listing, Model
from workbench.results.code import Gap


class ExtractChunk(Model):
    files: list[str]
    prompt: str
    prompt_file: str  # holds the prompt, for a subagent to read
    output: str  # where the answer goes, for `ingest`
    has_output: bool  # an answer is there already, but was refused or is not yet ingested


class Extract(Listing):
    """`total` and `truncated` refer to `chunks`."""

    chunks: list[ExtractChunk]
    to_read: int  # the files of all chunks, listed or not
    cached: int  # the files that are done
    skipped: list[Gap]  # those that cannot be handed out
    skipped_total: int
