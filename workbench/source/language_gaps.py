"""The source files whose calls and references are not known, by language and cause."""

from collections.abc import Set
from typing import TYPE_CHECKING

from workbench.results.code import LanguageGap
from workbench.source.languages.table import LANGUAGES
from workbench.source.languages.titles import language_title, title_of
from workbench.store.cache import Cache

if TYPE_CHECKING:
    from workbench.source.file_tree import FileTree

PathsByGap = dict[tuple[str, str], set[str]]  # by the `language` and `status` of a LanguageGap
_EXAMPLES = 3


def find_gaps(tree: "FileTree", paths: Set[str]) -> PathsByGap:
    """Group those of some files that are source code and were not read in full."""
    found: PathsByGap = {}
    for path in paths:
        if (title := language_title(tree.parsed_as(path))) and (status := _status(tree, path)):
            found.setdefault((title, status), set()).add(path)
    return found


def _status(tree: "FileTree", path: str) -> str | None:
    language, outline = tree.language(path), tree.outline(path)
    if language is None or outline is None:
        return "unsupported"
    if outline.skipped:
        return "skipped" if language.is_installed else "not_installed"
    if language.is_outlined:
        return "outline"
    return "partial" if outline.note else None


def stored_gaps(cache: Cache) -> PathsByGap:
    """Return what the last build found."""
    found: PathsByGap = cache.get("state", "language gaps", {})
    return found


def update_gaps(tree: "FileTree", changed: Set[str]) -> None:
    """Bring the stored gaps up to date after some files came, went or were edited."""
    found = find_gaps(tree, changed & tree.files)
    for gap, paths in stored_gaps(tree.cache).items():
        if kept := paths - changed:
            found.setdefault(gap, set()).update(kept)
    tree.cache.put("state", "language gaps", found)


def list_gaps(found: PathsByGap, most_paths: int = _EXAMPLES) -> list[LanguageGap]:
    """Return gaps as a reply lists them, the language with most files first."""
    gaps = [
        LanguageGap(
            language=language,
            status=status,
            files=len(paths),
            paths=sorted(paths)[:most_paths],
            remedy=_remedy(language) if status == "not_installed" else None,
        )
        for (language, status), paths in found.items()
    ]
    return sorted(gaps, key=lambda gap: (-gap.files, gap.language, gap.status))


def _remedy(title: str) -> str:
    [extra] = {row.extra for row in LANGUAGES.values() if title_of(row) == title}
    command = f'pipx install --force ".[{extra}]"'
    return f"Install Graph Workbench with its `{extra}` extra (in its folder: {command})."
