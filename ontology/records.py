"""The kinds of thing that `graph record` writes in one call."""

from collections.abc import Mapping
from typing import NamedTuple


class RecordType(NamedTuple):
    name: str
    anchor: str  # the type of the entity that it makes
    predicate: str  # how that entity is tied in
    subgraph: str
    truth: str = "agent_claim"
    needs: tuple[str, ...] = ()  # details that must be given
    choices: Mapping[str, tuple[str, ...]] = {}


_RULE = {
    "strength": ("hard", "soft", "strong"),
    "audience": ("global", "project", "service", "team"),
}
_OUTCOME = {"outcome": ("worked", "partial", "didnt_work")}
NOTE = RecordType("note", "Document", "RELATED_TO", "admin")

# fmt: off
RECORD_TYPES = {row.name: row for row in (
    RecordType("preference", "Preference", "POLICY_APPLIES_TO", "decisions", "preference",
               ("policy_kind",), _RULE),
    RecordType("policy", "Policy", "POLICY_APPLIES_TO", "decisions", "preference",
               ("policy_kind",), _RULE),
    RecordType("bug_pattern", "BugPattern", "REPRODUCES", "debugging", needs=("kind",)),
    RecordType("fix", "Fix", "RESOLVED", "debugging", choices=_OUTCOME),
    RecordType("verification", "Activity", "VERIFIED", "debugging", "timeline_event",
               ("target_ref", "outcome"), _OUTCOME),
    RecordType("decision", "Decision", "DECIDED", "decisions", "user_decision", ("rationale",)),
    NOTE._replace(name="investigation"),
    NOTE._replace(name="diagnostic_signal", anchor="Observation"),
    NOTE._replace(name="workflow"),
    NOTE._replace(name="feature_note"),
    NOTE._replace(name="service_note"),
    NOTE._replace(name="runbook_note"),
    NOTE._replace(name="integration_note"),
    NOTE._replace(name="incident_summary"),
    NOTE._replace(name="doc_reference", subgraph="knowledge"),
)}
# fmt: on
