"""An export: one line a log entry, `{"entry": body, "id": its hash}`. Reading it trusts nothing."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, NotRequired, Required

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    with_config,
)
from typing_extensions import TypedDict

from ontology import keys
from plans.batch import BadBatch, MutationBatch, check_structure
from plans.decode import DECODER, broken
from plans.model import Json, digest, to_json
from plans.plan import same_person
from plans.screen import screen
from plans.times import COMMIT, parse_instant
from workbench.store.door import BODY_FORMAT
from workbench.store.log import ID_LENGTH

CONFLICT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")
_STRICT = ConfigDict(strict=True, extra="forbid")


def _is_key(text: str) -> str:
    if keys.normalise(text) != text:
        raise ValueError("the key is not in its normal form")
    return text


def _is_instant(text: str) -> str:
    if parse_instant(text) != text:
        raise ValueError("the time is not in its normal form")
    return text


Key = Annotated[str, AfterValidator(_is_key)]
Instant = Annotated[str, AfterValidator(_is_instant)]
When = Annotated[str, AfterValidator(lambda text: text if text == COMMIT else _is_instant(text))]
Name = Annotated[str, StringConstraints(min_length=1)]


@with_config(_STRICT)
class _Entity(TypedDict, total=False):
    key: Required[Key]
    type: Required[Name]
    name: str | None
    title: str | None
    summary: str | None
    description: str | None
    state: str | None
    merged_into: Key | None
    merged_at: When | None
    version: int
    retracted: bool
    properties: Json
    spelling: str
    reason: str


@with_config(_STRICT)
class _Pin(TypedDict, total=False):
    hash: Required[str]
    lines: int
    first: int
    copies: int


@with_config(_STRICT)
class _Evidence(TypedDict, total=False):
    source_ref: Required[Name]
    authority: str
    metadata: Json
    pin: _Pin


@with_config(_STRICT)
class _Edge(TypedDict, total=False):
    id: Required[Name]
    claim_key: Required[Name]
    subject: Required[Key]
    predicate: Required[Name]
    object: Required[Key]
    environment: str
    valid_from: When
    valid_until: When | None
    status: str
    truth: str
    confidence: float
    description: str | None
    subgraph: str
    observed_at: When
    stated_by: str
    reason: str | None
    evidence: list[_Evidence]
    extra: Json


@with_config(_STRICT)
class _Invalidation(_Edge):
    at: NotRequired[When]


@with_config(_STRICT)
class _Batch(TypedDict):
    entity_upserts: list[_Entity]
    edge_upserts: list[_Edge]
    edge_deletes: Annotated[list[_Edge], Field(max_length=0)]
    invalidations: list[_Invalidation]


@with_config(_STRICT)
class _Before(TypedDict):
    entities: dict[str, _Entity]
    assertions: dict[str, _Edge]


@with_config(_STRICT)
class _Approval(TypedDict):
    approved_by: Name
    approved_at: Instant
    digest: str


@with_config(_STRICT)
class _Note(TypedDict):
    action: Literal["hide", "move"]
    fact: Annotated[list[str], Field(min_length=4, max_length=4)]
    becomes: str | None


@with_config(_STRICT)
class _Body(TypedDict):
    format: int
    at: Instant
    plan_id: Annotated[str, StringConstraints(pattern="^mutation-plan:[0-9a-f]+$")]
    proposer: Name
    proposed_at: Instant
    created_by: dict[str, str]
    approval: _Approval | None
    risk: Literal["low", "medium", "high"]
    risk_reasons: list[Annotated[tuple[str, str, int | None], Field(strict=False)]]
    idempotency_key: str | None
    content: str
    reverts: str | None
    batch: _Batch
    before: _Before
    redirects: dict[Key, Key]
    notes: list[_Note]


_BODY = TypeAdapter(_Body)


class BadLine(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


def line_of(mutation_id: str, body_text: str) -> bytes:
    return f'{{"id":"{mutation_id}","entry":{body_text}}}\n'.encode()


def id_of(line: str) -> str | None:
    """The id of the entry on a line, which another tool may have laid out anew."""
    if found := re.match('{"id":"([0-9a-f]+)","entry":', line):
        return found[1]
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return str(value["id"]) if isinstance(value, dict) and {"id", "entry"} <= value.keys() else None


def numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        if line := line.strip(" \t\r\n\ufeff\x1a"):
            yield number, line


def read_entries(lines: Iterable[str], latest: str) -> Iterator[tuple[int, str, Json, str]]:
    """Each entry's line number, id, body, and the body as the log keeps it."""
    for number, line in numbered(lines):
        if line.startswith(CONFLICT_MARKERS):
            raise BadLine(
                number,
                "It is a git conflict marker. Delete the markers, and keep the lines of both sides.",
            )
        try:
            value = DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            raise BadLine(number, str(broken(error, number))) from None
        try:
            yield number, *_checked(value, latest)
        except ValidationError as error:
            first = error.errors()[0]
            raise BadLine(
                number, f"At entry.{'.'.join(map(str, first['loc']))}: {first['msg']}."
            ) from None
        except (ValueError, BadBatch) as error:
            raise BadLine(number, f"{str(error)[0].upper()}{str(error)[1:]}.") from None


def _checked(value: Any, latest: str) -> tuple[str, Json, str]:
    if not (isinstance(value, dict) and isinstance(body := value.get("entry"), dict)):
        raise ValueError("it is not an entry that `graph export` wrote")
    if body.get("format") != BODY_FORMAT:
        raise ValueError(
            f"it has format {body.get('format')!r}, and this release reads format {BODY_FORMAT}"
        )
    text = to_json(body)
    if digest(text, ID_LENGTH) != value.get("id"):
        raise ValueError("the entry does not match its id, so it was altered after the export")
    _BODY.validate_python(body)
    check_structure(MutationBatch(**body["batch"]))
    for row in body["before"]["entities"].values():
        if row.keys() & {"spelling", "reason"}:
            raise ValueError("a before-image has a field that no entity has")
    approval = body["approval"]
    if body["risk"] != "low" and (
        not approval or same_person(approval["approved_by"], body["proposer"])
    ):
        raise ValueError(f"it has {body['risk']} risk, but nobody else approved it")
    if body["at"] > latest:
        raise ValueError(f"it is dated {body['at']}, which is ahead of this machine's clock")
    header = {name: item for name, item in body.items() if name not in ("batch", "before")}
    for part in (header, *(item for items in body["batch"].values() for item in items)):
        # Texts that the product made, such as a reason that quotes two others, may be longer.
        for fault in screen(part)[1]:
            if fault.code != "limit_exceeded":
                raise ValueError(f"at {fault.field}: {str(fault).rstrip('.')}")
    return value["id"], body, text
