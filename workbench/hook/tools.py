"""Find the files that a tool call read or edited, and what an edited one held before."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from workbench.hook.clients import Action

_READERS = ("bat", "cat", "head", "less", "more", "nl", "sed", "tail")
_SHELLS = ("bash", "sh", "zsh")
_PATCH_FILE = re.compile(r"^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$", re.MULTILINE)
_OPERATORS = "();<>|&\n"


class FileUse(NamedTuple):
    path: Path
    is_edit: bool = False
    before: bytes | None = None  # an edited file's earlier content, where the event shows it


class _Replacement(NamedTuple):
    old: str
    new: str


def files_used(action: Action, given: dict[str, Any], result: Any, folder: Path) -> list[FileUse]:
    """Return the files of a tool call, given its input, its result and the working folder."""
    if action in ("patch", "shell"):
        command, folder = given["command"], folder / (given.get("workdir") or "")
        if isinstance(command, list):
            command = (
                command[-1] if os.path.basename(command[0]) in _SHELLS else shlex.join(command)
            )
        is_patch = action == "patch" or "*** Begin Patch" in command
        return list(_patched(command, folder) if is_patch else _in_shell(command, folder))
    path = folder / given["file_path"]
    if action == "read":
        return [FileUse(path)]
    if isinstance(result, dict) and isinstance(original := result.get("originalFile"), str):
        return [FileUse(path, True, original.encode(errors="replace"))]
    if "old_string" in given and "new_string" in given:
        replacement = _Replacement(given["old_string"], given["new_string"])
        return [FileUse(path, True, _undone(path, [replacement]))]
    return [FileUse(path, True)]


def _undone(path: Path, replacements: Sequence[_Replacement]) -> bytes | None:
    """Return a file's content with the replacements taken back, unless their place is in doubt."""
    if not (replacements and os.path.isfile(path)):
        return None
    text = path.read_text(encoding="utf-8", errors="surrogateescape")
    for old, new in replacements:
        if text.count(new) != 1:
            return None
        text = text.replace(new, old)
    return text.encode(errors="surrogateescape")


def _patched(patch: str, folder: Path) -> Iterator[FileUse]:
    """Yield the files of a patch in Codex's format."""
    _, *parts = _PATCH_FILE.split(patch.replace("\r\n", "\n"))
    for verb, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path = folder / name.strip()
        hunks = [hunk.split("\n") for hunk in re.split(r"^@@.*\n", body, flags=re.MULTILINE)]
        replacements = [_Replacement(_side(hunk, "-"), _side(hunk, "+")) for hunk in hunks]
        changes = [one for one in replacements if one.old != one.new]
        yield FileUse(path, True, None if verb == "Add File" else _undone(path, changes))


def _side(hunk: list[str], sign: str) -> str:
    """Return a hunk's old or new lines."""
    return "".join(f"{line[1:]}\n" for line in hunk if line.startswith((" ", sign)))


def _in_shell(script: str, folder: Path) -> Iterator[FileUse]:
    """Yield the files that plain commands such as `cat` and `sed` name. Nothing is expanded."""
    for words in _commands(script):
        program, *arguments = words
        if program == "cd" and arguments and os.path.isdir(folder / arguments[0]):
            folder /= arguments[0]
        elif os.path.basename(program) in _READERS:
            is_edit = program == "sed" and any(re.match(r"-\w*i|--in-place", w) for w in arguments)
            for before, word in zip(words, arguments, strict=False):
                if os.path.isfile(folder / word):
                    yield FileUse(folder / word, is_edit or before in (">", ">>"))


def _commands(script: str) -> Iterator[list[str]]:
    """Split a script into the words of its commands, up to the first here-document or fault."""
    lexer = shlex.shlex(script, posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split = " \t\r", True
    words: list[str] = []
    has_document = False
    try:
        for word in lexer:
            if word.strip(_OPERATORS) or word in ("", "<", ">", ">>", "<<"):
                words.append(word)
                has_document |= word == "<<"
            elif has_document:
                break
            elif words:
                yield words
                words = []
    except ValueError:  # a quote is not closed
        return
    if words:
        yield words
