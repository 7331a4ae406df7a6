"""The rules of instruction files that a client does not load by itself."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from plans.text import clip_line
from workbench.results.briefing import Reminder
from workbench.source.instructions import rules_for
from workbench.source.paths import folder_of

_WIDTH = 500  # nothing but its file has the rest


def unloaded_rules(
    root: Path, paths: Sequence[str], loaded: Collection[str], start: Path | None
) -> Iterator[Reminder]:
    """Yield the rules that govern some files, the nearest first.

    Args:
        root: The top of the checkout.
        paths: The files, from the root.
        loaded: The clients whose files the agent has already.
        start: If given, it has only those of this folder and the folders above it.
    """
    for rule in rules_for(root, paths):
        is_reached = start is None or start.is_relative_to(root / folder_of(rule.path))
        is_loaded = is_reached and any(client in loaded for client in rule.clients)
        if not is_loaded and rule.path not in paths:
            yield Reminder(
                id=f"rule {rule.scope} {rule.statement}",
                origin="derived_from_code",
                kind="rule",
                key="",
                text=clip_line(rule.statement, _WIDTH),
                place=rule.scope,
                source=rule.source,
            )
