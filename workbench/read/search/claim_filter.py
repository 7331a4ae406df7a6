"""Conditions on single claims."""

from collections.abc import Sequence
from typing import NamedTuple

from plans.model import to_json
from plans.times import FOREVER

# LIKE differs between the databases in letter case, and takes wildcards.
_CITES = "replace(evidence, ?, '') <> evidence"


class ClaimFilter(NamedTuple):
    predicates: Sequence[str] = ()
    subgraph: str | None = None
    truth: str | None = None
    source_system: str | None = None
    source_ref: str | None = None
    environment: str | None = None
    with_unqualified: bool = True  # a fact that names no environment holds in all
    since: str = ""
    until: str = FOREVER

    @property
    def given(self) -> list[str]:
        """The conditions that are set, by name."""
        defaults = self._field_defaults | {"predicates": (), "with_unqualified": self[6]}
        values = self._replace(predicates=tuple(self.predicates))._asdict()
        return [name for name, value in values.items() if value != defaults[name]]

    def sql(self) -> tuple[str, list[object]]:
        """Text to follow a condition, and its parameters."""
        parts: list[tuple[str, Sequence[object]]] = []
        if self.predicates:
            parts.append(
                (f"predicate IN ({','.join('?' * len(self.predicates))})", self.predicates)
            )
        parts += [
            (f"{name} = ?", [value])
            for name in ("subgraph", "truth")
            if (value := getattr(self, name))
        ]
        if self.environment:
            other = "" if self.with_unqualified else self.environment
            parts.append(("environment IN (?, ?)", [self.environment, other]))
        if self.source_system:
            parts.append((_CITES, [_cited(f"{self.source_system}:")]))
        if self.source_ref:
            # A file's ref takes in those to its lines and symbols.
            starts = [_cited(self.source_ref) + '"', _cited(self.source_ref) + "#"]
            parts.append((f"({_CITES} OR {_CITES})", starts))
        if self.since or self.until != FOREVER:
            parts.append(("valid_from >= ? AND valid_from <= ?", [self.since, self.until]))
        return "".join(f" AND {text}" for text, _ in parts), [v for _, some in parts for v in some]


def _cited(start: str) -> str:
    return f'"source_ref":{to_json(start)[:-1]}'
