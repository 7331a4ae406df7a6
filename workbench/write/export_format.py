"""An export: one line a log entry, `{"entry": body, "id": its hash}`. Reading it trusts nothing."""

import json
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, Required

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from ontology import keys
from plans.batch import FORMAT, BadBatch, check_structure
from plans.content_checks import check_content
from plans.decode import DECODER, broken
from plans.entry import batch_of, has_id
from plans.model import Json, to_json
from plans.plan import same_person
from plans.risk import Risk
from plans.times import COMMIT, parse_instant
from workbench.source.export_file import numbered

CONFLICT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")


def _is_key(text: str) -> str:
    # The first release stored some keys that normalising would change again: those of code with
    # a space or dot at the edge of a part, and those with unusual accents.
    prefix, _, body = text.partition(":")
    is_odd = prefix == "code" or not body.isascii()
    if keys.normalize(text) != text and not (is_odd and keys.fold(prefix) == prefix):
        raise ValueError("the key is not in its normal form")
    return text


def _is_repo_name(text: str) -> str:
    if keys.fold(text) != text or ":" in text or not text.isprintable():
        raise ValueError("the name is not in its normal form")
    return text


def _is_instant(text: str) -> str:
    if parse_instant(text) != text:
        raise ValueError("the time is not in its normal form")
    return text


Key = Annotated[str, AfterValidator(_is_key)]
Instant = Annotated[str, AfterValidator(_is_instant)]
When = Annotated[str, AfterValidator(lambda text: text if text == COMMIT else _is_instant(text))]
Hash = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
Name = Annotated[str, Field(min_length=1)]
GitCommit = Annotated[str, Field(pattern="^([0-9a-f]{40}|[0-9a-f]{64})?$")]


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
    approved: list[str]
    clashes: dict[str, str]


class _EntityUpsert(_Entity, total=False):
    spelling: str
    reason: str
    op_index: int
    patched: list[str]
    from_state: str


class _EntityApproval(TypedDict):
    key: Key
    op_index: NotRequired[int]


_Pair = Annotated[list[int], Field(min_length=2, max_length=2)]


class _Run(TypedDict):
    size: int
    mark: int
    offset: int
    within: int
    above: int
    below: int
    edges: _Pair
    copies: int
    copy: int
    context: NotRequired[Annotated[list[str], Field(min_length=2, max_length=2)]]


class _Lines(TypedDict):
    hash: str
    run: NotRequired[_Run]


class _Pin(TypedDict, total=False):
    hash: Required[str]
    # Format 1
    lines: int
    first: int
    copies: int
    # Format 2, which `source/pins/file.py` describes
    path: str
    symbol: str
    blob: str
    commit: Annotated[str, Field(pattern="^[0-9a-f]{12}$")]
    repo: str
    span: _Pair
    words: str
    run: _Run
    as_text: _Lines
    neighbours: _Pair
    text: str
    cut: bool


class _Evidence(TypedDict, total=False):
    source_ref: Required[Name]
    authority: str
    metadata: Json
    pin: _Pin
    replaced_by: Name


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
    approved_by: str
    clash: str


class _EdgeChange(_Edge, total=False):
    op_index: int


class _Invalidation(_EdgeChange, total=False):
    at: When
    superseded_by: Key
    displaced_by: Key
    with_entity: Key


class _Batch(TypedDict):
    entity_upserts: list[_EntityUpsert]
    edge_upserts: list[_EdgeChange]
    edge_deletes: Annotated[list[_Edge], Field(max_length=0)]
    invalidations: list[_Invalidation]
    entity_approvals: NotRequired[list[_EntityApproval]]
    edge_approvals: NotRequired[list[_EdgeChange]]
    edge_settlements: NotRequired[list[_EdgeChange]]


class _Before(TypedDict):
    entities: dict[str, _Entity]
    assertions: dict[str, _Edge]


class _Approval(TypedDict):
    approved_by: Name
    approved_at: Instant
    digest: str
    signature: NotRequired[str]


class _Note(TypedDict):
    action: Literal["hide", "move"]
    fact: Annotated[list[str], Field(min_length=4, max_length=4)]
    becomes: str | None
    op_index: NotRequired[int]


_RiskReason = (
    Annotated[tuple[Risk, str, int | None], Field(strict=False)]
    | Annotated[tuple[Risk, str, int | None, str | None], Field(strict=False)]
    | Annotated[tuple[Risk, str, int | None, str | None, str | None], Field(strict=False)]
)


