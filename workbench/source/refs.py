"""Evidence that cites a file, in the spellings that people and agents use."""

import posixpath
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from workbench.source import paths
from workbench.source.pins.base import Missing, Span, line_span

_SCHEME = "file:"
# What may follow a path in place of a fragment: `:12`, `:12-20`, `:12:5` or `::charge`.
_LINES = re.compile(r"(?P<path>[^\n]+?):L?(?P<lines>[0-9]{1,9}(?:-L?[0-9]{1,9})?)(?::[0-9]{1,9})?")
_SYMBOL = re.compile(r"(?P<path>[^:\n]+(?=::)|[^:\n]+\.\w+)::?(?P<symbol>[^\W\d][\w$.:]*)(?:\(\))?")
_SYSTEM = re.compile(r"([\w-]{2,}):")
_FILE_NAME = re.compile(r"[^\s:]+\.[A-Za-z]\w{0,7}")
_LONGEST_PATH = 1024


class Ref(NamedTuple):
    path: str
    fragment: str = ""  # L10, L10-L20, a symbol or a heading

    def __str__(self) -> str:
        path = _SCHEME + self.path.replace("#", "%23")
        return f"{path}#{self.fragment}" if self.fragment else path

    @classmethod
    def of_lines(cls, path: str, span: Span) -> "Ref":
        first, last = span
        return cls(path, f"L{first}" if first == last else f"L{first}-L{last}")

    @property
    def span(self) -> Span | None:
        return line_span(self.fragment)


def has_file_scheme(source_ref: str) -> bool:
    return source_ref[: len(_SCHEME)].lower() == _SCHEME


def literal_ref(root: Path, source_ref: str) -> Ref:
    """Read a ref as `path#fragment`. Claim keys rest on this reading of a `file:` ref."""
    text = source_ref[len(_SCHEME) :] if has_file_scheme(source_ref) else source_ref
    path, _, fragment = text.strip().partition("#")
    inside = paths.relative(root, re.sub("^//(?=/)", "", path).replace("%23", "#"))
    if inside is None:
        raise Missing("it is outside the workspace")
    return Ref(inside, fragment)


def is_file_in(root: Path, name: str) -> bool:
    return posixpath.isfile(f"{root}/{name}")


def parse_ref(
    root: Path, source_ref: str, has_file: Callable[[str], bool] | None = None
) -> Ref | None:
    """Return what a ref cites, or None if it is no path, as `ticket:7` and URLs are not.

    Raises Missing for a `file:` ref that leaves the workspace. A caller with many refs can pass a
    `has_file` that remembers which names are files in the root.
    """
    if has_file_scheme(source_ref):
        return _split(root, literal_ref(root, source_ref))
    if "://" in source_ref or len(source_ref) > _LONGEST_PATH:
        return None
    # Most refs name a system, as `ticket:7` does. So does `Makefile:7`, unless that file is there.
    if system := _SYSTEM.match(source_ref):
        has_file = has_file or partial(is_file_in, root)
        if not has_file(system[1]):
            return None
    try:
        ref = _split(root, literal_ref(root, source_ref))
    except Missing:
        return None
    return ref if paths.on_disk(root, ref.path) or _looks_like_a_file(root, ref.path) else None


def _split(root: Path, ref: Ref) -> Ref:
    """Take lines or a symbol off the end of a path, unless a file has that very name."""
    if ref.fragment or ":" not in ref.path or paths.on_disk(root, ref.path):
        return ref
    if found := _LINES.fullmatch(ref.path[:_LONGEST_PATH]):
        return Ref(found["path"], f"L{found['lines']}")
    if found := _SYMBOL.fullmatch(ref.path[:_LONGEST_PATH]):
        return Ref(found["path"], found["symbol"].replace("::", "."))
    return ref


def _looks_like_a_file(root: Path, path: str) -> bool:
    """Whether a path that names no file was meant to, so that its writer should be told."""
    from workbench.source.languages.table import language_of

    if not _FILE_NAME.fullmatch(path):
        return False
    folder = posixpath.dirname(path)
    is_in_a_folder = bool(folder) and posixpath.isdir(root / folder)
    return is_in_a_folder or language_of(path) is not None or path.endswith(".md")
