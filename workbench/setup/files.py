"""The files that setup touches: read as they were saved, and changed all together or not at all."""

import json
import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from plans.decode import to_text
from plans.issues import Invalid
from workbench.errors import GraphError, file_errors


def refusal(message: str) -> GraphError:
    return GraphError("bad_config", f"{message} Nothing was changed.")


class TextFile:
    """A file that is written back as it was saved. `text` is None if there is no such file."""

    def __init__(self, root: Path, name: str) -> None:
        self.name, self.path = name, Path(os.path.realpath(root / name))
        if not self.path.is_relative_to(root):
            raise refusal(f"{name} leads outside the project, to {self.path}.")
        self.data: bytes | None = None
        with file_errors(name), suppress(FileNotFoundError):
            self.data = self.path.read_bytes()
        data = self.data or b""
        self.encoding = json.detect_encoding(data)
        try:
            text = to_text(data)
        except Invalid as fault:
            raise refusal(f"{name}: {fault} Save it as UTF-8.") from None
        self.text = None if self.data is None else text
        self.newline = "\r\n" if "\r\n" in text else "\n"

    def encoded(self, text: str | None) -> bytes | None:
        if text is None:
            return None
        if self.encoding in ("utf-16", "utf-32") and self.data and self.data[0] != 0xFF:
            return f"\ufeff{text}".encode(f"{self.encoding}-be")  # keep the order of its bytes
        return text.encode(self.encoding)


def apply(changes: Mapping[TextFile, str | None], root: Path, stay: Collection[str]) -> None:
    """Write all files or none. None deletes a file, and the emptied folders not in `stay`."""
    done: list[TextFile] = []
    try:
        for file, text in changes.items():
            with file_errors(file.name, "written"):
                _put(file.path, file.encoded(text))
            done.append(file)
    except BaseException:
        for file in done:
            _put(file.path, file.data)
        raise
    finally:
        for file in changes:
            with suppress(OSError):  # the first folder that holds something
                for folder in file.path.relative_to(root).parents[:-1]:
                    if folder.as_posix() in stay:
                        break
                    with suppress(FileNotFoundError):
                        (root / folder).rmdir()


def empty_folders(file: TextFile, root: Path) -> list[str]:
    folders = file.path.relative_to(root).parents[:-1]
    with file_errors(file.name):
        return [
            one.as_posix()
            for one in folders
            if (root / one).is_dir() and not os.listdir(root / one)
        ]


def _put(path: Path, data: bytes | None) -> None:
    if path.exists():
        path.open("r+b").close()  # renaming would get round a file's being read-only
    if data is None:
        path.unlink()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.new")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)  # before the content, which may hold tokens
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
