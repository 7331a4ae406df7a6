"""The files that evidence cites, each read and parsed once during a command."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.source import paths
from workbench.source.pins.base import Missing, blob_of

if TYPE_CHECKING:
    from workbench.source.pins.file import CitedFile

_BYTES_KEPT = 8 * 1024 * 1024  # of files that were opened; past that, all are dropped

Reader = Callable[[str], bytes | str]  # gives a file's content, or says why there is none


class CitedFiles:
    """Reads the working tree, unless it is given a reader. Every method may raise Missing."""

    def __init__(self, root: Path, reader: Reader | None = None) -> None:
        self._root, self._reader = root, reader or self._read_from_disk
        self._blobs: dict[str, str] = {}
        self._files: dict[str, CitedFile] = {}
        self._bytes = 0

    def blob(self, path: str) -> str:
        """Hash a file's bytes. That loads no parser."""
        if path not in self._blobs:
            self._blobs[path] = blob_of(self.read(path))
        return self._blobs[path]

    def open(self, path: str) -> "CitedFile":
        if path not in self._files:
            from workbench.source.pins.file import CitedFile

            data = self.read(path)
            if self._bytes > _BYTES_KEPT:
                self._files, self._bytes = {}, 0
            self._files[path] = CitedFile(path, data)
            self._blobs[path] = self._files[path].blob
            self._bytes += len(data)
        return self._files[path]

    def read(self, path: str) -> bytes:
        data = self._reader(path)
        if isinstance(data, str):
            raise Missing(data)
        return data

    def _read_from_disk(self, path: str) -> bytes | str:
        try:
            data = paths.read_on_disk(self._root, path)
        except paths.TooLarge:
            return "the file is over 20 MiB"
        except OSError as error:
            return f"the file cannot be read ({error.strerror})"
        return "there is no such file in the workspace" if data is None else data
