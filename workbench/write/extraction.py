"""What an outside extraction says, and how its claims are told from all others."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from plans.model import Fact, Json, digest

# The first evidence of an extracted claim is its source. For graphify, that is this and
# `<repo>:<path>`. It holds no line, so the claim keeps its key when the text moves.
SOURCE = "graphify:"
ID, RATIONALE = "graphify_id", "rationale"  # properties of an entity

Said = tuple[Fact, str]  # with its source


def version_of_text(description: str) -> str:
    """Return the version of a claim that changes only when its description does."""
    return digest(description, 12)


class Doubt(NamedTuple):
    """What is too unsure to be a fact."""

    summary: str
    source: str
    keys: list[str]
    ops: list[Json]  # they would make it one


class Part(NamedTuple):
    """A node, edge, hyperedge, member or observation of the input, and what became of it."""

    kind: str
    file: str
    path: str  # its JSON path, or its line
    outcome: str  # stored, joined, folded, inbox or left_out
    stored_as: str | Said | None = None  # an entity's key, or a claim
    why: tuple[str, ...] = ()  # a code and a reason, for one that is left out


@dataclass
class Extraction:
    entities: dict[str, Json] = field(default_factory=dict)  # the name and properties, by key
    claims: dict[Said, Json] = field(default_factory=dict)  # each as an op
    # The sentences that explain an entity, by its key and then by source file.
    rationales: dict[str, dict[str, list[str]]] = field(default_factory=lambda: defaultdict(dict))
    doubts: list[Doubt] = field(default_factory=list)
    covered: set[str] = field(default_factory=set)  # the sources of which it says all
    parts: list[Part] = field(default_factory=list)
    # Of the chunks of `extract`: for each file, the properties that record it as done, by the key of
    # their entity; or why it is not done.
    done: dict[str, dict[str, Json]] = field(default_factory=dict)
    not_done: dict[str, str] = field(default_factory=dict)
    set_aside: dict[str, str] = field(default_factory=dict)  # unusable outputs, with the fault
