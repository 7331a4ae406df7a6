"""How far a claim can be believed, and who can vouch for its evidence."""

from typing import NamedTuple

STRENGTHS = ("inferred", "stated", "attested", "deterministic")  # weakest first


class TruthClass(NamedTuple):
    name: str
    strength: str
    description: str
    needs_evidence: bool = False
    displaces: bool = False  # a new singleton value of this class ends the old one

    @property
    def rank(self) -> tuple[int, bool]:
        return STRENGTHS.index(self.strength), self.displaces


class Authority(NamedTuple):
    name: str
    strong: bool
    description: str


# fmt: off
TRUTH_CLASSES = {row.name: row for row in (
    TruthClass("authoritative_fact", "deterministic", "Read from the system of record.",
               needs_evidence=True, displaces=True),
    TruthClass("source_observation", "deterministic", "Seen in code, a log or a document.",
               needs_evidence=True, displaces=True),
    TruthClass("user_decision", "attested", "A person decided it.", displaces=True),
    TruthClass("preference", "attested", "A person likes it this way."),
    TruthClass("timeline_event", "attested", "It happened at a known time."),
    TruthClass("agent_claim", "stated", "An agent concluded it."),
    TruthClass("quality_finding", "inferred", "An audit of the graph suspects it."),
)}

AUTHORITIES = {row.name: row for row in (
    Authority("repository_metadata", True, "Manifests, settings and history of a repository."),
    Authority("authoritative_code", True, "The source code itself."),
    Authority("external_system", True, "A tracker, catalogue or other outside system."),
    Authority("ci_run", True, "The result of a build or test run."),
    Authority("user_statement", True, "What a person said."),
    Authority("agent_observation", False, "What an agent noticed."),
)}
# fmt: on

DEFAULT_TRUTH = "agent_claim"
EVENT_TRUTH = "timeline_event"


def weaker(truth: str, than: str) -> bool:
    return TRUTH_CLASSES[truth].rank < TRUTH_CLASSES[than].rank
