"""The record of a bulk run. An unfinished one lets the next run go on from where it stopped."""

import json
import os
import time
from pathlib import Path

from workbench.errors import bad
from workbench.results.bulk import BulkResult, Chunk


class Checkpoint:
    def __init__(self, path: Path, chunk_size: int) -> None:
        self.path = path
        self.run_key = f"bulk-{os.urandom(8).hex()}"
        self._saved_at = 0.0
        try:
            if path.exists() and (data := path.read_bytes()):
                earlier = json.loads(data)
                if earlier["status"] != "committed" and earlier["chunk_size"] == chunk_size:
                    self.run_key = earlier.get("run_key", self.run_key)
        except (OSError, ValueError, KeyError, TypeError):
            raise bad(f"{path} exists and is not a manifest, so it was not overwritten.") from None

    def save(self, result: BulkResult, chunks: list[Chunk], force: bool = True) -> None:
        if not force and time.monotonic() - self._saved_at < 5:
            return
        content = result.model_dump(exclude={"total", "truncated", "subgraph_versions"})
        content |= {"run_key": self.run_key, "chunks": [chunk.model_dump() for chunk in chunks]}
        draft = self.path.with_name(self.path.name + ".new")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(json.dumps(content, indent=1), "utf-8")
            draft.replace(self.path)
        except OSError as error:
            message = f"The manifest {self.path} cannot be written: {error.strerror}."
            if not result.chunks_attempted:
                raise bad(message) from None
            if message not in result.warnings:
                result.warnings.append(message)
        self._saved_at = time.monotonic()
