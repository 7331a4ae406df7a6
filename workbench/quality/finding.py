"""What every report takes and yields."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from plans.model import Assertion, Fact, Json, digest

if TYPE_CHECKING:
    from workbench.source.blame import Blame
    from workbench.store.mirror_server import Address

SEVERITIES = ("info", "warning", "error")
THRESHOLD = 0.5


class Options(NamedTuple):
    threshold: float = THRESHOLD  # a confidence below this is low
    mirror: "Address | None" = None
    since: str | None = None  # a commit: only what went stale after it is reported


class Side(NamedTuple):
    """What one commit says in a clash."""

    mutation_id: str
    holds: bool  # whether the graph now says the same
    says: str
    proposer: str
    approved_by: str | None
    at: str
    ops: Sequence[Json]  # they settle the clash in its favour


class Finding(NamedTuple):
    kind: str
    identity: tuple[str, ...]  # what makes it the same finding on another day or in another clone
    severity: str
    summary: str
    action: str
    entity_keys: Sequence[str] = ()
    claims: Sequence[Assertion] = ()
    ops: Sequence[Json] = ()  # they repair it
    classification: str | None = None
    # For damage, which no ops repair and nobody may dismiss: the arguments of the command to run.
    remedy: tuple[str, ...] = ()
    commit: str | None = None  # the git commit that caused it
    # Gives the diff of the cited text and its commit. That reads history, so only if it is listed.
    explain: "Callable[[], Blame] | None" = None
    sides: Sequence[Side] = ()  # of a clash
    disputed: str | None = None  # what its sides disagree on, in words
    given_id: str = ""  # in place of a hash of `identity`, for a clash, whose rows carry its id

    @property
    def id(self) -> str:
        return "finding:" + (self.given_id or digest("\0".join((self.kind, *self.identity)), 12))

    @property
    def payload(self) -> Json | None:
        return {"operations": list(self.ops)} if self.ops else None


def fact_op(name: str, fact: Fact, **fields: object) -> Json:
    op = {"op": name, **fact._asdict(), **fields}
    return {field: value for field, value in op.items() if value}