class _Erasure(TypedDict):
    commit: Hash
    place: Name
    row: dict[
        Literal["key", "id", "claim_key", "subject", "predicate", "object", "environment"], str
    ]
    length: int
    spans: list[_Pair]
    was: Hash
    becomes: Hash | Literal[""]


class _Redaction(TypedDict):
    reason: Name
    erasures: list[_Erasure]
    seals: dict[Hash, Hash]


@with_config(ConfigDict(strict=True, extra="forbid"))  # it holds for the nested parts too
class _Body(TypedDict):
    format: int
    at: Instant
    plan_id: Annotated[str, Field(pattern="^mutation-plan:[0-9a-f]+$")]
    proposer: Name
    proposed_at: Instant
    created_by: dict[str, str]
    approval: _Approval | None
    risk: Risk
    risk_reasons: list[_RiskReason]
    idempotency_key: str | None
    content: str
    reverts: str | None
    batch: _Batch
    before: _Before
    redirects: dict[Key, Key]
    notes: list[_Note]
    # Only once a text is erased; see plans/entry.py.
    erased: NotRequired[dict[str, Hash]]
    salts: NotRequired[dict[str, Hash]]


class _Body1(_Body):
    id: NotRequired[Hash]


class _Repository(TypedDict):
    name: Annotated[Name, Field(max_length=100), AfterValidator(_is_repo_name)]
    root: GitCommit
    head: GitCommit


class _Body2(_Body):
    repository: _Repository
    digest: Hash
    salt: NotRequired[Hash]
    redaction: NotRequired[_Redaction]
    parents: list[Hash]
    singletons: list[Name]


_BODIES: dict[int, TypeAdapter[Any]] = {1: TypeAdapter(_Body1), 2: TypeAdapter(_Body2)}
_SALT_FIELDS = {1: (set(), {"salts", "erased", "id"}), 2: ({"salt"}, {"salts", "erased"})}


class Line(NamedTuple):
    """An entry that passed every check."""

    number: int
    id: str
    body: Json
    text: str  # the body as the log keeps it
    has_credential: bool


class BadLine(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.problem = problem


def line_of(mutation_id: str, body_text: str) -> bytes:
    return f'{{"id":"{mutation_id}","entry":{body_text}}}\n'.encode()


def read_entries(lines: Iterable[str]) -> Iterator[Line]:
    """The entries of an export. Raises BadLine at the first that fails a check."""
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
            yield _checked(number, value)
        except ValidationError as error:
            first = error.errors()[0]
            raise BadLine(
                number, f"At entry.{'.'.join(map(str, first['loc']))}: {first['msg']}."
            ) from None
        except (ValueError, BadBatch) as error:
            raise BadLine(number, f"{str(error)[0].upper()}{str(error)[1:]}.") from None


def _checked(number: int, value: Any) -> Line:
    if not (isinstance(value, dict) and isinstance(body := value.get("entry"), dict)):
        raise ValueError("it is not an entry that `graph export` wrote")
    if type(version := body.get("format")) is not int or version not in _BODIES:
        raise ValueError(f"it has format {version!r}, and this release reads up to format {FORMAT}")
    _BODIES[version].validate_python(body)
    if body.keys() & {"salt", "salts", "erased", "id"} not in _SALT_FIELDS[version]:
        raise ValueError("it has neither the salt of a whole entry nor those of an erased one")
    text = to_json(body)
    if not has_id(body, text, value.get("id", "")):
        # The first release let numbers through as field names, and sorted them as numbers.
        text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
        if version > 1 or not has_id(body, text, value.get("id", "")):
            raise ValueError("the entry does not match its id, so it was altered after the export")
    check_structure(batch_of(body))
    approval = body["approval"]
    if body["risk"] != "low" and (
        not approval or same_person(approval["approved_by"], body["proposer"])
    ):
        raise ValueError(f"it has {body['risk']} risk, but nobody else approved it")
    header = {name: item for name, item in body.items() if name not in ("batch", "before", "salts")}
    parts = (header, *(item for items in body["batch"].values() for item in items))
    faults = {fault.code: fault for _, found in map(check_content, parts) for fault in found}
    # Texts that the product made, such as a reason that quotes two others, may be longer. And what
    # counts as a credential grows with each release, which must not lock older commits out.
    for code in faults.keys() - {"limit_exceeded", "credential_in_text"}:
        raise ValueError(f"at {faults[code].field}: {str(faults[code]).rstrip('.')}")
    return Line(number, value["id"], body, text, "credential_in_text" in faults)
