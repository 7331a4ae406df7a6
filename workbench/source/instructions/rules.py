"""Find the instruction files that govern some paths, and read their rules."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from plans.secrets import mask
from workbench.source.instructions import splitting
from workbench.source.instructions.formats import FORMATS, Format, Globs
from workbench.source.paths import folder_of, folders_of, join, on_disk
from workbench.source.text import Unreadable, source_text

_MOST_BYTES = 256 * 1024
_MOST_FILES = 2000  # of a folder that is walked
_IMPORTING = ("claude", "gemini")  # their files may include others, as `@docs/style.md`


class Rule(NamedTuple):
    path: str  # of its file
    line: int
    topic: str  # the headings above it, and the words that lead into its list
    text: str  # on one line
    clients: tuple[str, ...]  # whose files say it: codex (AGENTS.md), claude, cursor, ...
    scope: str  # the folder or the globs that it governs; "." is the whole checkout
    governed: tuple[str, ...]  # those of the given paths that it governs
    on_request: str = ""  # if it applies only to tasks of some kind, its file's description

    @property
    def source(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def statement(self) -> str:
        """The text after its topic, which may be needed to understand it."""
        return f"{self.topic}: {self.text}" if self.topic else self.text


def rules_for(
    root: Path,
    paths: Sequence[str],
    *,
    on_request: bool = False,
    problems: list[str] | None = None,
) -> list[Rule]:
    """Return the rules that govern any of the paths, the nearest first and those for all paths last.

    A rule that several files state, as when CLAUDE.md is a copy of AGENTS.md, comes once.

    Args:
        root: The top of the checkout, with links resolved.
        paths: Files or folders, from the root. They need not exist. With none, the rules for the
            whole checkout are returned.
        on_request: Also return the rules that a client picks by their file's description.
        problems: Gets a sentence for each instruction file that could not be read.
    """
    reader = _Reader(root, [] if problems is None else problems)
    below: dict[str, list[str]] = {".": []}
    for path in dict.fromkeys(paths):
        folders = folders_of(path)
        for folder in [path, *folders] if os.path.isdir(root / path) else folders:
            below.setdefault(folder, []).append(path)
    rules: dict[tuple[str, str], Rule] = {}
    for folder in sorted(below, key=lambda folder: (-len(folders_of(folder)), folder)):
        for form in FORMATS:
            for path in reader.files(folder, form):
                for rule in reader.rules(path, form, folder, below[folder]):
                    if on_request or not rule.on_request:
                        _add(rules, rule)
    return sorted(rules.values(), key=lambda rule: rule.scope == ".")


def _add(rules: dict[tuple[str, str], Rule], rule: Rule) -> None:
    """Add a rule, or merge it into the one that says the same."""
    # A copy often differs in its title alone, so only the nearest part of the topic counts.
    nearest = rule.topic.rpartition(" > ")[2]
    key = "" if nearest.endswith(".md") else nearest, rule.text
    first = rules.setdefault(key, rule)
    if first.on_request and not rule.on_request:
        rules[key] = rule
    elif not rule.on_request:
        rules[key] = first._replace(
            clients=tuple(dict.fromkeys(first.clients + rule.clients)),
            governed=tuple(dict.fromkeys(first.governed + rule.governed)),
        )


class _Reader:
    def __init__(self, root: Path, problems: list[str]) -> None:
        self._root, self._problems = root, problems
        self._walked: dict[str, list[str]] = {}

    def files(self, folder: str, form: Format) -> list[str]:
        """Return a folder's instruction files of one format."""
        place = join(folder, form.place)
        if not os.path.exists(self._root / place):
            return []
        if form.ending:
            return [path for path in self._files_in(place) if path.endswith(form.ending)]
        is_replaced = form.replaced_by and self._text(join(folder, form.replaced_by)).strip()
        return [] if is_replaced else [place]

    def rules(self, path: str, form: Format, folder: str, paths: list[str]) -> Iterator[Rule]:
        """Yield a file's rules, if it governs any of the paths, which all lie in its folder."""
        fields, body = splitting.front_matter(self._text(path))
        written = splitting.values(fields.get(form.globs_field, ""))
        is_always = form.client == "cursor" and fields.get("alwaysApply", "").lower() == "true"
        scope, description = folder, ""
        if written and not is_always:
            globs = Globs(written, form.client)
            scope = ", ".join(written) + ("" if folder == "." else f" in {folder}")
            paths = [one for one in paths if self._fits(globs, folder, one)]
            if {"**", "**/*"} & set(written) and not any(one[0] == "!" for one in written):
                scope = folder
            elif not paths:
                return
        elif form.needs_globs and not is_always:
            description = " ".join(fields.get("description", "").strip("\"'").split())
            if not description:
                return  # it applies only when a person names it
        for file, item in self._items(path, body, form, {path}):
            topic, text = mask(item.topic), mask(item.text)
            yield Rule(
                file, item.line, topic, text, (form.client,), scope, tuple(paths), description
            )

    def _items(
        self, path: str, body: str, form: Format, seen: set[str]
    ) -> Iterator[tuple[str, splitting.Item]]:
        """Yield a file's items and those of the files that it imports, each with its file."""
        for item in splitting.items(body):
            named = splitting.IMPORT.fullmatch(item.text)
            if not named or form.client not in _IMPORTING:
                yield path, item
            elif (other := join(folder_of(path), named[1])) not in seen:
                seen.add(other)
                _, text = splitting.front_matter(self._text(other))
                yield from self._items(other, text, form, seen)

    def _fits(self, globs: Globs, folder: str, path: str) -> bool:
        """Whether the globs match a file, or any file of a folder."""
        files = self._files_in(path) if os.path.isdir(self._root / path) else [path]
        # The globs of a nested file are written from its folder, or from the root.
        return any(globs.match(one.removeprefix(f"{folder}/")) or globs.match(one) for one in files)

    def _files_in(self, folder: str) -> list[str]:
        def walk() -> Iterator[str]:
            for parent, folders, names in os.walk(self._root / folder):
                folders[:] = sorted(n for n in folders if n[0] != "." and n != "node_modules")
                inside = Path(parent).relative_to(self._root).as_posix()
                yield from (join(inside, name) for name in sorted(names))

        if folder not in self._walked:
            self._walked[folder] = list(islice(walk(), _MOST_FILES))
        return self._walked[folder]

    def _text(self, path: str) -> str:
        """Return a file's text, or "" if the checkout has no such file that can be read."""
        file = on_disk(self._root, path)
        try:
            if file and file.stat().st_size > _MOST_BYTES:
                raise Unreadable("it is over 256 KiB")
            return source_text(path, file.read_bytes()).text if file else ""
        except (OSError, Unreadable) as error:
            reason = (
                f"it cannot be read ({error.strerror})" if isinstance(error, OSError) else error
            )
            if (problem := f"The rules of {path} are left out: {reason}.") not in self._problems:
                self._problems.append(problem)
            return ""
