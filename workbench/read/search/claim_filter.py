"""Conditions on single claims."""

from collections.abc import Sequence
from typing import NamedTuple

from plans.model import to_json
from plans.times import FOREVER
from workbench.store.query import Query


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
        defaults = self._field_defaults | {
            "predicates": (),
            "with_unqualified": self.with_unqualified,
        }
        values = self._replace(predicates=tuple(self.predicates))._asdict()
        return [name for name, value in values.items() if value != defaults[name]]

    def narrow(self, claims: Query) -> Query:
        """Keep the claims that pass."""
        claims = claims.one_of("predicate", self.predicates)
        claims = claims.equal(subgraph=self.subgraph or None, truth=self.truth or None)
        if self.environment:
            other = "" if self.with_unqualified else self.environment
            claims = claims.one_of("environment", (self.environment, other))
        if self.source_system:
            claims = claims.containing("evidence", _cited(f"{self.source_system}:"))
        if self.source_ref:
            # A file's ref takes in those to its lines and symbols.
            start = _cited(self.source_ref)
            claims = claims.containing("evidence", f'{start}"', f"{start}#")
        if self.since or self.until != FOREVER:
            claims = claims.between("valid_from", self.since, self.until, inclusive=True)
        return claims


def _cited(start: str) -> str:
    return f'"source_ref":{to_json(start)[:-1]}'
