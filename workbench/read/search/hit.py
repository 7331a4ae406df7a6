"""A search candidate, with its matched claims and its scores."""

from dataclasses import dataclass, field

from plans.model import Assertion, Entity
from workbench.read.graph import Precedence
from workbench.read.search.selection import Selection

MOST_CLAIMS = 3  # that are scored for one entity
WEAK = 0.2  # a match below this shares only a stray word


@dataclass
class Hit:
    key: str
    claims: list[Assertion] = field(default_factory=list)  # once scored, the best match is first
    is_exact: bool = False
    text: float = 0.0
    stems: set[str] = field(default_factory=set)
    coverage: float = 0.0  # the share of the query's weight that its words have
    similarity: float | None = None
    relevance: float = 1.0
    factors: dict[str, float] = field(default_factory=dict)
    precedence: Precedence = Precedence.UNREVIEWED
    stale: str | None = None
    elsewhere: str | None = None
    score: float = 0.0

    @property
    def match(self) -> float:
        """How well it matches, from 0 to 1. Unlike `relevance`, it ignores the other candidates."""
        return 1.0 if self.is_exact else max(self.coverage, self.similarity or 0)

    def add(self, row: Assertion) -> None:
        if len(self.claims) < MOST_CLAIMS and all(row.id != one.id for one in self.claims):
            self.claims.append(row)


class Hits(dict[str, Hit]):
    def __missing__(self, key: str) -> Hit:
        self[key] = Hit(key)
        return self[key]


def entities_of(selection: Selection, key: str) -> list[Entity]:
    """Return the entity and those that were merged into it, whose words find it too."""
    state = selection.graph.state
    return state.entities(state.names(key))
