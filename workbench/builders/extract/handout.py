"""Handing out the chunks that are still to do, each with its prompt."""

import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

from plans.model import digest, to_json
from workbench.builders.extract.chunks import Chunk, in_groups
from workbench.builders.extract.documents import Document, find_documents
from workbench.builders.extract.done import Records
from workbench.errors import file_errors
from workbench.results.code import Gap
from workbench.results.extract import Extract, ExtractChunk
from workbench.session import Session
from workbench.workspace import make_folder

# Raise it when a change to the prompt is worth having every file of every project read again.
PROMPT_VERSION = 1


def extract(session: Session, typed: Sequence[str], deep: bool, force: bool, limit: int) -> Extract:
    found = find_documents(session, typed)
    done = Records(session).done(found.documents, found.all_paths, PROMPT_VERSION, deep)
    to_read = [one for one in found.documents if force or one not in done]
    groups = in_groups(to_read)
    chunks = [_hand_out(session, group, deep, force) for group in groups[:limit]]
    skipped = [Gap(path=path, line=None, reason=why) for path, why in found.skipped.items()]
    written = [chunk.output for chunk in chunks if chunk.has_output]
    step = ("ingest", *(written or ["OUTPUT..."]), "--verify") if chunks else ("context", "TASK")
    return Extract(
        chunks=chunks,
        to_read=len(to_read),
        cached=len(found.documents) - len(to_read),
        skipped=skipped[:limit],
        skipped_total=len(skipped),
        total=len(groups),
        truncated=len(chunks) < len(groups),
        recommended_next_action=session.command(*step),
    )


def _hand_out(session: Session, group: list[Document], deep: bool, force: bool) -> ExtractChunk:
    chunk = Chunk({one.path: one.checksum for one in group}, PROMPT_VERSION, deep)
    # The name follows the content, so an output is never taken for that of a later version.
    output = session.workspace.folder / "extract" / f"{digest(to_json(chunk), 12)}.json"
    prompt = _prompt(session.workspace.root, group, output, deep)
    prompt_file = output.with_suffix(".md")
    with file_errors(output.parent, "written"):
        make_folder(session.workspace.folder)
        output.parent.mkdir(exist_ok=True)
        chunk.save(output)
        prompt_file.write_text(prompt, encoding="utf-8")
    return ExtractChunk(
        files=list(chunk.checksums),
        prompt=prompt,
        prompt_file=str(prompt_file),
        output=str(output),
        has_output=output.exists() and not force,
    )


def _prompt(root: Path, group: list[Document], output: Path, deep: bool) -> str:
    # A name is quoted as JSON, so that it cannot pass for a line of the prompt.
    names = "\n".join(f"- {json.dumps(one.path, ensure_ascii=False)}" for one in group)
    return Template(_template("prompt")).substitute(
        root=root,
        files=names,
        output=output,
        viewed=_template("viewed") if group[0].is_viewed else "",
        deep=_template("deep") if deep else "",
    )


def _template(name: str) -> str:
    return files("templates").joinpath("extract", f"{name}.md").read_text("utf-8")
